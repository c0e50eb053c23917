package isoxml

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// source feeds encoding/xml, which on its own would buffer a token of any size.
type source struct {
	text      io.Reader
	buffer    []byte
	ahead     []byte // the unread part of buffer
	line      int
	allowance int   // bytes left for the current token or element
	failure   error // of the underlying reader
	decoded   bool
}

func newSource(r io.Reader) *source {
	raw := bufio.NewReader(r)
	first, err := raw.Peek(1)
	s := &source{
		text:    transform.NewReader(raw, unicode.BOMOverride(transform.Nop)),
		buffer:  make([]byte, 4096),
		line:    1,
		decoded: err == nil && first[0] >= 0xef, // a byte-order mark outranks the declaration
	}
	s.note(err) // Peek reports an error only once
	return s
}

var errTooLong = fmt.Errorf("one element is longer than %d MiB", MaxElementBytes>>20)

func (s *source) ReadByte() (byte, error) {
	if s.allowance--; s.allowance < 0 {
		return 0, errTooLong
	}
	if len(s.ahead) == 0 {
		n, err := io.ReadAtLeast(s.text, s.buffer, 1)
		s.note(err)
		if err != nil {
			return 0, err
		}
		s.ahead = s.buffer[:n]
	}
	b := s.ahead[0]
	s.ahead = s.ahead[1:]
	if b == '\n' {
		s.line++
	}
	return b, nil
}

// Read is here because encoding/xml asks for an io.Reader; it calls ReadByte.
func (s *source) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (s *source) note(err error) {
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
}

// skipIndent spares encoding/xml the white space between tags, which is half
// the tokens of an indented file.
func (s *source) skipIndent() {
	for n, b := range s.ahead {
		if b == ' ' || b == '\n' || b == '\t' || b == '\r' {
			continue
		}
		if b == '<' {
			s.line += bytes.Count(s.ahead[:n], []byte{'\n'})
			s.ahead = s.ahead[n:]
		}
		return
	}
}

// declare applies the encoding that the XML declaration names.
func (s *source) declare(label string, _ io.Reader) (io.Reader, error) {
	// A declaration that was legible as single bytes is not in UTF-16,
	// whatever it says; .NET's StringWriter produces such files.
	if s.decoded || strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return s, nil
	}
	text, err := charset.NewReaderLabel(label, io.MultiReader(bytes.NewReader(bytes.Clone(s.ahead)), s.text))
	if err != nil {
		return nil, err
	}
	s.text, s.ahead, s.decoded = text, nil, true
	return s, nil
}
