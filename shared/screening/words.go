package screening

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mozillazg/go-unidecode"
	"golang.org/x/text/unicode/norm"
)

// word is one word of a name, in lower-case ASCII.
type word struct {
	from, to   int // in the text of its splitName
	class      class
	afterComma bool
}

// splitName is a name reduced to words. They lie end to end in text, so a run of words is one slice of it.
type splitName struct {
	text      []byte
	words     []word
	vowelless bool // written in a script that leaves vowels out

	start     int // of the word being read
	seenComma bool
}

func (n *splitName) spelling(i int) []byte { return n.text[n.words[i].from:n.words[i].to] }

// joined is count words from i on, written as one.
func (n *splitName) joined(i, count int) []byte {
	return n.text[n.words[i].from:n.words[i+count-1].to]
}

// split replaces the content with the words of name.
func (n *splitName) split(name string) {
	*n = splitName{text: n.text[:0], words: n.words[:0]}
	name = norm.NFKC.String(name)
	afterLatin := false
	for i, r := range name {
		switch {
		case r < utf8.RuneSelf:
			n.add(byte(r & 0x7f))
			afterLatin = unicode.IsLetter(r)
		case unicode.Is(unicode.Cf, r): // invisible, so no break between words
		case lookalikes[r] != 0 && (afterLatin || startsLatin(name[i+utf8.RuneLen(r):])):
			n.add(lookalikes[r])
		default:
			n.romanise(r, name[:i])
		}
	}
	n.endWord()
	n.joinLetters()
	n.classify()
}

// romanise adds a character beyond ASCII, given the text before it.
func (n *splitName) romanise(r rune, before string) {
	n.vowelless = n.vowelless || unicode.In(r, unicode.Arabic, unicode.Hebrew)
	latin, ok := arabicVowels[r]
	if !ok {
		latin = unidecode.Unidecode(string(r))
	}
	for _, c := range []byte(latin) {
		if c != '@' && c != '"' || !unicode.IsLetter(r) { // the library's marks for letters that Latin lacks
			n.add(c)
		}
	}
	article := r == 'ل' && strings.HasSuffix(before, "ا") && len(n.text)-n.start == len("al")
	if article || unicode.Is(unicode.Hangul, r) { // the lists write these as words of their own
		n.endWord()
	}
}

func startsLatin(s string) bool {
	return s != "" && s[0] < utf8.RuneSelf && unicode.IsLetter(rune(s[0]))
}

func (n *splitName) add(c byte) {
	switch {
	case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
		n.text = append(n.text, c)
	case 'A' <= c && c <= 'Z':
		n.text = append(n.text, c+'a'-'A')
	case c == '\'' || c == '`': // Sa'id, O'Neil
	case c == '&':
		n.endWord()
		n.text = append(n.text, "and"...)
		n.endWord()
	default:
		n.endWord()
		n.seenComma = n.seenComma || c == ','
	}
}

func (n *splitName) endWord() {
	if len(n.text) > n.start {
		n.words = append(n.words, word{from: n.start, to: len(n.text), afterComma: n.seenComma})
		n.start = len(n.text)
	}
}

// joinLetters makes one word of a run of single letters, so that "S.A." is "SA".
func (n *splitName) joinLetters() {
	kept, inRun := n.words[:0], false
	for _, w := range n.words {
		single := w.to-w.from == 1 && n.text[w.from] >= 'a'
		if single && inRun && kept[len(kept)-1].afterComma == w.afterComma {
			kept[len(kept)-1].to = w.to
			continue
		}
		if single {
			w.class = initial
		}
		kept, inRun = append(kept, w), single
	}
	n.words = kept
}

func (n *splitName) classify() {
	for i := 0; i < len(n.words); i++ {
		if count := n.legalPhraseAt(i); count > 0 {
			for j := range count {
				n.words[i+j].class = legalForm
			}
			i += count - 1
			continue
		}
		if spelling := n.spelling(i); isNumber(spelling) {
			n.words[i].class = filler
		} else if c, ok := wordClasses[string(spelling)]; ok {
			n.words[i].class = c
		}
	}
}

// legalPhraseAt is the number of words in the legal form that starts at word i, or 0.
func (n *splitName) legalPhraseAt(i int) int {
	for _, phrase := range legalPhrases[string(n.spelling(i))] {
		if i+len(phrase) <= len(n.words) && slices.EqualFunc(phrase, n.words[i:i+len(phrase)],
			func(want string, w word) bool { return want == string(n.text[w.from:w.to]) }) {
			return len(phrase)
		}
	}
	return 0
}

func isNumber(spelling []byte) bool { return len(bytes.TrimLeft(spelling, "0123456789")) == 0 }

// eachJoin visits the runs of words that people also write as one: two or three neighbours ("Abd al Karim"), and
// the whole name without its legal form.
func (n *splitName) eachJoin(from, to int, visit func(i, count int)) {
	for i := from; i+2 <= to; i++ {
		visit(i, 2)
	}
	for from < to && n.words[from].class == legalForm {
		from++
	}
	for from < to && n.words[to-1].class == legalForm {
		to--
	}
	for i := from; i+3 <= to; i++ {
		if to-from == 3 || min(len(n.spelling(i)), len(n.spelling(i+1))) <= 3 {
			visit(i, 3)
		}
	}
	if to-from > 3 && len(n.joined(from, to-from)) <= maxWordLength {
		visit(from, to-from)
	}
}
