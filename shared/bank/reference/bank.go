// Package reference is a small bank that implements everything Sluice can call: a gateway in JSON and in
// ISO 20022, a ledger and the four checks, with their callbacks. It keeps its books in memory and starts no
// goroutine, so a simulation can run it.
package reference

import (
	"encoding/json"
	"maps"
	"net/http"
	"sync"
	"time"

	"sluice/shared/bank"
	"sluice/shared/gateway"
	"sluice/shared/port"
)

// Where the bank serves each protocol. A check's path ends in its step.
const (
	GatewayPath = "/gateway"
	ISOPath     = "/iso20022"
	LedgerPath  = "/ledger"
	ChecksPath  = "/checks/"
)

const maxBodyBytes = 1 << 20

// Options configures a bank. With the zero value it sends no callbacks, and its accounts start empty.
type Options struct {
	Clock port.Clock
	// Opening is the balance of an account that the bank has not seen before.
	Opening int64
	// Delay is how long a pending verdict or payment, or a return, takes.
	Delay time.Duration

	// Send delivers a callback, whose URL is only a path, and returns the status. It is retried after an error, 429 or 5xx.
	Send func(*http.Request) (status int, err error)
	// Tenant and Secret address and sign the callbacks.
	Tenant, Secret string

	// Check and Pay replace the scripts in a payment's reference. Each is asked once for a transfer, and must not call the bank.
	Check func(*bank.CheckRequest) CheckScript
	Pay   func(id, reference string) PayScript
}

// Books is the bank's record, to compare with Sluice's.
type Books struct {
	Accounts map[string]Account `json:"accounts"`
	Holds    map[string]Hold    `json:"holds"`    // by transfer
	Payments map[string]Payment `json:"payments"` // by transfer
}

// Account is a customer's money, in minor units.
type Account struct {
	Available int64 `json:"available"`
	Held      int64 `json:"held"`
}

// Hold is the ledger's record of a transfer.
type Hold struct {
	bank.Hold
	Account  string `json:"account"`
	Amount   int64  `json:"amount"`
	Returned int64  `json:"returned,omitempty"`
}

// Payment is the gateway's record of a transfer.
type Payment struct {
	gateway.Status
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Received int    `json:"received"` // times that it was sent; it is paid once
	iso      bool
}

// Bank is an http.Handler.
type Bank struct {
	options Options
	mux     *http.ServeMux

	mu     sync.Mutex
	books  Books
	cases  map[[2]string]*checkCase // by transfer and step
	agenda []task
}

// New makes an empty bank.
func New(options Options) *Bank {
	if options.Clock == nil {
		options.Clock = port.SystemClock{}
	}
	if options.Check == nil {
		options.Check = checkScriptOf
	}
	if options.Pay == nil {
		options.Pay = payScriptOf
	}
	b := &Bank{
		options: options, mux: http.NewServeMux(), cases: map[[2]string]*checkCase{},
		books: Books{map[string]Account{}, map[string]Hold{}, map[string]Payment{}},
	}
	b.mux.HandleFunc("POST "+GatewayPath+"/payments", b.payJSON)
	b.mux.HandleFunc("GET "+GatewayPath+"/payments/{id}", b.findPayment)
	b.mux.HandleFunc("POST "+ISOPath+"/payments", b.payISO)
	b.mux.HandleFunc("GET "+ISOPath+"/payments/{id}", b.findPayment)
	b.mux.HandleFunc("POST "+LedgerPath+"/holds", b.hold)
	b.mux.HandleFunc("GET "+LedgerPath+"/holds/{id}", b.findHold)
	for _, action := range []bank.Action{bank.Capture, bank.Release, bank.Return} {
		b.mux.HandleFunc("POST "+LedgerPath+"/holds/{id}/"+string(action), b.posting(action))
	}
	b.mux.HandleFunc("POST "+ChecksPath+"{step}", b.check)
	b.mux.HandleFunc("GET /books", func(w http.ResponseWriter, _ *http.Request) { reply(w, b.Books()) })
	return b
}

func (b *Bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Body == nil {
		r.Body = http.NoBody
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	b.mux.ServeHTTP(w, r)
}

// Books is a copy of the books as they stand.
func (b *Bank) Books() Books {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Books{maps.Clone(b.books.Accounts), maps.Clone(b.books.Holds), maps.Clone(b.books.Payments)}
}

// Deposit credits an account.
func (b *Bank) Deposit(account string, amount int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.move(account, amount, 0)
}

func (b *Bank) account(id string) Account {
	if account, known := b.books.Accounts[id]; known {
		return account
	}
	return Account{Available: b.options.Opening}
}

func (b *Bank) move(id string, available, held int64) {
	account := b.account(id)
	b.books.Accounts[id] = Account{account.Available + available, account.Held + held}
}

// read decodes a request that valid accepts, or answers 400.
func read(w http.ResponseWriter, r *http.Request, value any, valid func() bool) bool {
	if json.NewDecoder(r.Body).Decode(value) != nil || !valid() {
		http.Error(w, "the request is malformed", http.StatusBadRequest)
		return false
	}
	return true
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the caller has gone
}
