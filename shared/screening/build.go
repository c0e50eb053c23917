package screening

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// maxWords is how many words of a name are compared at once: one bit each in a wordSet.
const maxWords = 64

// referenceEntries is the least list size that rarity is judged against, so that a short list scores like a full one.
const referenceEntries = 14_000

const (
	maxWeight       float32 = 14
	weightPerLetter float32 = 2.2
	brandWeight     float32 = 7
	brandLength             = 7
)

type builder struct {
	tables
	termIDs map[uint64]int32    // by hash, to hold no second copy of the spellings
	bearers map[string]*bearers // by sound, so that the spellings of a common name are all common
	split   splitName
}

// bearers counts the entries that have a word in any of their names.
type bearers struct {
	count, lastEntry int
	lead             int // how many more names it starts than continues
	personal         bool
}

// Build indexes entries. Their order does not matter.
func Build(entries []Entry) *Index {
	sorted := make([]*Entry, len(entries))
	for i := range entries {
		sorted[i] = &entries[i]
	}
	slices.SortFunc(sorted, func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(a.List, b.List), cmp.Compare(a.UID, b.UID), cmp.Compare(a.Name, b.Name))
	})
	b := builder{termIDs: map[uint64]int32{}, bearers: map[string]*bearers{}}
	b.ListCounts = map[string]int{}
	version := sha256.New()
	for _, e := range sorted {
		digest := b.addEntry(e.canonical())
		version.Write(rows(b.Text, digest))
	}
	b.ListVersion = hex.EncodeToString(version.Sum(nil)[:8])
	b.weighTerms()
	b.termIDs, b.bearers = nil, nil // the largest things in memory, and done with
	b.postNames()
	b.keyTerms()
	return &Index{tables: b.tables}
}

// size is a table's length as a row number.
func size[T any](table []T) int32 {
	n := len(table)
	if n > math.MaxInt32 {
		panic("screening: a table has over two billion rows")
	}
	return int32(n)
}

func (b *builder) addText(s string) span {
	from := size(b.Text)
	b.Text = append(b.Text, s...)
	return span{from, size(b.Text)}
}

// addEntry returns where it put the entry's digest.
func (b *builder) addEntry(e Entry) span {
	b.ListCounts[e.List]++
	row := entryRow{
		List: b.addText(e.List), UID: b.addText(e.UID), Name: b.addText(e.Name), Digest: b.addText(e.digest()),
		BirthDates: b.addText(strings.Join(e.BirthDates, " ")), Countries: b.addText(strings.Join(e.Countries, " ")),
	}
	row.Names.From = size(b.Names)
	b.addName(row.Name, e.Kind, false)
	for _, alias := range e.Aliases {
		b.addName(b.addText(alias), e.Kind, false)
	}
	for _, alias := range e.WeakAliases {
		b.addName(b.addText(alias), e.Kind, true)
	}
	row.Names.To = size(b.Names)
	b.Entries = append(b.Entries, row)
	return row.Digest
}

func (b *builder) addName(text span, kind Kind, weak bool) {
	n := &b.split
	n.split(string(rows(b.Text, text)))
	if n.words = n.words[:min(len(n.words), maxWords)]; len(n.words) == 0 {
		return
	}
	roles := organisationRoles(n.words)
	asWritten, family := n.joined(0, len(n.words)), 0
	if kind == Person {
		family = n.givenFirst()
		roles = personRoles(n.words, family)
	}
	from := size(b.Parts)
	for i, r := range roles {
		id := b.termID(n.spelling(i))
		b.countBearer(id, kind, i == slices.Index(roles, roleWord))
		b.Parts = append(b.Parts, part{Term: id, First: wordNumber(i), Count: 1, Role: r})
	}
	n.eachJoin(0, len(n.words), func(i, count int) {
		b.Parts = append(b.Parts, part{Term: b.termID(n.joined(i, count)), First: wordNumber(i), Count: wordNumber(count)})
	})
	if family > 0 && len(roles) <= 3 {
		b.Parts = append(b.Parts, part{Term: b.termID(asWritten), Count: wordNumber(len(roles))})
	}
	b.Names = append(b.Names, nameRow{
		Text: text, Parts: span{from, size(b.Parts)}, Entry: size(b.Entries), Words: wordNumber(len(roles)), Kind: kind, Weak: weak,
	})
}

// wordNumber narrows a number that maxWords bounds.
func wordNumber(n int) uint8 { return uint8(n & 0xff) }

func (b *builder) termID(spelling []byte) int32 {
	hash := hashWithout(spelling, -1)
	id, ok := b.termIDs[hash]
	if !ok || string(b.spelled(id).spelling) != string(spelling) {
		id = size(b.Terms)
		b.termIDs[hash] = id
		t := term{Spelling: b.addText(string(spelling))}
		t.Sound = t.Spelling
		if sound := appendSound(nil, spelling); string(sound) != string(spelling) {
			t.Sound = b.addText(string(sound))
		}
		b.Terms = append(b.Terms, t)
	}
	return id
}

func (b *builder) countBearer(id int32, kind Kind, first bool) {
	b.Terms[id].Weight = maxWeight // marks it as a word until weighTerms
	sound := string(b.spelled(id).sound)
	seen := b.bearers[sound]
	if seen == nil {
		seen = &bearers{lastEntry: -1}
		b.bearers[sound] = seen
	}
	if seen.lastEntry != len(b.Entries) {
		seen.count, seen.lastEntry = seen.count+1, len(b.Entries)
	}
	seen.personal = seen.personal || kind == Person
	if first {
		seen.lead++
	} else {
		seen.lead--
	}
}

// weighTerms gives each word its rarity in bits. A short word is never rare, however few entries bear it.
func (b *builder) weighTerms() {
	entries := float64(max(len(b.Entries), referenceEntries))
	for id := range size(b.Terms) {
		if t, text := &b.Terms[id], b.spelled(id); t.Weight > 0 {
			seen := b.bearers[string(text.sound)]
			rarity := float32(math.Log2(entries / float64(seen.count)))
			t.Weight, t.Personal = max(1, min(rarity, lengthWeight(text.spelling))), seen.personal
			t.Brand = !seen.personal && seen.lead > 0 && t.Weight >= brandWeight && len(text.spelling) >= brandLength
		}
	}
}

func lengthWeight(spelling []byte) float32 {
	return min(maxWeight, weightPerLetter*float32(len(spelling)))
}

// postNames files each name under its anchors only, which keeps the lists of common words short. It measures the
// lists and then fills them, so as to allocate once.
func (b *builder) postNames() {
	b.eachPosting(func(anchor *term, posting []int32) { anchor.Postings.To += size(posting) })
	var total int32
	for id := range b.Terms {
		postings := &b.Terms[id].Postings
		*postings, total = span{total, total}, total+postings.To
	}
	b.Postings = make([]int32, total)
	b.eachPosting(func(anchor *term, posting []int32) {
		copy(b.Postings[anchor.Postings.To:], posting)
		anchor.Postings.To += size(posting)
	})
}

func (b *builder) eachPosting(visit func(anchor *term, posting []int32)) {
	var posting []int32
	for id := range size(b.Names) {
		parts := rows(b.Parts, b.Names[id].Parts)
		words := parts[:b.Names[id].Words]
		anchors := b.anchors(words)
		for _, p := range parts {
			if p.words()&anchors != 0 {
				posting = appendCompanions(append(posting[:0], id, 0), p, parts, countedWords(words))
				posting[1] = size(posting[2:])
				visit(&b.Terms[p.Term], posting)
			}
		}
	}
}

// appendCompanions adds the terms of which a party needs one besides the anchor: none if the anchor may do alone.
func appendCompanions(terms []int32, anchor part, parts []part, counted wordSet) []int32 {
	if anchor.Count > 1 {
		return terms
	}
	for _, p := range parts {
		if p.words()&counted != 0 && p.words()&anchor.words() == 0 {
			terms = append(terms, p.Term)
		}
	}
	return terms
}

// anchors are a name's rarest words: enough of them that a party with none of them cannot alert.
func (b *builder) anchors(words []part) (anchors wordSet) {
	words = slices.DeleteFunc(slices.Clone(words), func(p part) bool { return !p.Role.counts() })
	slices.SortStableFunc(words, func(x, y part) int { return cmp.Compare(b.Terms[y.Term].Weight, b.Terms[x.Term].Weight) })
	var evidence, cost float32
	for _, p := range words {
		evidence += b.Terms[p.Term].Weight
		if p.Role >= roleFamily && b.Terms[p.Term].Weight >= rareWeight { // it may come with only initials
			anchors |= p.words()
		}
	}
	for i, p := range words {
		anchors |= p.words()
		weight := b.Terms[p.Term].Weight
		evidence, cost = evidence-weight, cost+omissionCost(p.Role, weight)
		if cost > allowance(evidence) && (len(words) == 2 || i > 0) {
			break
		}
	}
	return anchors
}

// keyTerms builds the hash table from keys to terms, also in two passes.
func (b *builder) keyTerms() {
	b.Buckets = make([]int32, 2*len(b.Terms)+2)
	b.eachTermKey(func(key, _ uint64) { b.Buckets[b.bucket(key)]++ })
	for i := range b.Buckets[1:] {
		b.Buckets[i+1] += b.Buckets[i]
	}
	b.Slots = make([]uint64, b.Buckets[len(b.Buckets)-1])
	b.eachTermKey(func(key, id uint64) { // each bucket fills from its end, which leaves Buckets at its start
		at := &b.Buckets[b.bucket(key)]
		*at--
		b.Slots[*at] = slotCheck(key)<<32 | id
	})
}

// eachTermKey gives a run of words no key but its sound.
func (b *builder) eachTermKey(visit func(key, id uint64)) {
	for id, t := range b.Terms {
		if spelling, sound := rows(b.Text, t.Spelling), rows(b.Text, t.Sound); t.Weight > 0 {
			eachKey(spelling, sound, func(key uint64) { visit(key, uint64(id)) })
		} else {
			visit(hashWithout(sound, -1), uint64(id))
		}
	}
}

func (t *tables) bucket(key uint64) uint64 {
	bucket, _ := bits.Mul64(key, uint64(len(t.Buckets[1:])))
	return bucket
}

// slotCheck is the part of a key that a slot keeps. A chance match costs one needless comparison.
func slotCheck(key uint64) uint64 { return key >> 24 & 0xffff }
