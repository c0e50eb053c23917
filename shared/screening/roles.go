package screening

import "slices"

// role is what a word does in a listed name, which decides what leaving it out costs.
type role uint8

const (
	roleMinor       role = iota // a particle, title or initial
	roleLegal                   // part of a legal form
	roleWord                    // of an organisation or a craft
	roleGiven                   // the first given name
	roleMiddle                  // any later given name or patronymic
	roleFamily                  // the first family name
	roleLaterFamily             // such as the mother's, in Spanish
)

func (r role) counts() bool { return r > roleLegal }

func countedWords(words []part) (counted wordSet) {
	for _, p := range words {
		if p.Role.counts() {
			counted |= p.words()
		}
	}
	return counted
}

// givenFirst moves the words before a person's comma to the end, and says how many they are.
func (n *splitName) givenFirst() (family int) {
	family = slices.IndexFunc(n.words, func(w word) bool { return w.afterComma })
	if family <= 0 {
		return 0
	}
	cut := n.words[family].from
	n.text = slices.Concat(n.text[cut:], n.text[:cut])
	n.words = slices.Concat(n.words[family:], n.words[:family])
	at := 0
	for i, w := range n.words {
		n.words[i].from, n.words[i].to = at, at+w.to-w.from
		at = n.words[i].to
	}
	return family
}

// organisationRoles lets every word count if the name has nothing but legal forms and particles.
func organisationRoles(words []word) []role {
	roles := make([]role, len(words))
	for i, w := range words {
		switch w.class {
		case legalForm:
			roles[i] = roleLegal
		case particle:
			roles[i] = roleMinor
		default:
			roles[i] = roleWord
		}
	}
	if !slices.Contains(roles, roleWord) {
		return slices.Repeat([]role{roleWord}, len(words))
	}
	return roles
}

// personRoles takes words with the family name last, and its length if the list gave it.
func personRoles(words []word, family int) []role {
	var counted []int
	for i, w := range words {
		if w.class != particle && w.class != title && w.class != initial {
			counted = append(counted, i)
		}
	}
	if len(counted) < 2 { // in "Li Bin" and "Haji Omar" the small word is half the name
		counted = counted[:0]
		for i := range words {
			counted = append(counted, i)
		}
	}
	familyFrom := min(len(words)-family, counted[len(counted)-1])
	roles := make([]role, len(words))
	for n, i := range counted {
		switch {
		case i >= familyFrom && (n == 0 || counted[n-1] < familyFrom):
			roles[i] = roleFamily
		case i >= familyFrom:
			roles[i] = roleLaterFamily
		case n == 0:
			roles[i] = roleGiven
		default:
			roles[i] = roleMiddle
		}
	}
	return roles
}
