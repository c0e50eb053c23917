package saga

import (
	"slices"
	"strings"
)

// PersonSeparator joins the names of all the people who have seen one key.
const PersonSeparator = "+"

// samePerson reports whether one person could be behind both acts.
func samePerson(a, b string) bool {
	names := strings.Split(a, PersonSeparator)
	return slices.ContainsFunc(strings.Split(b, PersonSeparator), func(name string) bool { return slices.Contains(names, name) })
}
