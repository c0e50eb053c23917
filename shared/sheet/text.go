package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewTextReader returns r as UTF-8 without a byte-order mark. r may be UTF-8,
// UTF-16 with a mark, or Windows-1252.
func NewTextReader(r io.Reader) io.Reader {
	return &textReader{raw: bufio.NewReaderSize(r, 64<<10)}
}

// textReader hands the file to package charset at its first byte beyond
// ASCII. The package judges by 1,024 bytes, so asking it any earlier would
// garble a UTF-8 file whose first accent comes later than that.
type textReader struct {
	raw     *bufio.Reader
	decoded io.Reader
}

func (t *textReader) Read(p []byte) (int, error) {
	if t.decoded == nil {
		ahead, err := t.raw.Peek(1024)
		if err != nil && (len(ahead) == 0 || !errors.Is(err, io.EOF)) {
			return 0, err
		}
		if at := slices.IndexFunc(ahead, func(b byte) bool { return b >= utf8.RuneSelf }); at != 0 {
			if at > 0 {
				ahead = ahead[:at]
			}
			return t.raw.Discard(copy(p, ahead))
		}
		// The package obeys <meta> tags and disregards the last character.
		encoding, _, _ := charset.DetermineEncoding(append(bytes.ReplaceAll(ahead, []byte("<"), []byte(" ")), '\n'), "")
		t.decoded = transform.NewReader(t.raw, unicode.BOMOverride(encoding.NewDecoder()))
	}
	return t.decoded.Read(p)
}

// lineFeed gives encoding/csv one line at a time, whatever ends it, so that
// the line number and a row's size are known here.
type lineFeed struct {
	scanner  *bufio.Scanner
	number   int
	line     []byte // the latest, with a final \n
	unread   []byte
	rowBytes int
	ended    bool
}

func newLineFeed(r io.Reader) *lineFeed {
	scanner := bufio.NewScanner(NewTextReader(r))
	scanner.Buffer(nil, MaxRowBytes)
	scanner.Split(scanAnyLineEnd)
	return &lineFeed{scanner: scanner}
}

func (f *lineFeed) advance() error {
	// After a failed read the scanner still offers the part it had.
	more := f.scanner.Scan()
	f.rowBytes += len(f.scanner.Bytes())
	switch err := f.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong), f.rowBytes > MaxRowBytes:
		return &Error{f.number + 1, fmt.Sprintf("a row is longer than %d KiB; look for a quotation mark that is never closed", MaxRowBytes>>10)}
	case err != nil:
		return err
	case !more:
		f.ended = true
		return io.EOF
	}
	f.number++
	// Some DOS programs end a file with Ctrl-Z.
	f.line = append(append(f.line[:0], bytes.TrimRight(f.scanner.Bytes(), " \x1a")...), '\n')
	if len(f.line) == 1 && f.rowBytes > 0 {
		f.rowBytes++ // blank lines inside quotes take memory too
	}
	if !utf8.Valid(f.line) {
		return &Error{f.number, "the file mixes text encodings; save it as UTF-8"}
	}
	return nil
}

func (f *lineFeed) Read(p []byte) (int, error) {
	if len(f.unread) == 0 {
		if err := f.advance(); err != nil {
			return 0, err
		}
		f.unread = f.line
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func scanAnyLineEnd(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end == len(data)-1 && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}
