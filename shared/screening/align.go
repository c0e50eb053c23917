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
}

// alignment is a choice of pairs in which no word is used twice. Its fields sum those of the pairs.
type alignment struct {
	pair
	listedAt [maxWords]uint8 // for each screened word that is paired, its listed word
	initials wordSet         // listed words that only an initial may stand for
}

func (a *alignment) take(pairs []pair) {
	slices.SortStableFunc(pairs, func(x, y pair) int { return cmp.Compare(x.cost, y.cost) })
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

// linkedPairs are the pairs that the keys found, in the order of both names.
func (s *search) linkedPairs(parts []part) []pair {
	s.pairs = s.pairs[:0]
	for _, p := range parts {
		from := len(s.pairs)
		for at := s.firstLink(p.Term); at != 0; at = s.links[at].next {
			l := &s.links[at]
			probe := &s.probes[l.probe]
			if l.cost < 0 {
				l.cost = wordCost(probe.spelled, s.spelled(p.Term), probe.known, s.name.vowelless)
			}
			cost := l.cost
			if p.Count > 1 || probe.words.count() > 1 {
				cost += costJoin
				if cost > costJoin+costSameSound {
					cost += costFuzzyJoin
				}
			} else if !p.Role.counts() && probe.words&s.counted == 0 {
				cost = min(cost, costMinor) // "el" for "al" costs no more than leaving it out
			}
			if l.cost < unrelated {
				s.pairs = append(s.pairs, pair{probe.words, p.words(), cost})
			}
		}
		slices.Reverse(s.pairs[from:])
	}
	return s.pairs
}

// leftoverPairs compares the unpaired words directly, which finds spellings further apart than keys reach, and
// initials.
func (s *search) leftoverPairs(words []part, a *alignment) []pair {
	s.pairs = s.pairs[:0]
	for j, p := range words {
		if a.listed.has(j) {
			continue
		}
		listed := s.spelled(p.Term)
		for i, w := range s.words {
			probe, cost := &s.probes[i], unrelated
			switch {
			case a.screened.has(i):
			case w.class == initial && p.Role >= roleGiven || len(listed.spelling) == 1 && w.class == significant:
				if probe.spelling[0] == listed.spelling[0] && p.Role < roleFamily && p.Role != roleWord {
					cost = costInitial
					a.initials |= p.words()
				}
			case p.Role.counts() && w.class == significant:
				cost = wordCost(probe.spelled, listed, probe.known, s.name.vowelless)
			}
			if cost < unrelated {
				s.pairs = append(s.pairs, pair{probe.words, p.words(), cost})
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
