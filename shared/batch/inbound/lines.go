package inbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice/shared/batch"
	"sluice/shared/ledger"
	"sluice/shared/payfile"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/vault"
)

// These bound the different paying accounts that a file may name, each of which costs a few reads in turn.
const (
	maxPayers = 10_000
	// maxRequestPayers can be read in half of an API call's time on AWS.
	maxRequestPayers = 500
)

// ErrNeedsUpload means that a file would take too long to check within its request.
var ErrNeedsUpload = fmt.Errorf("the file names more than %d paying accounts", maxRequestPayers)

// payer is how a file names a paying account.
type payer struct{ iban, id string }

// checker turns a file's payments into lines, and finds the faults that only the books can show.
type checker struct {
	*Intake
	now          time.Time
	today        string
	fallback     *ledger.Account
	usedFallback bool
	hurried      bool // by an API call's time limit
	known        map[payer][]*ledger.Account
}

func newChecker(ctx context.Context, in *Intake) (*checker, error) {
	now := in.Clock.Now()
	c := &checker{Intake: in, now: now, today: now.In(in.Settings.Zone()).Format(time.DateOnly), known: map[payer][]*ledger.Account{}}
	if id := in.Options.Account; id != "" {
		found, err := c.find(ctx, payer{id: id})
		if err != nil {
			return nil, err
		} else if len(found) == 0 {
			detail := fmt.Sprintf("there is no account %.64q", id)
			return nil, &batch.Refusal{Detail: "nothing was paid: " + detail, Problems: []batch.FileProblem{
				{Code: payfile.CodeDebtorAccount, Where: "query.account", Detail: detail, WholeFile: true},
			}}
		}
		c.fallback = found[0]
	}
	return c, nil
}

// usedAccount is the account option if any payment needed it: the same file from another account is no duplicate.
func (c *checker) usedAccount() string {
	if c.usedFallback {
		return c.fallback.ID
	}
	return ""
}

// find returns our accounts that a name stands for. Several may share an IBAN.
func (c *checker) find(ctx context.Context, name payer) (found []*ledger.Account, err error) {
	if found, ok := c.known[name]; ok {
		return found, nil
	} else if c.hurried && len(c.known) > maxRequestPayers {
		return nil, ErrNeedsUpload
	} else if len(c.known) > maxPayers {
		return nil, &batch.Refusal{Detail: fmt.Sprintf("nothing was paid: the file names more than %d paying accounts; split it", maxPayers)}
	}
	var ids []string
	if name.iban != "" {
		if ids, err = c.AccountsWithIBAN(ctx, c.Settings.ID, name.iban); err != nil {
			return nil, err
		}
	} else if payment.CheckAccountID("account", name.id) == nil {
		ids = []string{name.id}
	}
	if len(ids) > 0 {
		accounts, err := c.Accounts(ctx, port.Consistent, c.Settings.ID, ids...)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			holder, err := c.holder(ctx, accounts[id])
			if err != nil {
				return nil, err
			} else if holder != nil && (name.iban == "" || name.iban == holder.IBAN) {
				found = append(found, accounts[id])
			}
		}
	}
	c.known[name] = found
	return found, nil
}

// holder is nil for an account that is absent or erased.
func (c *checker) holder(ctx context.Context, account *ledger.Account) (*ledger.Holder, error) {
	if account == nil {
		return nil, nil
	}
	holder, err := c.Holder(ctx, account)
	if errors.Is(err, vault.ErrErased) {
		return nil, nil
	}
	return &holder, err
}

// choose picks the paying account, or faults the payment and returns nil.
func (c *checker) choose(p *payfile.Payment, named []*ledger.Account) *ledger.Account {
	if len(named) == 1 {
		return named[0]
	}
	if c.fallback != nil && (len(named) == 0 || slices.ContainsFunc(named, func(a *ledger.Account) bool { return a.ID == c.fallback.ID })) {
		c.usedFallback = true
		return c.fallback
	}
	usable := slices.DeleteFunc(slices.Clone(named), func(a *ledger.Account) bool { return a.State == ledger.Closed || a.Currency != p.Currency })
	switch {
	case len(usable) == 1:
		return usable[0]
	case len(named) > 0:
		p.Faultf(payfile.CodeDebtorAccount, "%d accounts have the debtor's IBAN; say which one pays with the account option", len(named))
	case p.DebtorIBAN == "" && p.DebtorAccount == "":
		p.Faultf(payfile.CodeDebtorAccount, "the file names no paying account; give one with the account option")
	default:
		p.Faultf(payfile.CodeDebtorAccount, "no account has the debtor's id or IBAN; say which one pays with the account option")
	}
	return nil
}

func (c *checker) check(ctx context.Context, p *payfile.Payment) (batch.Line, error) {
	line := batch.Line{
		Position: p.Index, Where: p.Where, EndToEndID: p.EndToEndID, InstructionID: p.InstructionID, BlockID: p.BlockID,
		Amount: p.Amount, Currency: p.Currency, Rail: cmp.Or(p.Rail, c.Options.Rail, payfile.RailStandard), ExecuteOn: p.ExecuteOn,
	}
	named, err := c.find(ctx, payer{p.DebtorIBAN, p.DebtorAccount})
	if err != nil {
		return line, err
	}
	// A payment with no account keeps no personal data, since no erasure could reach it.
	if account := c.choose(p, named); account != nil {
		line.Account, line.Details = account.ID, c.details(p)
		if len(p.Problems) == 0 {
			c.vet(p, &line, account)
		}
	}
	if len(p.Problems) > 0 {
		line.Fault = &payment.Reason{Code: p.Problems[0].Code, Detail: p.Problems[0].Detail}
	}
	return line, nil
}

func (c *checker) details(p *payfile.Payment) payment.Details {
	d := payment.Details{
		Payee:     payment.Payee{Name: p.Name, IBAN: p.IBAN, BankCode: p.BankCode, AccountNumber: p.AccountNumber, Country: p.Country},
		Initiator: c.Options.Initiator, Reference: p.Reference,
	}
	for _, field := range [...][2]string{{"end_to_end_id", p.EndToEndID}, {batch.Remittance, p.Remittance}, {"account_type", p.AccountType}} {
		if field[1] == "" {
			continue
		} else if d.Metadata == nil {
			d.Metadata = map[string]string{}
		}
		d.Metadata[field[0]] = field[1]
	}
	return d
}

var fieldCodes = map[string]string{"execute_on": payfile.CodeDate, "payee.name": payfile.CodePayeeName, "payee.country": payfile.CodeCountry}

// vet holds a payment to what the API would ask of it, so that the feeder meets no surprise.
func (c *checker) vet(p *payfile.Payment, line *batch.Line, account *ledger.Account) {
	if reason := account.Refuses(&saga.Transfer{Currency: p.Currency}); account.Currency != p.Currency {
		p.Faultf(payfile.CodeOtherCurrency, "the payment is in %s and account %s is in %s; Sluice converts no currency", p.Currency, account.ID, account.Currency)
	} else if !reason.IsZero() {
		p.Faultf(reason.Code, "%s: %s", account.ID, reason.Detail)
	}
	request := line.Request(c.today)
	_, err := request.ExecuteAt(c.Settings, c.now)
	if field, ok := errors.AsType[*payment.FieldError](cmp.Or(err, request.Normalize())); ok {
		p.Faultf(cmp.Or(fieldCodes[field.Field], payfile.CodeContent), "%v", field)
	}
	line.Details = request.Details
}
