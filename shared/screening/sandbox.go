package screening

import "sync"

// SandboxListedName is a name that always hits in the Sandbox index.
const SandboxListedName = "Viktor Blokhadin"

// Sandbox is a small list of invented parties, for tenants that screen no real payments.
func Sandbox() *Index { return sandbox() }

var sandbox = sync.OnceValue(func() *Index {
	const list = "SANDBOX"
	return Build([]Entry{
		{
			List: list, UID: "1", Kind: Person, Name: "BLOKHADIN, Viktor", Aliases: []string{"BLOKHADIN, Viktor Embargovich"},
			WeakAliases: []string{"The Locksmith"}, BirthDates: []string{"1961-04-01"}, Countries: []string{"AQ"},
		},
		{List: list, UID: "2", Kind: Person, Name: "VEDADA CONGELOSA, Marisol Ines", BirthDates: []string{"1974"}},
		{List: list, UID: "3", Kind: Organisation, Name: "EMBARGIA TRADING LLC", Aliases: []string{"EMBARGIA EXPORT"}},
		{List: list, UID: "4", Kind: Craft, Name: "FORBIDDEN PETREL"},
	})
})
