package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/ledger"
	"sluice/shared/lifecycle"
	"sluice/shared/listing"
	"sluice/shared/payment"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

func (s *server) accountRoutes() {
	route(s, spec{id: "open-account", route: "POST /v1/accounts", status: http.StatusCreated, roles: admins,
		summary: "Open an account", routine: true, intake: &intake{}}, s.openAccount)
	route(s, spec{id: "list-accounts", route: "GET /v1/accounts", roles: anyRole, summary: "List accounts, newest first"}, s.listAccounts)
	route(s, spec{id: "get-account", route: "GET /v1/accounts/{id}", roles: anyRole, summary: "Get an account"}, s.getAccount)
	route(s, spec{id: "change-account", route: "PATCH /v1/accounts/{id}", roles: admins,
		summary: "Replace an account's mandates or limits"}, s.changeAccount)
	route(s, spec{id: "freeze-account", route: "POST /v1/accounts/{id}/freeze", roles: admins,
		summary: "Stop new holds and withdrawals"}, s.becoming(ledger.Frozen))
	route(s, spec{id: "unfreeze-account", route: "POST /v1/accounts/{id}/unfreeze", roles: admins,
		summary: "Let a frozen account pay again"}, s.becoming(ledger.Active))
	route(s, spec{id: "close-account", route: "POST /v1/accounts/{id}/close", roles: admins,
		summary: "Close an empty account for good"}, s.becoming(ledger.Closed))
	route(s, spec{id: "get-allowance", route: "GET /v1/accounts/{id}/allowance", roles: anyRole,
		summary: "Get what each limit leaves of today and this month"}, s.allowance)
}

// Limit is one of an account's own limits, which apply on top of its tenant's.
type Limit struct {
	Currency    string `json:"currency,omitempty" maxLength:"3" doc:"The account's, if given."`
	Channel     string `json:"channel,omitempty" enum:"api,mobile,web,branch,file" doc:"Omitted: any."`
	Rail        string `json:"rail,omitempty" enum:"instant,standard,wire" doc:"Omitted: any."`
	PerTransfer *int64 `json:"per_transfer,omitempty" minimum:"0" maximum:"9007199254740991"`
	Daily       *int64 `json:"daily,omitempty" minimum:"0" maximum:"9007199254740991"`
	Monthly     *int64 `json:"monthly,omitempty" minimum:"0" maximum:"9007199254740991"`
}

// AccountRules is what can be changed. A field that is left out stays as it is; an empty list clears it.
type AccountRules struct {
	Mandates []ledger.Mandate `json:"mandates,omitempty" maxItems:"200" doc:"If there are any, a transfer's initiator needs one."`
	Limits   []Limit          `json:"limits,omitempty" maxItems:"50"`
}

// NewAccount is the request to open an account.
type NewAccount struct {
	ID        string `json:"id" minLength:"1" maxLength:"64" doc:"Yours. It is stored in the clear, so keep personal data out of it."`
	Name      string `json:"name" minLength:"1" maxLength:"140" doc:"The holder, who is screened as the payer."`
	Currency  string `json:"currency" minLength:"3" maxLength:"3"`
	IBAN      string `json:"iban,omitempty" maxLength:"64"`
	BirthDate string `json:"birth_date,omitempty" format:"date"`
	Country   string `json:"country,omitempty" maxLength:"2"`
	AccountRules
}

// Account is an account as a tenant sees it.
type Account struct {
	NewAccount
	Status    ledger.State `json:"status" enum:"active,frozen,closed"`
	Available int64        `json:"available" required:"false"`
	Held      int64        `json:"held" required:"false"`
	Blocked   int64        `json:"blocked" required:"false" doc:"Frozen in review, and no part of the balance."`
	CreatedAt time.Time    `json:"created_at"`
	Erased    bool         `json:"erased,omitempty"`

	OutsideLedger bool `json:"outside_ledger,omitempty" doc:"The tenant's own ledger keeps the money. Available, held and blocked are left out, unless some remains from before it was connected."`
}

// HasBalances is false where only the tenant's own ledger knows them.
func (a Account) HasBalances() bool { return !a.OutsideLedger || a.Available+a.Held+a.Blocked != 0 }

// MarshalJSON leaves out balances that Sluice does not know, since zeros would mislead.
func (a Account) MarshalJSON() ([]byte, error) {
	type fields Account
	if a.HasBalances() {
		return json.Marshal(fields(a))
	}
	return json.Marshal(struct {
		fields
		Available *int64 `json:"available,omitempty"`
		Held      *int64 `json:"held,omitempty"`
		Blocked   *int64 `json:"blocked,omitempty"`
	}{fields: fields(a)})
}

func (s *server) accountView(ctx context.Context, a *ledger.Account) (Account, error) {
	settings, err := s.Tenants.Get(ctx, a.Tenant)
	if err != nil {
		return Account{}, err
	}
	holder, err := s.Holder(ctx, a)
	mandates, mandatesErr := s.Mandates(ctx, a)
	view := Account{
		NewAccount: NewAccount{a.ID, holder.Name, a.Currency, holder.IBAN, holder.BirthDate, holder.Country, AccountRules{Mandates: mandates}},
		Status:     a.State, Available: a.Position.Available, Held: a.Position.Held, Blocked: a.Position.Blocked,
		CreatedAt: a.CreatedAt.UTC(), Erased: errors.Is(err, vault.ErrErased), OutsideLedger: settings.Ledger != nil,
	}
	for _, limit := range a.Limits {
		view.Limits = append(view.Limits, Limit(limit))
	}
	if view.Erased {
		return view, nil
	}
	return view, errors.Join(err, mandatesErr)
}

func (s *server) showAccount(ctx context.Context, a *ledger.Account, err error) (*reply[Account], error) {
	if err != nil {
		return nil, err
	}
	view, err := s.accountView(ctx, a)
	return &reply[Account]{view}, err
}

func setLimits(a *ledger.Account, limits []Limit) error {
	a.Limits = nil
	for i, limit := range limits {
		field := fmt.Sprintf("limits[%d].currency", i)
		if limit.Currency != "" && (payment.NormalizeCurrency(field, &limit.Currency) != nil || limit.Currency != a.Currency) {
			return &payment.FieldError{Field: field, Problem: "must be the account's, " + a.Currency}
		}
		limit.Currency = a.Currency
		a.Limits = append(a.Limits, tenant.Limit(limit))
	}
	return nil
}

func (s *server) openAccount(ctx context.Context, c *caller, in *struct{ Body NewAccount }) (*reply[Account], error) {
	b := &in.Body
	err := cmp.Or(payment.CheckAccountID("id", b.ID), payment.NormalizeName("name", &b.Name),
		payment.NormalizeCurrency("currency", &b.Currency), payment.NormalizeIBAN("iban", &b.IBAN), payment.NormalizeCountry("country", &b.Country))
	account := &ledger.Account{ID: b.ID, Tenant: c.tenant(), Currency: b.Currency}
	if err = cmp.Or(err, setLimits(account, b.Limits)); err != nil {
		return nil, err
	}
	err = s.OpenAccount(ctx, account, ledger.Holder{Name: b.Name, IBAN: b.IBAN, BirthDate: b.BirthDate, Country: b.Country}, b.Mandates)
	if errors.Is(err, store.ErrExists) {
		err = huma.Error409Conflict("an account with this id exists already")
	}
	return s.showAccount(ctx, account, err)
}

func (s *server) account(ctx context.Context, c *caller, in *ByID) (*ledger.Account, error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	return s.Account(ctx, c.tenant(), id)
}

func (s *server) getAccount(ctx context.Context, c *caller, in *ByID) (*reply[Account], error) {
	account, err := s.account(ctx, c, in)
	return s.showAccount(ctx, account, err)
}

func (s *server) listAccounts(ctx context.Context, c *caller, in *Paging) (*reply[List[Account]], error) {
	window, err := in.window(c, "accounts")
	if err != nil {
		return nil, err
	}
	page, err := listing.Accounts(ctx, s.Store, c.tenant(), window)
	if err != nil {
		return nil, err
	}
	return paged(c, "accounts", page, func(a *ledger.Account) (Account, error) { return s.accountView(ctx, a) })
}

func (s *server) changing(ctx context.Context, c *caller, in *ByID, change func(*ledger.Account) error) (*reply[Account], error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	account, err := s.ChangeAccount(ctx, c.tenant(), id, change)
	return s.showAccount(ctx, account, err)
}

var errClosed = &saga.Refusal{Why: "the account is closed"}

func (s *server) changeAccount(ctx context.Context, c *caller, in *struct {
	ByID
	Body AccountRules
}) (*reply[Account], error) {
	return s.changing(ctx, c, &in.ByID, func(a *ledger.Account) (err error) {
		if a.State == ledger.Closed {
			return errClosed
		}
		if in.Body.Limits != nil {
			err = setLimits(a, in.Body.Limits)
		}
		if err == nil && in.Body.Mandates != nil {
			err = s.SetMandates(ctx, a, in.Body.Mandates)
		}
		return err
	})
}

func (s *server) becoming(state ledger.State) func(context.Context, *caller, *ByID) (*reply[Account], error) {
	return func(ctx context.Context, c *caller, in *ByID) (*reply[Account], error) {
		return s.changing(ctx, c, in, func(a *ledger.Account) error {
			if state == ledger.Closed {
				return lifecycle.Close(a)
			} else if a.State == ledger.Closed {
				return errClosed
			}
			a.State = state
			return nil
		})
	}
}

// Allowance is a limit and what is left of it.
type Allowance struct {
	Limit
	DailyRemaining   *int64 `json:"daily_remaining,omitempty"`
	MonthlyRemaining *int64 `json:"monthly_remaining,omitempty"`
}

func (s *server) allowance(ctx context.Context, c *caller, in *ByID) (*reply[List[Allowance]], error) {
	account, err := s.account(ctx, c, in)
	if err != nil {
		return nil, err
	}
	remaining := func(limit *int64, used int64) *int64 {
		if limit == nil {
			return nil
		}
		return new(max(0, *limit-used))
	}
	var allowances []Allowance
	for limit := range ledger.LimitsIn(account.Currency, c.settings, account) {
		day, month := account.Position.Used(limit, ledger.DayOf(s.Clock.Now(), c.settings))
		allowances = append(allowances, Allowance{Limit(limit), remaining(limit.Daily, day), remaining(limit.Monthly, month)})
	}
	return whole(allowances), nil
}
