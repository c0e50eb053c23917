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

var (
	maxWeight       float32 = 14
	weightPerLetter float32 = 2.2
)

type builder struct {
	tables
	termIDs map[string]int32
	bearers map[string]*bearers // by sound, so that the spellings of a common name are all common
	split   splitName
}

// bearers counts the entries that have a word in any of their names.
type bearers struct {
	count, lastEntry int
	personal         bool
}

// Build indexes entries. Their order does not matter.
func Build(entries []Entry) *Index {
	entries = slices.Clone(entries)
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.List, b.List), cmp.Compare(a.UID, b.UID), cmp.Compare(a.Name, b.Name))
	})
	b := builder{termIDs: map[string]int32{}, bearers: map[string]*bearers{}}
	b.ListCounts = map[string]int{}
	version := sha256.New()
	for _, e := range entries {
		digest := b.addEntry(e.canonical())
		version.Write(rows(b.Text, digest))
	}
	b.ListVersion = hex.EncodeToString(version.Sum(nil)[:8])
	b.weighTerms()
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
	if kind == Person {
		family := n.givenFirst()
		roles = personRoles(n.words, family)
	}
	from := size(b.Parts)
	for i, r := range roles {
		id := b.termID(n.spelling(i))
		b.countBearer(id, kind)
		b.Parts = append(b.Parts, part{Term: id, First: wordNumber(i), Count: 1, Role: r})
	}
	n.eachJoin(0, len(n.words), func(i, count int) {
		b.Parts = append(b.Parts, part{Term: b.termID(n.joined(i, count)), First: wordNumber(i), Count: wordNumber(count)})
	})
	b.Names = append(b.Names, nameRow{
		Text: text, Parts: span{from, size(b.Parts)}, Entry: size(b.Entries), Words: wordNumber(len(roles)), Kind: kind, Weak: weak,
	})
}

// wordNumber narrows a number that maxWords bounds.
func wordNumber(n int) uint8 { return uint8(n & 0xff) }

func (b *builder) termID(spelling []byte) int32 {
	id, ok := b.termIDs[string(spelling)]
	if !ok {
		id = size(b.Terms)
		b.termIDs[string(spelling)] = id
		t := term{Spelling: b.addText(string(spelling))}
		t.Sound = t.Spelling
		if sound := appendSound(nil, spelling); string(sound) != string(spelling) {
			t.Sound = b.addText(string(sound))
		}
		b.Terms = append(b.Terms, t)
	}
	return id
}

func (b *builder) countBearer(id int32, kind Kind) {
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
}

// weighTerms gives each word its rarity in bits. A short word is never rare, however few entries bear it.
func (b *builder) weighTerms() {
	entries := float64(max(len(b.Entries), referenceEntries))
	for id := range size(b.Terms) {
		if t, text := &b.Terms[id], b.spelled(id); t.Weight > 0 {
			seen := b.bearers[string(text.sound)]
			rarity := float32(math.Log2(entries / float64(seen.count)))
			t.Weight, t.Personal = max(1, min(rarity, lengthWeight(text.spelling))), seen.personal
		}
	}
}

func lengthWeight(spelling []byte) float32 {
	return min(maxWeight, weightPerLetter*float32(len(spelling)))
}

// postNames files each name under its anchors only, which keeps the lists of common words short.
func (b *builder) postNames() {
	byTerm := make([][]int32, len(b.Terms))
	for id := range size(b.Names) {
		parts := rows(b.Parts, b.Names[id].Parts)
		anchors := b.anchors(parts[:b.Names[id].Words])
		for _, p := range parts {
			if p.words()&anchors != 0 {
				byTerm[p.Term] = append(byTerm[p.Term], id)
			}
		}
	}
	for id, names := range byTerm {
		from := size(b.Postings)
		b.Postings = append(b.Postings, slices.Compact(names)...)
		b.Terms[id].Postings = span{from, size(b.Postings)}
	}
}

// anchors are a name's rarest words: enough of them that a party with none of them cannot alert.
func (b *builder) anchors(words []part) (anchors wordSet) {
	words = slices.DeleteFunc(slices.Clone(words), func(p part) bool { return !p.Role.counts() })
	slices.SortStableFunc(words, func(x, y part) int { return cmp.Compare(b.Terms[y.Term].Weight, b.Terms[x.Term].Weight) })
	var evidence, cost float32
	for _, p := range words {
		evidence += b.Terms[p.Term].Weight
	}
	for _, p := range words {
		anchors |= p.words()
		weight := b.Terms[p.Term].Weight
		evidence, cost = evidence-weight, cost+omissionCost(p.Role, weight)
		if cost > allowance(evidence) && (len(words) == 2 || anchors.count() > 1) {
			break
		}
	}
	return anchors
}

// keyTerms builds the hash table from keys to terms. A run of words is filed under its sound alone.
func (b *builder) keyTerms() {
	type keyed struct {
		key  uint64
		term uint64
	}
	var all []keyed
	for id, t := range b.Terms {
		add := func(key uint64) { all = append(all, keyed{key, uint64(id)}) }
		if spelling, sound := rows(b.Text, t.Spelling), rows(b.Text, t.Sound); t.Weight > 0 {
			eachKey(spelling, sound, add)
		} else {
			add(hashWithout(sound, -1))
		}
	}
	slices.SortFunc(all, func(x, y keyed) int { return cmp.Or(cmp.Compare(x.key, y.key), cmp.Compare(x.term, y.term)) })
	all = slices.Compact(all)
	b.Buckets = make([]int32, 1<<bits.Len(uint(len(all)/4))+1)
	for _, k := range all {
		b.Buckets[b.bucket(k.key)+1]++
		b.Slots = append(b.Slots, slotCheck(k.key)<<32|k.term)
	}
	for i := range b.Buckets[1:] {
		b.Buckets[i+1] += b.Buckets[i]
	}
}

// bucket takes a key's top bits, so keys in order fill the buckets in order.
func (t *tables) bucket(key uint64) uint64 {
	bucket, _ := bits.Mul64(key, uint64(len(t.Buckets[1:])))
	return bucket
}

// slotCheck is the part of a key that a slot keeps. A chance match costs one needless comparison.
func slotCheck(key uint64) uint64 { return key >> 24 & 0xffff }
