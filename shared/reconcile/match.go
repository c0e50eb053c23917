package reconcile

import (
	"slices"

	"sluice/shared/iso20022"
)

// key is what a line and a movement must share. A rule leaves out the fields it ignores.
type key struct {
	name      string
	direction iso20022.Direction
	amount    int64
	currency  string
	day       string
}

type rule struct {
	byReference bool // the tenant's reference, where the other rules use ids
	sameAmount  bool
	sameDay     bool
	// onlyIfAlone demands that no other movement or line could be meant.
	onlyIfAlone bool
}

// rules run from the surest to the least sure, each over what is left. So a
// bank charge that quotes a payment's id never takes that payment's place.
// Nothing is matched on amount alone.
var rules = []rule{
	{sameAmount: true},
	{},
	{byReference: true, sameAmount: true, sameDay: true},
	{byReference: true, sameAmount: true},
	{byReference: true, onlyIfAlone: true},
}

func (r rule) key(name string, direction iso20022.Direction, amount int64, currency, day string) key {
	k := key{name: name, direction: direction}
	if r.sameAmount {
		k.amount, k.currency = amount, currency
	}
	if r.sameDay {
		k.day = day
	}
	return k
}

type matcher struct {
	lines []*Line
	books []Movement
	ids   [][]string      // of each movement, as far as the statement quotes them
	known map[string]bool // for each id on the statement: whether a movement has it
	taken []bool
}

func newMatcher(lines []*Line, books []Movement) *matcher {
	m := &matcher{
		lines: lines, books: books, ids: make([][]string, len(books)), known: make(map[string]bool, len(lines)), taken: make([]bool, len(books)),
	}
	for _, line := range lines {
		for _, id := range line.ids {
			m.known[id] = false
		}
	}
	for i, movement := range books {
		for _, id := range keys(idKey, []string{movement.ID, iso20022.UETR(movement.ID), movement.GatewayReference}) {
			if _, quoted := m.known[id]; quoted {
				m.known[id], m.ids[i] = true, append(m.ids[i], id)
			}
		}
	}
	return m
}

func (m *matcher) run() {
	// A pending line that the same file goes on to book must not take the movement.
	for _, booked := range []bool{true, false} {
		for _, r := range rules {
			m.apply(r, m.candidates(r, booked))
		}
	}
	m.cancelReversals()
	for _, line := range m.lines {
		if line.movement == nil && !line.undone && !line.Reversal && m.namesMovement(line) {
			line.Note = "names one of our payments: a charge, a return, or a second booking of it"
		}
	}
}

func (m *matcher) namesMovement(line *Line) bool {
	return slices.ContainsFunc(line.ids, func(id string) bool { return m.known[id] })
}

func (m *matcher) candidates(r rule, booked bool) []*Line {
	var open []*Line
	for _, line := range m.lines {
		if line.movement != nil || line.booked != booked {
			continue
		}
		// A second booking of one transfer must not pass for another with the same reference.
		if r.byReference && (m.namesMovement(line) || slices.ContainsFunc(line.ids, transferID.MatchString)) {
			continue
		}
		open = append(open, line)
	}
	return open
}

func (m *matcher) apply(r rule, lines []*Line) {
	if len(lines) == 0 {
		return
	}
	waiting := m.index(r)
	claims := map[key]int{}
	if r.onlyIfAlone {
		for _, line := range lines {
			for _, k := range r.lineKeys(line) {
				claims[k]++
			}
		}
	}
	for _, line := range lines {
		for _, k := range r.lineKeys(line) {
			if r.onlyIfAlone && (claims[k] > 1 || len(waiting[k]) > 1) {
				continue
			}
			if i, ok := pop(waiting, k, func(i int) bool { return m.taken[i] }); ok {
				m.taken[i], line.movement = true, &m.books[i]
				// The entry's total still checks this amount: see withRemainders.
				if line.unstated && line.Currency == line.movement.Currency {
					line.Amount = line.movement.Amount
				}
				break
			}
		}
	}
}

func (r rule) lineKeys(line *Line) []key {
	names := line.ids
	if r.byReference {
		names = line.references
	}
	all := make([]key, len(names))
	for i, name := range names {
		all[i] = r.key(name, line.Direction, line.Amount, line.Currency, line.Day)
	}
	return all
}

func (m *matcher) index(r rule) map[key][]int {
	waiting := map[key][]int{}
	for i, movement := range m.books {
		if m.taken[i] {
			continue
		}
		names := m.ids[i]
		if r.byReference {
			names = keys(referenceKey, []string{movement.Reference})
		}
		for _, name := range names {
			k := r.key(name, movement.Direction, movement.Amount, movement.Currency, movement.Day)
			waiting[k] = append(waiting[k], i)
		}
	}
	return waiting
}

// pop takes the first item under k that is not used. Dropping the used ones on
// the way keeps matching linear when thousands share a reference.
func pop[T any](waiting map[key][]T, k key, used func(T) bool) (item T, ok bool) {
	queue := waiting[k]
	if len(queue) == 0 {
		return item, false
	}
	for !ok && len(queue) > 0 {
		item, queue = queue[0], queue[1:]
		ok = !used(item)
	}
	waiting[k] = queue
	return item, ok
}

// cancelReversals pairs a booking that the books lack with the reversal that undid it.
func (m *matcher) cancelReversals() {
	var reversals []*Line
	originals := map[key][]*Line{}
	exact := rule{sameAmount: true}
	for _, line := range m.lines {
		switch {
		case line.movement != nil || !line.booked || line.unstated:
		case line.Reversal:
			reversals = append(reversals, line)
		default:
			for _, k := range exact.lineKeys(line) {
				originals[k] = append(originals[k], line)
			}
		}
	}
	opposite := map[iso20022.Direction]iso20022.Direction{iso20022.Debit: iso20022.Credit, iso20022.Credit: iso20022.Debit}
	for _, reversal := range reversals {
		for _, k := range exact.lineKeys(reversal) {
			k.direction = opposite[k.direction]
			if original, ok := pop(originals, k, func(line *Line) bool { return line.undone }); ok {
				original.undone, reversal.undone = true, true
				break
			}
		}
	}
}
