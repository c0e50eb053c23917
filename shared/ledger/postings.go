package ledger

import "sluice/shared/saga"

// Book is one side of a posting. The first three belong to a customer's account. The others are the tenant's,
// and are sums of postings rather than stored items, which would be written by every transfer.
type Book string

// The books.
const (
	Available Book = "available"
	Held      Book = "held"
	Blocked   Book = "blocked"
	Funding   Book = "funding" // where deposits come from and withdrawals go
	PaidOut   Book = "gateway"
)

// Posting moves an amount between two books, so it balances by construction.
type Posting struct {
	From, To Book
	Amount   int64
}

// fundsRoute gives, for each place that a transfer's money can be, the posting that took it there and the place before.
var fundsRoute = [...]struct {
	after    saga.Funds
	from, to Book
}{
	saga.Held:     {saga.Untouched, Available, Held},
	saga.Captured: {saga.Held, Held, PaidOut},
	saga.Released: {saga.Held, Held, Available},
	saga.Frozen:   {saga.Held, Held, Blocked},
	saga.Thawed:   {saga.Frozen, Blocked, Available},
	saga.Refunded: {saga.Captured, PaidOut, Available},
}

// PostingTo is the posting that takes the transfer's money to a place.
func PostingTo(funds saga.Funds, t *saga.Transfer) Posting {
	route := fundsRoute[funds]
	if funds == saga.Refunded {
		return Posting{route.from, route.to, t.ReturnedAmount}
	}
	return Posting{route.from, route.to, t.Amount}
}

// Route lists the places that the money went through after from, up to and including to.
func Route(from, to saga.Funds) []saga.Funds {
	if to == from || to == saga.Untouched {
		return nil
	}
	return append(Route(from, fundsRoute[to].after), to)
}

// Position is an account's money and used allowance.
type Position struct {
	Available int64     `msgpack:"a,omitempty"`
	Held      int64     `msgpack:"h,omitempty"`
	Blocked   int64     `msgpack:"b,omitempty"`
	BookedAt  saga.Time `msgpack:"t,omitempty"` // of the last statement line
	Day       Day       `msgpack:"d,omitempty"` // the day that Usage counts
	Usage     []Usage   `msgpack:"u,omitempty"`
}

// Balance is what a statement shows: holds are still the customer's, blocked funds are not.
func (p *Position) Balance() int64 { return p.Available + p.Held }

func (p *Position) post(posting Posting) {
	p.add(posting.From, -posting.Amount)
	p.add(posting.To, posting.Amount)
}

func (p *Position) add(book Book, amount int64) {
	switch book {
	case Available:
		p.Available += amount
	case Held:
		p.Held += amount
	case Blocked:
		p.Blocked += amount
	}
}

// stamp gives a statement line a time later than the last one's, which orders the statement.
func (p *Position) stamp(now saga.Time) saga.Time {
	p.BookedAt = max(now, p.BookedAt+1)
	return p.BookedAt
}

// Book makes the postings that took the transfer's money from where it was, and adds its statement lines.
// It reports whether the account gained funds or allowance.
func (p *Position) Book(t *saga.Transfer, was saga.Funds, now saga.Time) (credited bool) {
	for _, funds := range Route(was, t.Funds) {
		before := p.Balance()
		p.move(t, funds)
		if change := p.Balance() - before; change != 0 {
			t.Entries = append(t.Entries, saga.Entry{Funds: funds, At: p.stamp(now), Amount: change, Balance: p.Balance()})
		}
		credited = credited || fundsRoute[funds].to == Available
	}
	return credited
}

func (p *Position) move(t *saga.Transfer, funds saga.Funds) {
	switch funds {
	case saga.Held:
		p.use(t, t.Amount)
	case saga.Released:
		p.use(t, -t.Amount)
	}
	if !t.OutsideLedger {
		p.post(PostingTo(funds, t))
	}
}

// AddTransfer counts all that a transfer has done so far. The order of transfers does not matter.
func (p *Position) AddTransfer(t *saga.Transfer) {
	for _, funds := range Route(saga.Untouched, t.Funds) {
		p.move(t, funds)
	}
	for _, entry := range t.Entries {
		p.BookedAt = max(p.BookedAt, entry.At)
	}
}

// Movement is a deposit (positive) or a withdrawal (negative).
type Movement struct {
	ID       string    `msgpack:"i"`
	Tenant   string    `msgpack:"t"`
	Account  string    `msgpack:"a"`
	Amount   int64     `msgpack:"m"`
	Currency string    `msgpack:"c"`
	At       saga.Time `msgpack:"n"`
	Balance  int64     `msgpack:"b"` // afterwards
}

// Kind is "deposit" or "withdrawal".
func (m *Movement) Kind() string {
	if m.Amount < 0 {
		return "withdrawal"
	}
	return "deposit"
}

// Posting is the movement's double entry.
func (m *Movement) Posting() Posting {
	if m.Amount < 0 {
		return Posting{Available, Funding, -m.Amount}
	}
	return Posting{Funding, Available, m.Amount}
}

// AddMovement counts a movement that was made earlier.
func (p *Position) AddMovement(m *Movement) {
	p.post(m.Posting())
	p.BookedAt = max(p.BookedAt, m.At)
}

// Move makes a deposit or withdrawal, or returns a *saga.Refusal.
func (a *Account) Move(m *Movement, maxBalance int64, now saga.Time) error {
	p := &a.Position
	switch {
	case m.Amount > 0 && a.State == Closed:
		return &saga.Refusal{Why: "the account is closed"}
	case m.Amount > maxBalance-p.Balance()-p.Blocked:
		return &saga.Refusal{Why: "the balance would pass the largest amount that JSON carries exactly"}
	case m.Amount < 0 && a.State == Frozen:
		return &saga.Refusal{Why: "the account is frozen"}
	case -m.Amount > p.Available:
		return &saga.Refusal{Why: "insufficient funds"}
	}
	p.post(m.Posting())
	m.Currency, m.At, m.Balance = a.Currency, p.stamp(now), p.Balance()
	return nil
}
