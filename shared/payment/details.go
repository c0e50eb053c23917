package payment

import "maps"

// Several steps unseal each transfer's details, so their msgpack is generated.

//go:generate go tool msgp -file details.go -o msgpack.gen.go -io=false -tests=false
//msgp:tag msgpack
//msgp:limit arrays:100000 maps:1000

// Payee is who is paid: by IBAN, or by bank code and account number.
type Payee struct {
	Name          string `json:"name" msgpack:"n" minLength:"1" maxLength:"140"`
	IBAN          string `json:"iban,omitempty" msgpack:"i,omitempty" maxLength:"64" doc:"Spaces and lower case are fine."`
	BankCode      string `json:"bank_code,omitempty" msgpack:"b,omitempty" maxLength:"35" doc:"A routing number, sort code or BIC."`
	AccountNumber string `json:"account_number,omitempty" msgpack:"a,omitempty" maxLength:"34"`
	Country       string `json:"country,omitempty" msgpack:"c,omitempty" maxLength:"2" doc:"ISO 3166 code. Sharpens screening."`
	BirthDate     string `json:"birth_date,omitempty" msgpack:"d,omitempty" format:"date" doc:"Sharpens screening."`
}

// Details is the part of a transfer that is sealed.
type Details struct {
	Payee     Payee             `json:"payee" msgpack:"p"`
	Initiator string            `json:"initiator,omitempty" msgpack:"i,omitempty" maxLength:"128" doc:"Who asked, for mandates."`
	Reference string            `json:"reference,omitempty" msgpack:"r,omitempty" maxLength:"140" doc:"Yours. Sent to the gateway, and searchable."`
	Metadata  map[string]string `json:"metadata,omitempty" msgpack:"m,omitempty" doc:"Up to 20 keys and 4,096 bytes in all."`
}

// Equal compares details.
func (d *Details) Equal(other *Details) bool {
	return d.Payee == other.Payee && d.Initiator == other.Initiator && d.Reference == other.Reference &&
		maps.Equal(d.Metadata, other.Metadata)
}

// Destination identifies the payee's account.
func (p *Payee) Destination() string {
	if p.IBAN != "" {
		return p.IBAN
	}
	return p.BankCode + "/" + p.AccountNumber
}
