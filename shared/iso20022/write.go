package iso20022

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"

	"sluice/shared/money"
)

// Lengths that the schemas set, in characters.
const (
	maxID      = 35
	maxAccount = 34
	maxText    = 140
	maxDetail  = 105
)

// node is an element to write. The zero node is left out.
type node struct {
	path     string // "Id/Othr/Id" opens three elements
	text     string
	currency string
	children []node
	err      error
}

func (n node) isZero() bool { return n.path == "" && n.err == nil }

// group is left out when all its children are.
func group(path string, children ...node) node {
	for _, child := range children {
		if !child.isZero() {
			return node{path: path, children: children}
		}
	}
	return node{}
}

func leaf(path, text string) node {
	if text == "" {
		return node{}
	}
	return node{path: path, text: text}
}

// prose is text for people: it is put on one line and cut to fit.
func prose(path, text string, limit int) node {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	return leaf(path, fmt.Sprintf("%.*s", limit, text))
}

// exact is text that steers money: it goes unchanged or not at all.
func exact(path, text string, limit int) node {
	if n := prose(path, text, limit); text != "" && n.text == text && !strings.ContainsAny(text, "\ufffd\ufffe\uffff") {
		return n
	}
	return node{err: fmt.Errorf("%s needs 1 to %d characters of plain text", path, limit)}
}

func amount(path string, minor int64, currency string) node {
	if _, ok := money.Digits(currency); !ok || minor < 0 || minor > money.MaxAmount {
		return node{err: fmt.Errorf("%s needs an amount in range and an ISO 4217 currency", path)}
	}
	return node{path: path, text: money.Decimal(minor, currency), currency: currency}
}

func creationTime(t time.Time) node {
	return leaf("CreDtTm", t.UTC().Format("2006-01-02T15:04:05.000Z"))
}

func day(path string, t time.Time) node { return leaf(path, t.UTC().Format(time.DateOnly)) }

func matching(path, text string, pattern *regexp.Regexp) node {
	if text != "" && !pattern.MatchString(text) {
		return node{err: fmt.Errorf("%s must match %s", path, pattern)}
	}
	return leaf(path, text)
}

var (
	// R03 from an ACH gateway, or E433 from Fedwire, is not an ISO reason.
	isoReason = regexp.MustCompile(`^[A-Z]{2}[A-Z0-9]{2}$`)
	uetrShape = regexp.MustCompile(`^[a-f0-9]{8}-[a-f0-9]{4}-4[a-f0-9]{3}-[89ab][a-f0-9]{3}-[a-f0-9]{12}$`)
)

func reason(path, code, detail string) node {
	children := []node{prose("Rsn/Prtry", code, maxID)}
	if isoReason.MatchString(code) {
		children[0] = leaf("Rsn/Cd", code)
	}
	for rest := []rune(detail); len(rest) > 0; rest = rest[min(len(rest), maxDetail):] {
		children = append(children, prose("AddtlInf", string(rest[:min(len(rest), maxDetail)]), maxDetail))
	}
	return group(path, children...)
}

// original is how a pacs.002 or pacs.004 points at a pacs.008.
func original(refs Refs) []node {
	var message node
	if id := prose("OrgnlMsgId", refs.MessageID, maxID); !id.isZero() {
		message = group("OrgnlGrpInf", id, leaf("OrgnlMsgNmId", pacs008Version))
	}
	return []node{
		message,
		prose("OrgnlInstrId", refs.InstructionID, maxID),
		prose("OrgnlEndToEndId", refs.EndToEndID, maxID),
		prose("OrgnlTxId", refs.TransactionID, maxID),
		matching("OrgnlUETR", refs.UETR, uetrShape),
	}
}

// check finds every fault, so that nothing is written of a bad message.
func check(nodes []node) error {
	var err error
	for _, n := range nodes {
		err = errors.Join(err, n.err, check(n.children))
	}
	return err
}

// document keeps its first error and then writes nothing more.
type document struct {
	encoder *xml.Encoder
	opened  []xml.Name
	err     error
}

func newDocument(w io.Writer, version, root string) *document {
	d := &document{encoder: xml.NewEncoder(w)}
	d.emit(xml.ProcInst{Target: "xml", Inst: []byte(`version="1.0" encoding="UTF-8"`)})
	d.emit(xml.CharData("\n"))
	d.encoder.Indent("", "  ")
	d.open("Document", xml.Attr{Name: xml.Name{Local: "xmlns"}, Value: "urn:iso:std:iso:20022:tech:xsd:" + version})
	d.open(root)
	return d
}

func (d *document) emit(token xml.Token) {
	if d.err == nil {
		d.err = d.encoder.EncodeToken(token)
	}
}

func (d *document) open(name string, attributes ...xml.Attr) {
	d.opened = append(d.opened, xml.Name{Local: name})
	d.emit(xml.StartElement{Name: xml.Name{Local: name}, Attr: attributes})
}

func (d *document) closeTo(depth int) {
	for ; len(d.opened) > depth; d.opened = d.opened[:len(d.opened)-1] {
		d.emit(xml.EndElement{Name: d.opened[len(d.opened)-1]})
	}
}

func (d *document) write(nodes ...node) {
	depth := len(d.opened)
	for _, n := range nodes {
		switch {
		case n.err != nil:
			d.err = errors.Join(d.err, n.err)
		case n.currency != "":
			d.open(n.path, xml.Attr{Name: xml.Name{Local: "Ccy"}, Value: n.currency})
		case n.path != "":
			for name := range strings.SplitSeq(n.path, "/") {
				d.open(name)
			}
		}
		if n.text != "" {
			d.emit(xml.CharData(n.text))
		}
		d.write(n.children...)
		d.closeTo(depth)
	}
}

func (d *document) close() error {
	d.closeTo(0)
	d.emit(xml.CharData("\n"))
	if d.err != nil {
		return d.err
	}
	return d.encoder.Close()
}

func writeMessage(w io.Writer, version, root string, nodes ...node) error {
	if err := check(nodes); err != nil {
		return fmt.Errorf("cannot be written as %s: %w", version, err)
	}
	d := newDocument(w, version, root)
	d.write(nodes...)
	return d.close()
}
