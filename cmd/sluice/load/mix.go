package load

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"sluice/shared/gateway"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/screening"
)

// Accounts that make a transfer fail. All but the first are opened.
const (
	missingAccount = "missing"
	emptyAccount   = "empty"
	cappedAccount  = "capped" // any transfer is over its limit
	spentAccount   = "spent"  // any transfer is over its allowance
)

// kind is a sort of transfer, and how it must end.
type kind struct {
	perMille int
	account  string // empty: any funded one
	simulate string // the gateway simulator's behaviour
	change   func(*payment.Request)
	// waits says that it may rest, scheduled or in review, until it is cancelled or a reviewer rejects it.
	waits bool
	// ends are the statuses that it may end with, and code its reason.
	ends []saga.Status
	code string
}

var (
	settles   = []saga.Status{saga.Settled}
	rejected  = []saga.Status{saga.Rejected}
	cancelled = []saga.Status{saga.Cancelled}

	ordinary = &kind{ends: settles}

	// unusual are 7% of the mix. The shares, and the payees, are invented.
	unusual = []*kind{
		{perMille: 5, account: missingAccount, ends: rejected, code: saga.CodeNotEntitled},
		{perMille: 15, account: emptyAccount, ends: rejected, code: saga.CodeNoFunds},
		{perMille: 5, account: cappedAccount, ends: rejected, code: saga.CodeOverTransfer},
		{perMille: 4, account: spentAccount, ends: rejected, code: saga.CodeOverAllowance},
		{perMille: 8, simulate: "reject", ends: rejected, code: "AC04"},
		{perMille: 3, simulate: "return", ends: []saga.Status{saga.Returned}},
		{perMille: 10, simulate: "pending", ends: settles},
		{perMille: 4, simulate: "busy", ends: settles},
		{perMille: 3, simulate: "timeout-paid", ends: settles},
		{perMille: 5, waits: true, ends: rejected, code: saga.CodeSanctions, change: func(r *payment.Request) { r.Payee.Name = screening.SandboxListedName }},
		{perMille: 5, waits: true, ends: cancelled, change: func(r *payment.Request) {
			r.ExecuteOn = time.Now().AddDate(0, 0, 7).Format(time.DateOnly)
		}},
		// What fraud rules make of a large wire from a phone to a new payee is up to the tenant.
		{perMille: 3, waits: true, ends: []saga.Status{saga.Settled, saga.Rejected}, change: func(r *payment.Request) {
			r.Amount, r.Channel, r.Rail = largestAmount, "mobile", "wire"
			r.Payee.AccountNumber = "9" + r.Reference[len(referencePrefix):]
		}},
	}

	payees = []string{"Example Bicycles GmbH", "Ada Quill", "Northwind Paper Ltd", "Tomas Verhoeven", "Harbour Lane Bakery", "Mirela Okonkwo"}
)

const (
	referencePrefix = "Invoice "
	largestAmount   = 250_000
	usualAmount     = 2000 // at most
	payeesEach      = 20
)

// draw picks the kind of a tenant's nth transfer. Steps of the golden ratio give even a short run every kind.
func draw(n int) *kind {
	ticket := int(float64(n+1)*math.Phi*1000) % 1000
	for _, k := range unusual {
		if ticket -= k.perMille; ticket < 0 {
			return k
		}
	}
	return ordinary
}

func (k *kind) allows(t payment.Transfer) bool {
	return slices.Contains(k.ends, t.Status) && (k.code == "" || t.Reason != nil && t.Reason.Code == k.code)
}

// request makes the nth transfer, the same each time.
func (t *tenant) request(n int) payment.Request {
	random := rand.New(rand.NewPCG(uint64(n), 0)) //nolint:gosec // varies the load
	k, payee := t.transfers[n].kind, random.IntN(payeesEach)
	r := payment.Request{
		Account: t.account(strconv.Itoa(random.IntN(t.funded))), Amount: 1 + random.Int64N(usualAmount),
		Currency: t.Currency, Channel: "api", Rail: "instant",
		Details: payment.Details{
			Payee:     payment.Payee{Name: payees[payee%len(payees)], BankCode: "EXMPDEFF", AccountNumber: strconv.Itoa(10_000_000 + payee)},
			Reference: referencePrefix + strconv.Itoa(n),
		},
	}
	if k.account != "" {
		r.Account = t.account(k.account)
	}
	if k.simulate != "" {
		r.Reference = gateway.SimulatePrefix + k.simulate + " " + r.Reference
	}
	if k.change != nil {
		k.change(&r)
	}
	return r
}
