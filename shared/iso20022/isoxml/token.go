package isoxml

import (
	"bytes"
	"encoding/xml"
	"strings"
	"unicode/utf8"
)

type tokenKind int

const (
	ignorable tokenKind = iota // a comment or processing instruction
	startTag
	endTag
	characters
	directive
)

type token struct {
	kind       tokenKind
	name       xml.Name
	attributes []xml.Attr
	text       []byte // valid until the next token
}

// tokenizer is encoding/xml with a short cut for bare tags and unescaped text.
// Those are nearly all of a payment file, and encoding/xml alone needs about as
// long for 100,000 payments as the whole check may take.
type tokenizer struct {
	source  *source
	decoder *xml.Decoder
	// idle is set while the decoder holds back no byte or token, which is
	// certain after an end tag.
	idle  bool
	names map[string]xml.Name
}

// maxNames is more than any message has different tags.
const maxNames = 1000

func newTokenizer(source *source) *tokenizer {
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader = source.declare
	return &tokenizer{source: source, decoder: decoder, names: map[string]xml.Name{}}
}

func (z *tokenizer) next() (token, error) {
	if z.idle {
		if t, length := z.plain(z.source.ahead); length > 0 && length <= z.source.allowance {
			z.source.ahead, z.source.allowance = z.source.ahead[length:], z.source.allowance-length
			return t, nil
		}
	}
	var t token
	raw, err := z.decoder.RawToken()
	switch raw := raw.(type) {
	case xml.StartElement:
		t = token{kind: startTag, name: raw.Name, attributes: raw.Attr}
		z.remember(raw.Name)
	case xml.EndElement:
		t = token{kind: endTag, name: raw.Name}
	case xml.CharData:
		t = token{kind: characters, text: raw}
	case xml.Directive:
		t = token{kind: directive}
	}
	z.idle = t.kind == endTag
	return t, err
}

// remember lets the short cut take a name that the decoder has checked.
func (z *tokenizer) remember(name xml.Name) {
	if len(z.names) < maxNames && len(name.Space)+len(name.Local) <= maxNameBytes && !strings.Contains(name.Local, ":") {
		z.names[strings.TrimPrefix(name.Space+":"+name.Local, ":")] = name
	}
}

// plain returns the token at the start of ahead, or no length if it is not plain.
func (z *tokenizer) plain(ahead []byte) (t token, length int) {
	if tag, ok := bytes.CutPrefix(ahead, []byte("<")); ok {
		tag, _, complete := bytes.Cut(tag, []byte(">"))
		name, closing := bytes.CutPrefix(tag, []byte("/"))
		if t.name, ok = z.names[string(name)]; !ok || !complete {
			return t, 0
		}
		t.kind = startTag
		if closing {
			t.kind = endTag
		}
		return t, len(tag) + len("<>")
	}
	for i, b := range ahead {
		switch {
		case b == '<' && utf8.Valid(ahead[:i]):
			return token{kind: characters, text: ahead[:i]}, i
		case b == '<', b < ' ', b == '&', b == ']', b == 0xef: // 0xef starts U+FFFE and U+FFFF, which XML forbids
			return t, 0
		}
	}
	return t, 0
}
