package screening

import (
	"bytes"
	"math/bits"
	"strings"
)

// A match has evidence, the rarity of the words that agree, and a cost, for everything that differs. Both are in
// bits. The more evidence, the more cost is allowed, and a match that uses up its allowance scores DefaultThreshold.
var (
	baseAllowance    float32 = 1.3 // for the commonest names: a dropped middle name or another romanisation
	commonEvidence   float32 = 13  // two common words
	allowancePerBit  float32 = 0.4
	maxAllowance     float32 = 12
	costMinor        float32 = 0.1 // a particle, title, initial or legal form on one side only
	costJoin         float32 = 0.2
	costFuzzyJoin    float32 = 2
	costInitial      float32 = 0.6
	costDisorder     float32 = 1
	costMiddle       float32 = 0.8 // once, however many middle names are dropped
	costLaterFamily  float32 = 5
	costGiven        float32 = 7
	costFamily       float32 = 8
	costOmittedWord  float32 = 3 // plus costPerWeight
	costPerWeight    float32 = 0.5
	costExtraName    float32 = 4.5
	costOtherAlias   float32 = 1   // an extra word that another name of the same entry has
	costContradicted float32 = 5   // each side has a word that the other lacks
	costSurrounded   float32 = 3.5 // all the words around a listed name that appears whole
	costWrongKind    float32 = 3   // a legal form on the name of a person or a craft
	costFiller       float32 = 0.3
	costUnconfirmed  float32 = 0.1 // a birth date or country that the entry does not bear out: it only ranks namesakes

	evidenceBirthDate float32 = 10
	evidenceBirthYear float32 = 4
	evidenceCountry   float32 = 2
	evidenceCoined    float32 = 8 // a long, rare word that is all of an organisation's name and is nobody's name
)

const (
	coinedLength = 7
	coinedWeight = 9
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

// score compares the screened name with one listed name.
func (s *search) score(name *nameRow) float64 {
	parts := rows(s.Parts, name.Parts)
	words := parts[:name.Words]
	var counted wordSet
	for _, p := range words {
		if p.Role.counts() {
			counted |= p.words()
		}
	}
	var a alignment
	a.take(s.linkedPairs(parts))
	if a.listed&counted == 0 {
		return 0
	}
	enough := enoughWords(a.listed&counted, counted)
	if enough {
		a.take(s.leftoverPairs(words, &a))
	}
	evidence, omitted := s.weigh(name, &a, counted)
	cost := a.cost + omitted + s.extraCost(name, &a, counted) + costDisorder*a.disorder(counted)

	facts := s.compareFacts(&s.Entries[name.Entry])
	allowed := allowance(evidence + facts.evidence)
	if facts.otherBirth {
		allowed *= otherBirthShare
	}
	score := 1 / (1 + float64((cost+facts.cost)/allowed)*(1-DefaultThreshold)/DefaultThreshold)
	if !enough || name.Weak && !facts.sameBirth {
		return score * nearMiss
	}
	return score
}

// weigh sums the evidence of the listed words that were found, and the cost of those that were not.
func (s *search) weigh(name *nameRow, a *alignment, counted wordSet) (evidence, cost float32) {
	var middle float32
	for i, p := range rows(s.Parts, name.Parts)[:name.Words] {
		t := &s.Terms[p.Term]
		switch {
		case !a.listed.has(i):
			cost += omissionCost(p.Role, t.Weight)
			if p.Role == roleMiddle {
				middle = costMiddle
			}
		case a.initials.has(i) && p.Role == roleGiven:
			cost += costGiven / 2
		case p.Role.counts() && !a.initials.has(i):
			evidence += t.Weight
			if counted.count() == 1 && name.Kind == Organisation && !t.Personal && t.Weight >= coinedWeight &&
				t.Spelling.To-t.Spelling.From >= coinedLength {
				evidence += evidenceCoined
			}
		}
	}
	return evidence, cost + middle
}

// extraCost prices the screened words that the listed name lacks.
func (s *search) extraCost(name *nameRow, a *alignment, counted wordSet) float32 {
	var minor, extra float32
	var strangers wordSet
	elsewhere := s.inOtherNames(name, s.counted&^a.screened)
	for i, w := range s.words {
		switch {
		case a.screened.has(i):
		case w.class == legalForm && name.Kind != Organisation:
			extra += costWrongKind
		case w.class == filler:
			extra += costFiller
		case w.class != significant:
			minor += costMinor
		case elsewhere.has(i):
			extra += costOtherAlias
		case name.Kind == Person:
			extra, strangers = extra+costExtraName, strangers|wordRun(i, 1)
		default:
			extra, strangers = extra+omissionCost(roleWord, s.probes[i].weight), strangers|wordRun(i, 1)
		}
	}
	if counted&^a.listed != 0 {
		if strangers != 0 {
			extra += costContradicted
		}
		return minor + extra
	}
	first := a.screened.first()
	if inside := wordRun(first, bits.Len64(uint64(a.screened))-first); strangers&inside == 0 {
		return min(minor+extra, costSurrounded)
	}
	return minor + extra
}

// inOtherNames says which of some screened words appear in any strong name of the same entry.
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

// facts is what the party's birth date and country add to a match.
type facts struct {
	evidence, cost        float32
	sameBirth, otherBirth bool
}

// compareFacts never holds a country against a match: listed parties bank anywhere.
func (s *search) compareFacts(e *entryRow) (f facts) {
	if s.party.Country != "" {
		f.cost = costUnconfirmed
		for country := range bytes.FieldsSeq(rows(s.Text, e.Countries)) {
			if strings.EqualFold(string(country), s.party.Country) {
				f.evidence, f.cost = evidenceCountry, 0
			}
		}
	}
	born := s.party.BirthDate
	year, ok := birthYear(born)
	if !ok {
		return f
	}
	var best float32
	dated, near := false, false
	for listed := range bytes.FieldsSeq(rows(s.Text, e.BirthDates)) {
		listedYear, ok := birthYear(listed)
		dated, near = dated || ok, near || ok && max(year-listedYear, listedYear-year) <= 1
		switch yearOnly := min(len(born), len(listed)) == len("YYYY"); {
		case !yearOnly && born == string(listed):
			best = evidenceBirthDate
		case yearOnly && year == listedYear:
			best = max(best, evidenceBirthYear)
		}
	}
	f.evidence, f.sameBirth, f.otherBirth = f.evidence+best, best > 0, dated && !near
	if !f.sameBirth {
		f.cost += costUnconfirmed
	}
	return f
}

// birthYear reads the year of YYYY or YYYY-MM-DD. Anything else counts as no date.
func birthYear[T string | []byte](date T) (year int, ok bool) {
	if len(date) != len("YYYY") && (len(date) != len("YYYY-MM-DD") || date[4] != '-') {
		return 0, false
	}
	for i := range len("YYYY") {
		if !isDigit(date[i]) {
			return 0, false
		}
		year = year*10 + int(date[i]-'0')
	}
	return year, true
}
