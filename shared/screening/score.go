package screening

import (
	"bytes"
	"math/bits"
)

// A match has evidence, the rarity of the words that agree, and a cost, for everything that differs. Both are in
// bits. The more evidence, the more cost is allowed, and a match that uses up its allowance scores DefaultThreshold.
const (
	baseAllowance    float32 = 1.25 // for the commonest names: a dropped middle name or another romanisation
	commonEvidence   float32 = 14   // two common words
	allowancePerBit  float32 = 0.4
	maxAllowance     float32 = 12
	costMinor        float32 = 0.1 // a particle, title, initial or legal form on one side only
	costJoin         float32 = 0.2 // words written as one
	costFuzzyJoin    float32 = 2   // the same, and misspelt
	costInitial      float32 = 0.3 // an initial for a given name
	costDisorder     float32 = 1   // each word out of order
	costMiddle       float32 = 0.7 // once, however many middle names are dropped
	costLaterFamily  float32 = 3.2 // this and the next three: a listed word left out
	costGiven        float32 = 4.5
	costFamily       float32 = 4
	costOmittedWord  float32 = 3 // plus costPerWeight
	costPerWeight    float32 = 0.5
	costExtraName    float32 = 4.5 // a word that the listed person lacks
	costExtraMiddle  float32 = 2   // the same, when it is one middle name known from the lists, and all else agrees
	costOtherAlias   float32 = 1   // an extra word that another name of the same entry has
	costContradicted float32 = 5   // each side has a word that the other lacks
	costSurrounded   float32 = 2.5 // all the words around a listed name that appears whole
	costFramed       float32 = 2   // the same, when those words are plainly no part of it
	costWrongKind    float32 = 3   // a legal form on the name of a person or a craft
	costFiller       float32 = 0.3
	costUnconfirmed  float32 = 0.1 // a birth date or country that the entry does not bear out: it only ranks namesakes

	evidenceBirthDate float32 = 10
	evidenceBirthYear float32 = 4
	evidenceCountry   float32 = 2
	evidenceBrand     float32 = 9 // a brand that is all of a listed name, inside a longer business name
)

const (
	// rareWeight is the weight of a word that about seven entries in 14,000 have.
	rareWeight = 11
	// otherBirthShare is what is left of the allowance when the birth years differ. The payer supplies the date, so
	// it never clears an exact name.
	otherBirthShare = 0.4
	// nearMiss is the highest score of a match that may not alert.
	nearMiss = DefaultThreshold - 0.01
)

func allowance(evidence float32) float32 {
	return min(maxAllowance, baseAllowance+allowancePerBit*max(0, evidence-commonEvidence))
}

func omissionCost(r role, weight float32) float32 {
	switch r {
	case roleWord:
		return costOmittedWord + costPerWeight*weight
	case roleGiven:
		return costGiven
	case roleFamily:
		return costFamily
	case roleLaterFamily:
		return costLaterFamily
	default:
		return costMinor
	}
}

// score compares the screened name with one listed name. It may give 0 for any score under the threshold.
func (s *search) score(name *nameRow, threshold float64) float64 {
	parts := rows(s.Parts, name.Parts)
	words := parts[:name.Words]
	counted := countedWords(words)
	var a alignment
	a.take(s.linkedPairs(parts, name.Kind))
	found := a.listed & counted
	enough := found == counted || found.count() >= 2 || s.abbreviated && name.Kind == Person
	switch {
	case found == 0, !enough && threshold > nearMiss:
		return 0
	case enough:
		a.take(s.leftoverPairs(words, &a))
	}
	evidence, omitted := s.weigh(name, &a, counted)
	cost := a.cost + omitted + s.extraCost(name, &a, counted) + costDisorder*a.disorder(counted)

	facts := s.compareFacts(&s.Entries[name.Entry])
	allowed := allowance(evidence + facts.evidence)
	if facts.otherBirth {
		allowed *= otherBirthShare
	}
	if cost <= allowed { // an unconfirmed fact may lower an alert's rank, but never ends it
		cost = min(cost+facts.cost, allowed)
	} else {
		cost += facts.cost
	}
	score := 1 / (1 + float64(cost/allowed)*(1-DefaultThreshold)/DefaultThreshold)
	if !enough || name.Weak && !facts.sameBirth {
		return score * nearMiss
	}
	return score
}

// weigh sums the evidence of the listed words that were found, and the cost of those that were not.
func (s *search) weigh(name *nameRow, a *alignment, counted wordSet) (evidence, cost float32) {
	var middle, initialOnly float32
	for i, p := range rows(s.Parts, name.Parts)[:name.Words] {
		t := &s.Terms[p.Term]
		switch {
		case !a.listed.has(i):
			cost += omissionCost(p.Role, t.Weight)
			if p.Role == roleMiddle {
				middle = costMiddle
			}
		case a.initials.has(i):
			if p.Role == roleGiven {
				initialOnly = costGiven
			}
		case p.Role.counts():
			evidence += t.Weight
			if counted.count() == 1 && name.Kind == Organisation && t.Brand && a.cost <= costSameSound &&
				s.businessWords&^a.screened != 0 {
				evidence += evidenceBrand
			}
		}
	}
	if evidence >= rareWeight { // an initial will do beside a rare family name
		initialOnly = 0
	}
	return evidence, cost + middle + initialOnly
}

// extraCost prices the screened words that the listed name lacks.
func (s *search) extraCost(name *nameRow, a *alignment, counted wordSet) float32 {
	var cost float32
	var strangers wordSet
	around := costSurrounded
	elsewhere := s.inOtherNames(name, s.counted&^a.screened)
	for i, w := range s.words {
		switch {
		case a.screened.has(i):
		case w.class == legalForm && name.Kind != Organisation:
			cost += costWrongKind
		case w.class == initial && name.Kind != Person:
			cost += costOmittedWord
		case w.class == filler:
			cost, around = cost+costFiller, costFramed
		case w.class != significant:
			cost += costMinor
		case elsewhere.has(i):
			cost += costOtherAlias
		case name.Kind == Person:
			cost, strangers = cost+costExtraName, strangers|wordRun(i, 1)
		default:
			cost, strangers = cost+omissionCost(roleWord, s.probes[i].weight), strangers|wordRun(i, 1)
		}
	}
	if name.Kind == Person && s.businessWords&^a.screened != 0 {
		around = costFramed
	}
	first := a.screened.first()
	inside := wordRun(first, bits.Len64(uint64(a.screened))-first)
	switch whole := counted&^a.listed == 0; {
	case whole && strangers&inside == 0:
		return min(cost, around)
	case whole && name.Kind == Person && strangers.count() == 1 && s.probes[strangers.first()].personal:
		return cost - costExtraName + costExtraMiddle
	case !whole && strangers != 0 && !s.onlyMiddleOmitted(name, a, strangers&inside, around):
		return cost + costContradicted
	case !whole && strangers != 0:
		return min(cost, around)
	}
	return cost
}

// onlyMiddleOmitted recognises "Payment to Viktor Blokhadin, Oslo" for a Viktor who is listed with a patronymic.
func (s *search) onlyMiddleOmitted(name *nameRow, a *alignment, inside wordSet, around float32) bool {
	for i, p := range rows(s.Parts, name.Parts)[:name.Words] {
		if !a.listed.has(i) && p.Role.counts() && p.Role != roleMiddle {
			return false
		}
	}
	return inside == 0 && around == costFramed
}

// inOtherNames says which of some screened words appear in any name of the same entry.
func (s *search) inOtherNames(name *nameRow, words wordSet) (found wordSet) {
	if words == 0 || name.Kind != Person {
		return 0
	}
	for _, other := range rows(s.Names, s.Entries[name.Entry].Names) {
		for _, p := range rows(s.Parts, other.Parts)[:other.Words] {
			for at := s.firstLink(p.Term); at != 0; at = s.links[at].next {
				if probe := &s.probes[s.links[at].probe]; bytes.Equal(probe.sound, s.spelled(p.Term).sound) {
					found |= probe.words
				}
			}
		}
	}
	return found & words
}
