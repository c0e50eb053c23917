// Package ledger is the double-entry book: accounts, the postings that transfers and movements make,
// and the allowance that limits leave. It is pure.
package ledger

import (
	"slices"

	"sluice/shared/saga"
	"sluice/shared/tenant"
)

// State says what an account may do.
type State string

// The states.
const (
	Active State = "active"
	Frozen State = "frozen" // takes deposits, pays nothing
	Closed State = "closed"
)

// Account is the stored account. Its settings reach the log as facts; its Position does not need to,
// because it is the sum of its transfers and movements.
type Account struct {
	ID        string         `msgpack:"i"`
	Tenant    string         `msgpack:"t"`
	Currency  string         `msgpack:"c"`
	State     State          `msgpack:"s"`
	Holder    []byte         `msgpack:"h"`           // sealed Holder
	Mandates  []byte         `msgpack:"m,omitempty"` // sealed []Mandate; empty: anyone may pay
	Limits    []tenant.Limit `msgpack:"l,omitempty"` // on top of the tenant's
	CreatedAt saga.Time      `msgpack:"n"`
	Position  Position       `msgpack:"p"`
	// Unlogged names credits whose facts may not have reached the log. The next writer logs them first,
	// so that a rebuild never finds money spent that it cannot find arriving.
	Unlogged []string `msgpack:"u,omitempty"`
}

// Holder is the account's personal data.
type Holder struct {
	Name      string `msgpack:"n"`
	IBAN      string `msgpack:"i,omitempty"`
	BirthDate string `msgpack:"b,omitempty"`
	Country   string `msgpack:"c,omitempty"`
}

// Mandate lets an initiator pay from an account.
type Mandate struct {
	Initiator string   `json:"initiator" msgpack:"i" minLength:"1" maxLength:"128"`
	Channels  []string `json:"channels,omitempty" msgpack:"c,omitempty" maxItems:"5" enum:"api,mobile,web,branch,file" doc:"Omitted: any."`
	Rails     []string `json:"rails,omitempty" msgpack:"r,omitempty" maxItems:"3" enum:"instant,standard,wire" doc:"Omitted: any."`
	MaxAmount *int64   `json:"max_amount,omitempty" msgpack:"m,omitempty" minimum:"0" maximum:"9007199254740991" doc:"Per transfer, in minor units. Omitted: any."`
}

// Covers reports whether the mandate lets the initiator make the transfer.
func (m Mandate) Covers(initiator string, t *saga.Transfer) bool {
	return m.Initiator == initiator &&
		(len(m.Channels) == 0 || slices.Contains(m.Channels, t.Channel)) &&
		(len(m.Rails) == 0 || slices.Contains(m.Rails, t.Rail)) &&
		(m.MaxAmount == nil || t.Amount <= *m.MaxAmount)
}

// NoAccount is why a transfer from an account that does not exist is refused.
var NoAccount = saga.Reason{Code: saga.CodeNotEntitled, Detail: "there is no such account"}

// Refuses says why the account cannot pay the transfer at all, or returns the zero Reason. The account may be nil.
func (a *Account) Refuses(t *saga.Transfer) saga.Reason {
	switch {
	case a == nil:
		return NoAccount
	case a.State != Active:
		return saga.Reason{Code: saga.CodeNotEntitled, Detail: "the account is " + string(a.State)}
	case a.Currency != t.Currency:
		return saga.Reason{Code: saga.CodeNotEntitled, Detail: "the account is in " + a.Currency}
	}
	return saga.Reason{}
}

// Admit decides a hold on the given day. It returns the day whose allowance to take, or a reason to refuse.
// Only a transfer that every check let through gets here, so a doomed one never takes its neighbour's funds.
func (a *Account) Admit(t *saga.Transfer, settings *tenant.Settings, today Day) (Day, saga.Reason) {
	if reason := a.Refuses(t); !reason.IsZero() {
		return 0, reason
	}
	// Clocks differ a little between machines, and a period must never reopen.
	today = max(today, a.Position.Day)
	for limit := range LimitsOn(t, settings, a) {
		day, month := a.Position.Used(limit, today)
		if limit.Daily != nil && t.Amount > *limit.Daily-day {
			return 0, saga.Reason{Code: saga.CodeOverAllowance, Detail: "over the daily limit"}
		}
		if limit.Monthly != nil && t.Amount > *limit.Monthly-month {
			return 0, saga.Reason{Code: saga.CodeOverAllowance, Detail: "over the monthly limit"}
		}
	}
	if !t.OutsideLedger && t.Amount > a.Position.Available {
		return 0, saga.Reason{Code: saga.CodeNoFunds, Detail: "insufficient funds"}
	}
	return today, saga.Reason{}
}
