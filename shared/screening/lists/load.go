// Package lists reads the sanctions lists as OFAC, the UN, the EU and the UK publish them, and downloads them.
package lists

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/shared/screening"
)

// The names of the lists, as hits and counts give them.
const (
	OFACSDN          = "OFAC-SDN"
	OFACConsolidated = "OFAC-CONS"
	UN               = "UN"
	EU               = "EU"
	UK               = "UK"
)

const (
	// maxFileBytes bounds a file once unpacked. The largest published, OFAC's enhanced XML, is about 100 MB.
	maxFileBytes = 512 << 20
	// maxPacking is how many layers of gzip or zip may cover a file.
	maxPacking = 2
)

var (
	errNotAList = errors.New("not a sanctions list in a known layout: use the file as published, not one saved again from a spreadsheet")
	errTooLarge = fmt.Errorf("larger than %d MB", maxFileBytes>>20)
	errCutRow   = errors.New("truncated: it ends in the middle of a row")

	// publishedName matches the names that publishers give their files. Such a file must be readable: skipping it
	// would leave a list out unnoticed.
	publishedName = regexp.MustCompile(
		`(?i)^(sdn|alt|add|sdn_comments|cons_\w+|conlist.*|uk.sanctions.list.*)\.csv|\.xml(\.gz)?$`)
)

// LoadDir reads every list in a folder tree. Files may be plain, gzipped or zipped, and are recognised by content;
// other files are passed over. An entry that two files hold counts once, with the names of both.
func LoadDir(dir string) ([]screening.Entry, error) { return newCollection().loadDir(dir) }

func (c *collection) loadDir(dir string) ([]screening.Entry, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("sanctions lists: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("sanctions lists: %s is a file: give the folder that holds it", dir)
	}
	err := c.readTree(os.DirFS(dir), "", 0)
	var entries []screening.Entry
	if err == nil {
		entries, err = c.finish()
	}
	if err != nil {
		return nil, fmt.Errorf("sanctions lists in %s: %w", dir, err)
	}
	return entries, nil
}

// collection gathers the entries of several files.
type collection struct {
	entries []screening.Entry
	ofac    []ofacFile        // joined by finish, since they come in any order
	ukIDs   map[string]string // the UK Sanctions List's id for each group id of the older ConList
	newest  time.Time         // when the latest file that held a list was written
}

func newCollection() *collection { return &collection{ukIDs: map[string]string{}} }

func (c *collection) readTree(tree fs.FS, prefix string, packing int) error {
	return fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if hidden := name != "." && strings.HasPrefix(d.Name(), "."); hidden {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := fs.Stat(tree, name)
		switch {
		case err != nil:
			return err
		case info.IsDir() && !d.IsDir(): // a link to a folder; the system ends a loop of them with an error
			linked, err := fs.Sub(tree, name)
			if err != nil {
				return err
			}
			return c.readTree(linked, path.Join(prefix, name), packing)
		case !info.Mode().IsRegular():
			return nil
		}
		file, err := tree.Open(name)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		before := len(c.entries) + len(c.ofac)
		err = c.read(path.Join(prefix, name), file, packing)
		if heldList := len(c.entries)+len(c.ofac) > before; heldList && packing == 0 && info.ModTime().After(c.newest) {
			c.newest = info.ModTime()
		}
		if err == nil || errors.Is(err, errNotAList) && !publishedName.MatchString(d.Name()) {
			return nil
		}
		return fmt.Errorf("%s: %s", name, err.Error()) // not wrapped: an archive must not pass it over in turn
	})
}

// read unpacks one file and hands it to the reader for its layout.
func (c *collection) read(name string, r io.Reader, packing int) error {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	gzipped, zipped := bytes.HasPrefix(data, []byte("\x1f\x8b")), bytes.HasPrefix(data, []byte("PK\x03\x04"))
	switch {
	case err != nil:
		return fmt.Errorf("truncated or unreadable: %w", err)
	case len(data) > maxFileBytes:
		return errTooLarge
	case (gzipped || zipped) && packing == maxPacking:
		return fmt.Errorf("packed more than %d times", maxPacking)
	case gzipped:
		unpacked, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return fmt.Errorf("truncated or unreadable: %w", err)
		}
		return c.read(name, unpacked, packing+1)
	case zipped:
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return fmt.Errorf("truncated or unreadable: %w", err)
		}
		return c.readTree(archive, name, packing+1)
	}
	return c.readText(name, data)
}

func (c *collection) readText(name string, data []byte) error {
	text := bytes.TrimPrefix(data, []byte("\ufeff"))
	var entries []screening.Entry
	var err error
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")):
		entries, err = readXML(text)
	case ofacRow.Match(text), numberedRow.Match(text) && publishedName.MatchString(path.Base(name)):
		file, err := readOFACFile(name, text)
		c.ofac = append(c.ofac, file)
		return err
	default:
		entries, err = c.readUK(data)
	}
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return errors.New("the list has no entries")
	}
	c.entries = append(c.entries, entries...)
	return nil
}

// finish joins OFAC's files and merges the entries that share a list and an id.
func (c *collection) finish() ([]screening.Entry, error) {
	joined, err := joinOFAC(c.ofac)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(joined, c.entries)
	merged, at := all[:0], map[[2]string]int{}
	for _, e := range all {
		if e.UID == "" {
			return nil, fmt.Errorf("%s entry %q has no id", e.List, e.Name)
		}
		if id, renamed := c.ukIDs[e.UID]; renamed && e.List == UK {
			e.UID = id
		}
		if i, seen := at[[2]string{e.List, e.UID}]; seen {
			merge(&merged[i], e)
			continue
		}
		at[[2]string{e.List, e.UID}] = len(merged)
		merged = append(merged, e)
	}
	if len(merged) == 0 {
		return nil, errors.New("no OFAC, UN, EU or UK list found")
	}
	for i := range merged {
		if err := tidy(&merged[i]); err != nil {
			return nil, err
		}
	}
	return merged, nil
}
