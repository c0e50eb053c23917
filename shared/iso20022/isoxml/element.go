package isoxml

import (
	"cmp"
	"iter"
	"strings"
)

// Element is a small part of a message, held in memory. Its methods accept a
// nil receiver, so optional paths need no checks.
type Element struct {
	Name     string // without its prefix
	Text     string // trimmed
	Currency string // the Ccy attribute
	Line     int

	firstChild, nextSibling *Element
}

// All yields the children with this name.
func (e *Element) All(name string) iter.Seq[*Element] {
	return func(yield func(*Element) bool) {
		if e == nil {
			return
		}
		for child := e.firstChild; child != nil; child = child.nextSibling {
			if child.Name == name && !yield(child) {
				return
			}
		}
	}
}

// Find follows the first child of each name, or returns nil.
func (e *Element) Find(path ...string) *Element {
	for _, name := range path {
		if e == nil {
			return nil
		}
		for e = e.firstChild; e != nil && e.Name != name; {
			e = e.nextSibling
		}
	}
	return e
}

// Value is the text at path, or "".
func (e *Element) Value(path ...string) string {
	if e = e.Find(path...); e != nil {
		return e.Text
	}
	return ""
}

// Repeats reports whether any step of path occurs more than once.
func (e *Element) Repeats(path ...string) bool {
	for _, name := range path {
		if e = e.Find(name); e == nil {
			return false
		}
		for other := e.nextSibling; other != nil; other = other.nextSibling {
			if other.Name == name {
				return true
			}
		}
	}
	return false
}

// Day is the YYYY-MM-DD that starts a date, a date-time, or a choice of the two.
func (e *Element) Day() string {
	written := cmp.Or(e.Value("Dt"), e.Value("DtTm"), e.Value())
	if len(written) > 10 && strings.ContainsRune("TZ+- ", rune(written[10])) {
		return written[:10]
	}
	return written
}
