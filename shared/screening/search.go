package screening

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// DefaultThreshold is the score from which a match alerts.
const DefaultThreshold = 0.85

// maxHits is as many as a reviewer needs to see.
const maxHits = 5

// Screen returns the entries that the party matches at DefaultThreshold: best first, one hit for each, at most five.
func (ix *Index) Screen(p Party) []Hit { return ix.find(p, DefaultThreshold, maxHits) }

// Best returns Screen's first hit or, failing that, the closest entry found under the threshold. There is none if no
// listed name has a distinctive word like one of the party's.
func (ix *Index) Best(p Party) (Hit, bool) {
	hits := ix.find(p, 0, 1)
	if len(hits) == 0 {
		return Hit{}, false
	}
	return hits[0], true
}

// wordSet has a bit for each word of a name.
type wordSet uint64

func wordRun(first, count int) wordSet { return (1<<count - 1) << first }
func (s wordSet) has(i int) bool       { return s>>i&1 != 0 }
func (s wordSet) count() int           { return bits.OnesCount64(uint64(s)) }
func (p part) words() wordSet          { return wordRun(int(p.First), int(p.Count)) }

// probe is a word of the screened name, or a run of its words.
type probe struct {
	spelled
	words    wordSet
	weight   float32
	known    bool // spelt exactly like a listed word
	personal bool // and that word is a listed person's name
}

// link says that a probe and a term share a key. The links of one term form a chain.
type link struct {
	term, probe, next int32
	cost              float32 // negative until needed
}

type match struct {
	name  int32
	score float64
}

// search is the working memory of one screening. It is pooled, so a clear name allocates nothing.
type search struct {
	*tables
	party         Party
	name          splitName
	words         []word  // the part of the name being compared
	counted       wordSet // those of them that are significant
	legalWords    wordSet
	businessWords wordSet // legal forms, fillers, and words that only listed organisations use
	abbreviated   bool    // initials and a family name
	sounds        []byte
	probes        []probe  // the words, then the runs
	links         []link   // the first is unused, so that 0 ends a chain
	lastLink      []int32  // by term
	isLinked      []uint64 // a bit for each term: small enough to stay in cache, unlike lastLink
	linked        []int32  // the terms that have links
	names         []int32
	pairs         []pair
	matches       []match
}

func (ix *Index) find(p Party, threshold float64, limit int) []Hit {
	s, ok := ix.searches.Get().(*search)
	if !ok {
		s = &search{tables: &ix.tables, lastLink: make([]int32, len(ix.Terms)), isLinked: make([]uint64, len(ix.Terms)/64+1)}
	}
	s.party, s.matches = p, s.matches[:0]
	s.name.split(p.Name)
	// A very long text is read in overlapping windows, so that padding cannot push a name out of sight.
	for from, to := 0, 0; to < len(s.name.words); from += maxWords / 2 {
		to = min(from+maxWords, len(s.name.words))
		s.makeProbes(from, to)
		s.linkTerms()
		s.scoreNames(threshold)
		s.unlinkTerms()
	}
	hits := s.hits(limit)
	ix.searches.Put(s)
	return hits
}

func (s *search) makeProbes(from, to int) {
	s.words, s.counted, s.sounds, s.probes = s.name.words[from:to], 0, s.sounds[:0], s.probes[:0]
	s.legalWords, s.businessWords, s.abbreviated = 0, 0, false
	add := func(i, count int) {
		spelling, start := s.name.joined(i, count), len(s.sounds)
		s.sounds = appendSound(s.sounds, spelling)
		s.probes = append(s.probes, probe{
			spelled: spelled{spelling, s.sounds[start:]}, words: wordRun(i-from, count), weight: lengthWeight(spelling),
		})
	}
	for i, w := range s.words {
		add(from+i, 1)
		switch w.class {
		case significant:
			s.counted |= wordRun(i, 1)
		case legalForm:
			s.legalWords |= wordRun(i, 1)
			s.businessWords |= wordRun(i, 1)
		case filler:
			s.businessWords |= wordRun(i, 1)
		case initial:
			s.abbreviated = true
		case particle, title:
		}
	}
	s.abbreviated = s.abbreviated && s.counted.count() <= 2
	s.name.eachJoin(from, to, add)
}

func (s *search) linkTerms() {
	s.links, s.linked = append(s.links[:0], link{}), s.linked[:0]
	for i := range size(s.probes) {
		p := &s.probes[i]
		if int(i) < len(s.words) {
			eachKey(p.spelling, p.sound, func(key uint64) { s.linkKey(i, key) })
		} else {
			s.linkKey(i, hashWithout(p.sound, -1))
		}
	}
}

func (s *search) linkKey(probe int32, key uint64) {
	bucket, check, p := s.bucket(key), slotCheck(key), &s.probes[probe]
	for _, slot := range s.Slots[s.Buckets[bucket]:s.Buckets[bucket+1]] {
		if slot>>32 != check {
			continue
		}
		id := int32(slot & math.MaxInt32)
		last := s.firstLink(id)
		if last == 0 {
			s.linked = append(s.linked, id)
			s.isLinked[id/64] |= 1 << (id % 64)
		} else if s.links[last].probe == probe {
			continue
		}
		s.lastLink[id] = size(s.links)
		s.links = append(s.links, link{term: id, probe: probe, next: last, cost: -1})
		if t := &s.Terms[id]; t.Weight > 0 && int(t.Spelling.To-t.Spelling.From) == len(p.spelling) &&
			bytes.Equal(rows(s.Text, t.Spelling), p.spelling) {
			p.known, p.weight = true, t.Weight
			p.personal = t.Personal
			if !t.Personal && t.Weight < rareWeight {
				s.businessWords |= p.words & s.counted
			}
		}
	}
}

func (s *search) hasLink(term int32) bool { return s.isLinked[term>>6]>>(term&63)&1 != 0 }

// firstLink starts the chain of a term's links.
func (s *search) firstLink(term int32) int32 {
	if !s.hasLink(term) {
		return 0
	}
	return s.lastLink[term]
}

func (s *search) unlinkTerms() {
	for _, id := range s.linked {
		s.isLinked[id/64] = 0
	}
}

// scoreNames scores the names that have a linked anchor. To alert, a name needs a linked companion too, or an initial.
// Under the threshold it adds a few that have only the anchor, preferring anchors that were spelt exactly.
func (s *search) scoreNames(threshold float64) {
	const remoteNames = 8
	s.names = s.names[:0]
	for _, id := range s.linked {
		remote := 0
		if threshold == 0 && (len(s.names) < remoteNames || s.speltExactly(id)) {
			remote = remoteNames
		}
		for postings := rows(s.Postings, s.Terms[id].Postings); len(postings) > 0; remote-- {
			name, companions := postings[0], postings[2:2+postings[1]]
			postings = postings[2+len(companions):]
			if remote > 0 || s.abbreviated || len(companions) == 0 || slices.ContainsFunc(companions, s.hasLink) {
				s.names = append(s.names, name)
			}
		}
	}
	slices.Sort(s.names)
	for _, name := range slices.Compact(s.names) {
		if score := s.score(&s.Names[name], threshold); score > 0 && score >= threshold {
			s.matches = append(s.matches, match{name, score})
		}
	}
}

func (s *search) speltExactly(term int32) bool {
	return bytes.Equal(s.probes[s.links[s.lastLink[term]].probe].spelling, s.spelled(term).spelling)
}

// hits keeps the best name of each of the best entries. Of equal scores, a primary name comes before an alias.
func (s *search) hits(limit int) []Hit {
	rank := func(m match) int32 { return min(1, m.name-s.Entries[s.Names[m.name].Entry].Names.From) }
	slices.SortFunc(s.matches, func(a, b match) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.name, b.name))
	})
	var hits []Hit
	entries := make([]int32, 0, maxHits)
	text := func(at span) string { return string(rows(s.Text, at)) }
	for _, m := range s.matches {
		name := &s.Names[m.name]
		if slices.Contains(entries, name.Entry) {
			continue
		}
		e := &s.Entries[name.Entry]
		entries = append(entries, name.Entry)
		hits = append(hits, Hit{
			List: text(e.List), UID: text(e.UID), Name: text(e.Name), Alias: text(name.Text),
			Score: math.Floor(m.score*1000) / 1000, EntryDigest: text(e.Digest), ListVersion: s.ListVersion,
		})
		if len(hits) == limit {
			break
		}
	}
	return hits
}
