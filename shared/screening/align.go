package screening

import (
	"cmp"
	"math/bits"
	"slices"
)

// pair takes some words of the screened name for some words of a listed one.
type pair struct {
	screened, listed wordSet
	cost             float32
	rank             float32 // the lowest is taken first
}

// alignment is a choice of pairs in which no word is used twice. Its fields sum those of the pairs.
type alignment struct {
	pair
	listedAt [maxWords]uint8 // for each screened word that is paired, its listed word
	initials wordSet         // listed words that only an initial may stand for
}

func (a *alignment) take(pairs []pair) {
	slices.SortStableFunc(pairs, func(x, y pair) int { return cmp.Compare(x.rank, y.rank) })
	for _, p := range pairs {
		if p.screened&a.screened != 0 || p.listed&a.listed != 0 {
			continue
		}
		a.screened, a.listed, a.cost = a.screened|p.screened, a.listed|p.listed, a.cost+p.cost
		for rest := p.screened; rest != 0; rest &= rest - 1 {
			a.listedAt[rest.first()] = wordNumber(p.listed.first())
		}
	}
}

func (s wordSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// linkedPairs are the pairs that the keys found.
func (s *search) linkedPairs(parts []part, kind Kind) []pair {
	s.pairs = s.pairs[:0]
	for _, p := range parts {
		for at := s.firstLink(p.Term); at != 0; at = s.links[at].next {
			l := &s.links[at]
			probe := &s.probes[l.probe]
			if l.cost < 0 {
				l.cost = wordCost(probe.spelled, s.spelled(p.Term), probe.known, s.name.vowelless)
			}
			// "LLC" is no misspelling of somebody's name.
			if l.cost == 0 || l.cost < unrelated && (!p.Role.counts() || probe.words&^s.legalWords != 0) {
				found := s.pairOf(probe, p, l.cost)
				found.rank += s.readingOrder(probe.words.first(), kind)
				s.pairs = append(s.pairs, found)
			}
		}
	}
	return s.pairs
}

// readingOrder breaks ties so that a repeated word pairs off in order. A person's name is read from its comma on.
func (s *search) readingOrder(i int, kind Kind) float32 {
	if kind == Person && !s.words[i].afterComma {
		i += maxWords
	}
	return float32(i) / 10_000
}

// pairOf ranks small words late, or the "al" of another word would break up "al Karim" before "alkarim" is tried.
func (s *search) pairOf(probe *probe, p part, cost float32) pair {
	rank := cost
	switch joined := probe.words.count() > 1; {
	case !joined && p.Count == 1:
		if !p.Role.counts() && (p.Role == roleLegal || probe.words&s.counted == 0) {
			cost, rank = min(cost, costMinor), cost+2*costSameSound // it costs no more than leaving it out
		}
	case cost > costSameSound:
		cost, rank = cost+costFuzzyJoin, cost+costFuzzyJoin
	case joined && p.Count > 1:
		cost, rank = cost+costJoin, cost+costFuzzyJoin
	case cost == 0:
		cost, rank = costJoin, -1
	default:
		cost += costJoin
	}
	return pair{probe.words, p.words(), cost, rank}
}

// leftoverPairs compares the unpaired words directly, which finds spellings further apart than keys reach, and
// initials. It looks no further than two words from those already paired.
func (s *search) leftoverPairs(words []part, a *alignment) []pair {
	s.pairs = s.pairs[:0]
	near := (a.screened<<1 | a.screened<<2 | a.screened>>1 | a.screened>>2) &^ a.screened
	for j, p := range words {
		if a.listed.has(j) {
			continue
		}
		listed := s.spelled(p.Term)
		for i, w := range s.words {
			probe, cost := &s.probes[i], unrelated
			switch {
			case !near.has(i):
			case w.class == initial && (p.Role == roleGiven || p.Role == roleMiddle),
				w.class == significant && p.Role == roleMinor && len(listed.spelling) == 1:
				if probe.spelling[0] == listed.spelling[0] {
					cost = costInitial
					a.initials |= p.words()
				}
			case p.Role.counts() && w.class == significant:
				cost = wordCost(probe.spelled, listed, probe.known, s.name.vowelless)
			}
			if cost < unrelated {
				s.pairs = append(s.pairs, pair{probe.words, p.words(), cost, cost})
			}
		}
	}
	return s.pairs
}

// disorder counts the words out of order. Starting anywhere is free: family name first is as usual as last.
func (a *alignment) disorder(counted wordSet) float32 {
	var first, previous uint8
	descents, started := 0, false
	for rest := a.screened; rest != 0; rest &= rest - 1 {
		at := a.listedAt[rest.first()]
		if !counted.has(int(at)) {
			continue
		}
		if !started {
			first, started = at, true
		} else if at < previous {
			descents++
		}
		previous = at
	}
	if first < previous {
		descents++
	}
	return float32(max(0, descents-1))
}
