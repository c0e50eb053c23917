package screening

// soundRule rewrites letters that romanisations use for one sound. Capitals stand for "sh" and "ch".
type soundRule struct{ letters, sound string }

// soundRules holds the rules by first letter, longest first.
var soundRules = func() (byLetter [256][]soundRule) {
	for _, r := range []soundRule{
		{"abdul", "abdl"}, {"abdel", "abdl"}, {"abdal", "abdl"}, {"abdoul", "abdl"}, {"abdol", "abdl"},
		{"shch", "S"}, {"sch", "S"}, {"sh", "S"}, {"tsch", "C"}, {"tch", "C"}, {"ch", "C"}, {"cz", "C"},
		{"dzh", "j"}, {"dj", "j"}, {"zh", "j"}, {"kh", "h"}, {"gh", "g"}, {"gue", "ge"}, {"gui", "gi"},
		{"ph", "f"}, {"th", "t"}, {"dh", "d"}, {"tz", "ts"}, {"ck", "k"}, {"ce", "se"}, {"ci", "si"}, {"cy", "si"}, {"c", "k"},
		{"q", "k"}, {"x", "ks"}, {"w", "v"}, {"ou", "u"}, {"oo", "u"}, {"eev", "ev"}, {"ee", "i"}, {"eo", "o"}, {"ij", "i"}, {"y", "i"},
	} {
		byLetter[r.letters[0]] = append(byLetter[r.letters[0]], r)
	}
	return byLetter
}()

// appendSound appends a spelling that the usual romanisations of the word share: Yevgeniy and Evgenii are "evgeni".
func appendSound(dst, spelling []byte) []byte {
	if same, ok := sameNames[string(spelling)]; ok {
		spelling = []byte(same)
	}
	start := len(dst)
	for len(spelling) > 0 {
		rule, ok := ruleFor(spelling)
		if !ok {
			dst, spelling = appendPhone(dst, start, spelling[0]), spelling[1:]
			continue
		}
		for i := range len(rule.sound) {
			dst = appendPhone(dst, start, rule.sound[i])
		}
		spelling = spelling[len(rule.letters):]
	}
	if n := len(dst); n-start > 3 && dst[n-1] == 'h' && isVowel(dst[n-2]) { // Abdullah, Abdulla
		dst = dst[:n-1]
	}
	return dst
}

func ruleFor(spelling []byte) (soundRule, bool) {
	for _, r := range soundRules[spelling[0]] {
		if len(spelling) >= len(r.letters) && string(spelling[:len(r.letters)]) == r.letters {
			return r, true
		}
	}
	return soundRule{}, false
}

// appendPhone adds c to the word that begins at start, dropping doubled letters and the glide before an e.
func appendPhone(dst []byte, start int, c byte) []byte {
	if len(dst) > start && dst[len(dst)-1] == 'i' && c == 'e' {
		dst = dst[:len(dst)-1]
	}
	if len(dst) > start && dst[len(dst)-1] == c && !isDigit(c) {
		return dst
	}
	return append(dst, c)
}

func isVowel(c byte) bool { return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// minSkeleton is the fewest consonants that say anything about a word.
const minSkeleton = 3

// eachKey visits the keys of a word. Two words share a key if they sound alike, have the same consonants, or are
// one slip apart in spelling or in sound.
func eachKey(spelling, sound []byte, visit func(key uint64)) {
	visit(hashWithout(sound, -1))
	if len(spelling) > maxWordLength {
		return
	}
	eachDeletion(sound, visit)
	if string(spelling) != string(sound) {
		visit(hashWithout(spelling, -1))
		eachDeletion(spelling, visit)
	}
	skeleton, consonants := uint64(1), 0
	for _, c := range sound {
		if !isVowel(c) {
			skeleton, consonants = mix(skeleton, c), consonants+1
		}
	}
	if consonants >= minSkeleton {
		visit(skeleton)
	}
}

func eachDeletion(text []byte, visit func(key uint64)) {
	if len(text) < 4 { // what is left of a shorter word is shared with too many
		return
	}
	for i := range text {
		if i == 0 || text[i] != text[i-1] {
			visit(hashWithout(text, i))
		}
	}
}

// hashWithout hashes text less its byte at skip. Keys are stored, so the hash must be the same in every process.
func hashWithout(text []byte, skip int) uint64 {
	h := uint64(2)
	for i, c := range text {
		if i != skip {
			h = mix(h, c)
		}
	}
	return h
}

func mix(h uint64, c byte) uint64 { return (h ^ h>>29 ^ uint64(c)<<8) * 0x9e3779b97f4a7c15 }
