// Package screening matches names against sanctions lists.
//
// Build turns list entries into an Index, Bytes and Open move it between processes, and Screen answers for one
// party. The readers of the published lists are in the lists package, so that a screening function need not link them.
package screening

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Kind says what sort of party an entry lists.
type Kind uint8

// The kinds of entry.
const (
	Organisation Kind = iota
	Person
	Craft // a vessel or an aircraft
)

// Entry is one listed party. A person's name is best written "Family, Given"; without a comma, the last word is
// taken for the family name.
type Entry struct {
	List, UID   string
	Kind        Kind
	Name        string
	Aliases     []string
	WeakAliases []string // alert only together with the birth date
	BirthDates  []string // YYYY-MM-DD or YYYY
	Countries   []string // ISO 3166 alpha-2: nationality, citizenship and addresses
	Programs    []string // the sanctions regimes that list the party
}

// Party is who is being screened.
type Party struct {
	Name      string `json:"name"`
	BirthDate string `json:"birth_date,omitempty"` // YYYY-MM-DD or YYYY
	Country   string `json:"country,omitempty"`    // ISO 3166 alpha-2
}

// Hit is a match and the evidence for it.
type Hit struct {
	List        string  `json:"list"`
	UID         string  `json:"uid"`
	Name        string  `json:"name"`         // the entry's primary name
	Alias       string  `json:"alias"`        // the name that matched
	Score       float64 `json:"score"`        // 0 to 1
	EntryDigest string  `json:"entry_digest"` // changes when the entry's content does, and only then
	ListVersion string  `json:"list_version"`
}

// canonical sorts the entry's sets, so that the order in which a publisher wrote them does not count as a change.
func (e Entry) canonical() Entry {
	for _, set := range []*[]string{&e.Aliases, &e.WeakAliases, &e.BirthDates, &e.Countries, &e.Programs} {
		values := slices.DeleteFunc(slices.Clone(*set), func(v string) bool { return strings.TrimSpace(v) == "" || v == e.Name })
		slices.Sort(values)
		*set = slices.Compact(values)
	}
	return e
}

// digest names the content of a canonical entry.
func (e Entry) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %q %q %q %q %q %q",
		e.List, e.UID, e.Kind, e.Name, e.Aliases, e.WeakAliases, e.BirthDates, e.Countries, e.Programs))
	return hex.EncodeToString(sum[:12])
}
