// Package isoxml streams ISO 20022 XML within fixed limits. It looks through
// envelopes and namespace prefixes, follows the declared encoding, and refuses
// DTDs, so no entity is ever expanded or fetched.
package isoxml

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// MaxDepth is about four times the deepest real message in an envelope.
	MaxDepth = 64
	// MaxElementBytes bounds any token, and any element that is read whole.
	MaxElementBytes = 1 << 20

	maxNameBytes = 256
)

// Error is a fault in the XML past which it cannot be read.
type Error struct {
	Line   int
	Detail string
	// OtherMessage names the message that was found in place of the wanted one.
	OtherMessage string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Detail) }

// Scanner stands just inside one element at a time.
type Scanner struct {
	source     *source
	tokens     *tokenizer
	open       []xml.Name
	attributes []xml.Attr // of the latest start tag
	startLine  int
	spare      []Element // allocated together, for speed
	holding    bool      // an element is being read whole
}

var definition = regexp.MustCompile(`[a-z]{4}\.\d{3}\.\d{3}\.\d{2}`)

// Messages calls visit inside each element of r that has one of the root
// names, and reads r to its end. family is such as "pain.001"; visit is given
// the version that the namespace states, such as "pain.001.001.09", or "".
// A document that holds any other message, or none, is an *Error.
func Messages(r io.Reader, family string, roots []string, visit func(s *Scanner, version string) error) error {
	s := &Scanner{source: newSource(r)}
	s.tokens = newTokenizer(s.source)
	var version string
	var found bool
	var search func(name string) error
	search = func(name string) error {
		for _, attribute := range s.attributes {
			if stated := definition.FindString(attribute.Value); strings.HasPrefix(stated, family) {
				version = stated
			}
		}
		if slices.Contains(roots, name) {
			found = true
			return visit(s, version)
		}
		return s.Children(func(child string) error {
			if name == "Document" && isMessageRoot(child, s.attributes) && !slices.Contains(roots, child) {
				return &Error{s.source.line, fmt.Sprintf("this is a %s message, not %s", child, family), child}
			}
			return search(child)
		})
	}
	if err := s.Children(search); err != nil {
		return err
	}
	if !found {
		return &Error{Line: 1, Detail: fmt.Sprintf("this XML holds no %s message (%s)", family, roots[0])}
	}
	return nil
}

// isMessageRoot tells a message from the header and inner Document that some
// envelopes, themselves called Document, contain.
func isMessageRoot(name string, attributes []xml.Attr) bool {
	return name != "Document" && name != "AppHdr" && len(attributes) == 0
}

// Line is where the latest element started.
func (s *Scanner) Line() int { return s.startLine }

// Children calls visit inside each child of the current element. visit may
// call Children or Element once; if it calls neither, the child is skipped.
func (s *Scanner) Children(visit func(name string) error) error {
	depth := len(s.open)
	for len(s.open) >= depth {
		token, err := s.next()
		if errors.Is(err, errEnd) {
			return nil
		} else if err != nil {
			return err
		}
		if token.kind == startTag && len(s.open) == depth+1 {
			if err := visit(token.name.Local); err != nil {
				return err
			}
		}
	}
	return nil
}

// Element reads the rest of the current element into memory.
func (s *Scanner) Element() (*Element, error) {
	// Sharing spares with an earlier result would chain every element of the
	// file to the first one that the caller keeps.
	s.holding, s.spare, s.source.allowance = true, nil, MaxElementBytes
	defer func() { s.holding = false }()
	return s.element()
}

func (s *Scanner) element() (*Element, error) {
	if len(s.spare) == 0 {
		s.spare = make([]Element, 8)
	}
	e := &s.spare[0]
	s.spare = s.spare[1:]
	e.Name, e.Line = s.open[len(s.open)-1].Local, s.startLine
	for _, attribute := range s.attributes {
		if attribute.Name.Local == "Ccy" {
			e.Currency = strings.TrimSpace(attribute.Value)
		}
	}
	link := &e.firstChild
	var buffer [64]byte
	text := buffer[:0]
	for {
		token, err := s.next()
		if err != nil {
			return nil, err
		}
		switch token.kind {
		case directive, ignorable:
		case characters:
			text = append(text, token.text...)
		case startTag:
			if *link, err = s.element(); err != nil {
				return nil, err
			}
			link = &(*link).nextSibling
		case endTag:
			// Text broken by an element is no value: 1<b/>0 is not ten.
			if e.firstChild == nil {
				e.Text = strings.TrimSpace(string(text))
			}
			return e, nil
		}
	}
}

var errEnd = errors.New("end of the XML")

// next returns errEnd only where a document may end. It matches tags itself
// because RawToken, which skips namespace work, does not.
func (s *Scanner) next() (token, error) {
	if !s.holding {
		s.source.allowance = MaxElementBytes
	}
	t, err := s.tokens.next()
	if s.source.failure != nil {
		return t, s.source.failure
	}
	if err != nil {
		return t, s.explain(err)
	}
	switch t.kind {
	case startTag:
		if len(s.open) == MaxDepth {
			return t, s.Errorf("elements are nested more than %d deep", MaxDepth)
		}
		if len(t.name.Space)+len(t.name.Local) > maxNameBytes {
			return t, s.Errorf("an element's name is longer than %d bytes", maxNameBytes)
		}
		s.open, s.attributes, s.startLine = append(s.open, t.name), t.attributes, s.source.line
		s.source.skipIndent()
	case endTag:
		if len(s.open) == 0 || s.open[len(s.open)-1] != t.name {
			return t, s.Errorf("the XML is malformed: </%s> does not close the open element", clip(t.name.Local))
		}
		s.open = s.open[:len(s.open)-1]
		s.source.skipIndent()
	case directive:
		return t, s.Errorf("a DOCTYPE or entity declaration is not allowed")
	case characters, ignorable:
	}
	return t, nil
}

func (s *Scanner) explain(err error) error {
	detail := strings.TrimPrefix(err.Error(), "xml: ")
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		detail = syntax.Msg
	}
	switch {
	case errors.Is(err, io.EOF) && len(s.open) == 0:
		return errEnd
	case errors.Is(err, errTooLong), s.source.allowance < 0:
		return s.Errorf("%v", errTooLong)
	case errors.Is(err, io.EOF), strings.HasPrefix(detail, "unexpected EOF"):
		return s.Errorf("the file is cut short: it ends before its XML does")
	}
	return s.Errorf("the XML is malformed: %s", clip(detail))
}

// Errorf returns an *Error at the current line.
func (s *Scanner) Errorf(format string, args ...any) error {
	return &Error{Line: s.source.line, Detail: fmt.Sprintf(format, args...)}
}

func clip(s string) string { return fmt.Sprintf("%.100s", s) }
