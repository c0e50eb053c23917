// Package fraud turns an account's payments into the features that fraud rules read.
// It does no I/O and has no clock. The rules are in package rules, so that this one does not link CEL.
package fraud

import (
	"strings"

	"sluice/shared/money"
)

// Payment is what the fraud step knows of a transfer.
type Payment struct {
	ID       string
	At       int64 // Unix ms when its checks first began; the same on every redelivery
	Amount   int64 // minor units
	Currency string
	Channel  string
	Rail     string

	Payee       uint64 // keyed hash of the payee's account
	Fingerprint uint64 // keyed hash of payee, amount and reference
	NewPayee    bool
}

// Features describes a payment and its account's recent traffic, the payment included.
// The JSON names are the names that rules use.
type Features struct {
	Amount   int64  `json:"amount"`
	Major    int64  `json:"major"` // whole major units, rounded down
	Worth    int64  `json:"worth"` // Major, less the zeros that set the currency apart from the euro
	Currency string `json:"currency"`
	Channel  string `json:"channel"`
	Rail     string `json:"rail"`
	NewPayee bool   `json:"new_payee"`

	Count1h     int64 `json:"count_1h"`
	Count24h    int64 `json:"count_24h"`
	Sum24h      int64 `json:"sum_24h"`
	Payees24h   int64 `json:"payees_24h"`   // distinct, up to MaxPayees
	UsualAmount int64 `json:"usual_amount"` // before this payment; 0 with too little history
	Duplicate   bool  `json:"duplicate"`    // the same payment came recently under another id
}

// describe returns the features that need no history.
func describe(p Payment) Features {
	digits, _ := money.Digits(p.Currency)
	major := p.Amount
	for range digits {
		major /= 10
	}
	return Features{
		Amount: p.Amount, Major: major, Worth: major / max(1, unitsPerEuro[p.Currency]),
		Currency: p.Currency, Channel: p.Channel, Rail: p.Rail, NewPayee: p.NewPayee,
	}
}

// unitsPerEuro is the power of ten nearest to a currency's rate, where that is not 1.
// Without it, a threshold that means a car in euros would mean a lunch in rupiah.
var unitsPerEuro = func() map[string]int64 {
	units := map[string]int64{}
	for scale, codes := range map[int64]string{
		10: "AED BOB BRL BWP CNY CUP CZK DKK ERN GHS GTQ HKD HNL ILS LSL LYD MAD MDL MOP MVR MXN MYR NAD NOK " +
			"PEN PGK PLN QAR RON SAR SBD SCR SEK SLE SZL TJS TMT TND TTD ZAR ZMW ZWG",
		100: "AFN ALL BDT BTN CVE DJF DOP DZD EGP ETB GMD GYD HTG INR ISK JMD JPY KES KGS LKR LRD MKD MRU MUR " +
			"MZN NIO NPR PHP PKR RSD RUB SRD THB TRY TWD UAH UYU VES VUV XPF YER",
		1000:    "AMD AOA ARS BIF CDF CLP CRC HUF IQD KMF KRW KZT MMK MWK NGN RWF SDG SOS TZS XAF XOF",
		10_000:  "COP GNF IDR KHR LAK MGA MNT PYG SSP UGX UZS VND",
		100_000: "IRR LBP",
	} {
		for code := range strings.FieldsSeq(codes) {
			units[code] = scale
		}
	}
	return units
}()
