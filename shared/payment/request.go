// Package payment is a transfer as tenants and their systems write and read it, personal data included.
package payment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"sluice/shared/iban"
	"sluice/shared/money"
	"sluice/shared/saga"
	"sluice/shared/tenant"
)

const (
	// The limits on metadata keep an ordinary transfer under one of DynamoDB's write units, and any under eight.
	maxMetadataKeys  = 20
	maxMetadataBytes = 4096
	// maxScheduleDays is how far ahead execute_on may be.
	maxScheduleDays = 731
)

// Request is what a tenant asks for.
type Request struct {
	Account  string `json:"account" minLength:"1" maxLength:"64"`
	Amount   int64  `json:"amount" minimum:"1" maximum:"9007199254740991" doc:"In minor units: 1050 is 10.50 EUR."`
	Currency string `json:"currency" minLength:"3" maxLength:"3" doc:"ISO 4217 code."`
	Channel  string `json:"channel" enum:"api,mobile,web,branch,file"`
	Rail     string `json:"rail" enum:"instant,standard,wire"`
	Details
	ExecuteOn string `json:"execute_on,omitempty" format:"date" doc:"The day to run it, in the tenant's time zone."`
}

// RequestOf puts a stored transfer and its unsealed details back together.
func RequestOf(t *saga.Transfer, details Details) Request {
	return Request{t.Account, t.Amount, t.Currency, t.Channel, t.Rail, details, t.ExecuteOn}
}

// Order is a transfer as a gateway, an outside check or an outside ledger receives it.
type Order struct {
	ID string `json:"id"`
	Request
	Payer     *Payer    `json:"payer,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// Payer is the account's holder.
type Payer struct {
	Name string `json:"name"`
	IBAN string `json:"iban,omitempty"`
}

// FieldError names what is wrong with a request, and never repeats personal data.
type FieldError struct{ Field, Problem string }

func (e *FieldError) Error() string { return e.Field + ": " + e.Problem }

func alphanumeric(r rune) bool { return r <= unicode.MaxASCII && letterOrDigit(r) }

func letterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// CheckAccountID refuses an id that could not be part of a key or a URL.
func CheckAccountID(field, id string) error {
	foreign := func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("._:@-", r) }
	if id == "" || len(id) > 64 || !alphanumeric(rune(id[0])) || strings.ContainsFunc(id, foreign) {
		return &FieldError{field, "use up to 64 letters, digits and . _ : @ -, starting with a letter or digit"}
	}
	return nil
}

// NormalizeCurrency puts a currency code in upper case and checks it.
func NormalizeCurrency(field string, code *string) error {
	*code = strings.ToUpper(*code)
	if _, ok := money.Digits(*code); !ok {
		return &FieldError{field, "not an ISO 4217 currency code"}
	}
	return nil
}

// NormalizeIBAN puts an optional IBAN in its electronic form.
func NormalizeIBAN(field string, number *string) (err error) {
	if *number == "" {
		return nil
	}
	if *number, err = iban.Parse(*number); err != nil {
		return &FieldError{field, err.Error()}
	}
	return nil
}

// NormalizeName trims a name, and refuses one that could not be screened or printed.
func NormalizeName(field string, name *string) error {
	*name = strings.TrimSpace(*name)
	if strings.ContainsFunc(*name, unicode.IsControl) {
		return &FieldError{field, "must not hold control characters"}
	}
	if !strings.ContainsFunc(*name, letterOrDigit) {
		return &FieldError{field, "must hold a letter or a digit"}
	}
	return nil
}

// NormalizeCountry puts an optional country code in upper case and checks its form.
func NormalizeCountry(field string, code *string) error {
	*code = strings.ToUpper(*code)
	if *code != "" && (len(*code) != 2 || strings.ContainsFunc(*code, func(r rune) bool { return r < 'A' || r > 'Z' })) {
		return &FieldError{field, "use a two-letter ISO 3166 code"}
	}
	return nil
}

// Normalize checks the request and puts what people type in one form. It returns a *FieldError.
func (r *Request) Normalize() error {
	switch {
	case r.Amount < 1 || r.Amount > money.MaxAmount:
		return &FieldError{"amount", fmt.Sprintf("must be 1 to %d minor units", money.MaxAmount)}
	case !slices.Contains(tenant.Channels, r.Channel):
		return &FieldError{"channel", "must be one of " + strings.Join(tenant.Channels, ", ")}
	case !slices.Contains(tenant.Rails, r.Rail):
		return &FieldError{"rail", "must be one of " + strings.Join(tenant.Rails, ", ")}
	}
	return cmp.Or(CheckAccountID("account", r.Account), NormalizeCurrency("currency", &r.Currency),
		r.Payee.normalize(), checkMetadata(r.Metadata))
}

func (p *Payee) normalize() error {
	p.BankCode, p.AccountNumber = strings.TrimSpace(p.BankCode), strings.TrimSpace(p.AccountNumber)
	switch {
	case p.IBAN != "" && p.AccountNumber != "":
		return &FieldError{"payee.account_number", "give iban or account_number, not both"}
	case p.IBAN == "" && (p.BankCode == "" || p.AccountNumber == ""):
		return &FieldError{"payee.iban", "give iban, or bank_code and account_number"}
	case strings.ContainsFunc(p.BankCode+p.AccountNumber, unicode.IsControl):
		return &FieldError{"payee.account_number", "must not hold control characters"}
	}
	return cmp.Or(NormalizeName("payee.name", &p.Name), NormalizeIBAN("payee.iban", &p.IBAN),
		NormalizeCountry("payee.country", &p.Country))
}

func checkMetadata(metadata map[string]string) error {
	size := 0
	for key, value := range metadata {
		size += len(key) + len(value)
	}
	if len(metadata) > maxMetadataKeys || size > maxMetadataBytes {
		return &FieldError{"metadata", fmt.Sprintf("at most %d keys and %d bytes in all", maxMetadataKeys, maxMetadataBytes)}
	}
	return nil
}

// ExecuteAt is the start of execute_on in the tenant's zone, or zero for at once. A past day is refused,
// since it is more likely a slip than a wish to pay now.
func (r *Request) ExecuteAt(settings *tenant.Settings, now time.Time) (saga.Time, error) {
	if r.ExecuteOn == "" {
		return 0, nil
	}
	day, err := time.ParseInLocation(time.DateOnly, r.ExecuteOn, settings.Zone())
	switch today := now.In(settings.Zone()).Format(time.DateOnly); {
	case err != nil:
		return 0, &FieldError{"execute_on", "write the date as YYYY-MM-DD"}
	case r.ExecuteOn < today:
		return 0, &FieldError{"execute_on", "is in the past; today is " + today + " in " + settings.TimeZone}
	case day.After(now.AddDate(0, 0, maxScheduleDays)):
		return 0, &FieldError{"execute_on", "is more than two years ahead"}
	case r.ExecuteOn == today:
		return 0, nil
	}
	if day.Format(time.DateOnly) != r.ExecuteOn { // summer time began at midnight, and the day starts at one
		day = day.Add(time.Hour)
	}
	return saga.At(day), nil
}
