package screening

import "bytes"

// maxWordLength bounds the work of comparing two words. Longer ones match only if they sound the same.
const maxWordLength = 48

// What it costs to take one word for another, in the bits that words are weighed in.
const (
	costSameSound  float32 = 0.5
	costNearLetter float32 = 1.3 // vowels and consonants that romanisations exchange
	costVowel      float32 = 2   // any other vowel changed, added or dropped
	costLetter     float32 = 5
	costShortSlip  float32 = 2   // the same in a short word, where it may well be another word
	costSlip       float32 = 1.1 // one slip of the keyboard that makes a word on no list
	costKnownWord  float32 = 1   // extra when the word is itself a listed word, so probably meant
	costGender     float32 = 7   // Ivanov and Ivanova are two people
	costPerLetter  float32 = 1   // words that differ by more than this for each letter are unrelated
)

const unrelated float32 = 1000

var substitution = func() (costs [128][128]uint8) {
	for _, pair := range []string{"ei", "ou", "ae", "ij", "gj", "gk", "gh", "kh", "hC", "SC", "sS", "jC", "sz", "dt", "bp", "fv", "uv"} {
		costs[pair[0]][pair[1]], costs[pair[1]][pair[0]] = 1, 1
	}
	return costs
}()

// spelled is a word as written and as it sounds.
type spelled struct{ spelling, sound []byte }

// wordCost is the cost of reading the screened word q as the listed word l, or unrelated.
func wordCost(q, l spelled, known, vowelless bool) float32 {
	switch {
	case bytes.Equal(q.spelling, l.spelling):
		return 0
	case bytes.Equal(q.sound, l.sound):
		return costSameSound
	case max(len(q.sound), len(l.sound)) > maxWordLength || isNumber(q.spelling) || isNumber(l.spelling):
		return unrelated
	case feminineOf(q.sound, l.sound) || feminineOf(l.sound, q.sound):
		return costGender
	}
	longest := max(len(q.spelling), len(l.spelling))
	limit := costPerLetter * float32(longest)
	cost := soundDistance(q.sound, l.sound, limit, vowelless)
	if longest >= 4 && oneSlipApart(q.spelling, l.spelling) {
		switch {
		case known:
			return min(cost, costLetter) + costKnownWord
		case len(l.spelling) < 5:
			return min(cost, costShortSlip)
		}
		return min(cost, costSlip)
	}
	if known && !vowelless {
		cost += costKnownWord
	}
	if cost > limit {
		return unrelated
	}
	return cost
}

// feminineOf reports whether f is the feminine form of the Slavic family name m.
func feminineOf(f, m []byte) bool {
	return len(m) > 4 && len(f) == len(m)+1 && f[len(m)] == 'a' && bytes.HasPrefix(f, m) &&
		(m[len(m)-1] == 'v' || bytes.HasSuffix(m, []byte("in")))
}

// oneSlipApart reports whether one letter was added, dropped, changed or swapped with its neighbour.
func oneSlipApart(a, b []byte) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// soundDistance is an edit distance in which the changes of romanisation are cheap. It gives up past limit.
func soundDistance(q, l []byte, limit float32, vowelless bool) float32 {
	var row, gaps [maxWordLength + 1]float32
	for j, c := range l {
		gaps[j] = gapCost(c)
		if vowelless && isVowel(c) {
			gaps[j] = costSameSound
		}
		row[j+1] = row[j] + gaps[j]
	}
	for _, a := range q {
		gap, diagonal := gapCost(a), row[0]
		row[0] += gap
		lowest := row[0]
		for j, b := range l {
			cost := diagonal
			if a != b {
				cost += changeCost(a, b, vowelless)
				if c := row[j+1] + gap; c < cost {
					cost = c
				}
				if c := row[j] + gaps[j]; c < cost {
					cost = c
				}
			}
			diagonal, row[j+1] = row[j+1], cost
			if cost < lowest {
				lowest = cost
			}
		}
		if lowest > limit {
			return unrelated
		}
	}
	return row[len(l)]
}

func gapCost(c byte) float32 {
	if isVowel(c) || c == 'h' {
		return costVowel
	}
	return costLetter
}

func changeCost(a, b byte, vowelless bool) float32 {
	switch {
	case vowelless && (isVowel(a) || a == 'v') && isVowel(b):
		return costSameSound
	case substitution[a&0x7f][b&0x7f] != 0:
		return costNearLetter
	case isVowel(a) && isVowel(b):
		return costVowel
	}
	return costLetter
}
