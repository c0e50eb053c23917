package isoxml

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func tokensOf(document string, shortCut bool) []string {
	z := newTokenizer(newSource(strings.NewReader(document)))
	var all []string
	for {
		z.source.allowance, z.idle = MaxElementBytes, z.idle && shortCut
		t, err := z.next()
		if err != nil {
			return all
		}
		all = append(all, fmt.Sprintf("%d %v %v %q", t.kind, t.name, t.attributes, t.text))
	}
}

func FuzzShortCutAgreesWithEncodingXML(f *testing.F) {
	for _, text := range []string{
		"plain", "Zoë", "a&amp;b", "a\r\nb", "]]>", "\xff", "\uffff", "\x01", "<![CDATA[<a>]]>", "<!-- <a> -->", "<a/>", `<a x=">">`, "<a >", "<//a>", "<:a><a><:a>", "<a",
	} {
		f.Add("<p:a><a></a><a>" + text + "</a><p:a>" + text + "</p:a></p:a>")
	}
	f.Add(strings.Repeat("<a>été</a>", 1000))
	f.Fuzz(func(t *testing.T, document string) {
		if got, want := tokensOf(document, true), tokensOf(document, false); !slices.Equal(got, want) {
			t.Errorf(" got %q\nwant %q", got, want)
		}
	})
}
