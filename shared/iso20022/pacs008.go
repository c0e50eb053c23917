package iso20022

import (
	"cmp"
	"io"
	"regexp"
	"strings"
	"time"

	"sluice/shared/iban"
	"sluice/shared/iso20022/isoxml"
)

const pacs008Version = "pacs.008.001.08"

// Party is the payer or the payee. It has an IBAN or an AccountNumber.
type Party struct {
	Name          string
	Country       string // ISO 3166 alpha-2; optional
	IBAN          string
	BankCode      string // a BIC or a national clearing code; optional beside an IBAN
	AccountNumber string
}

// Transfer is one customer credit transfer.
type Transfer struct {
	ID        string    // at most 35 characters; see RefsOf
	Created   time.Time // its UTC day is the settlement date
	Amount    int64
	Currency  string
	Rail      string // instant, standard or wire
	Debtor    Party
	Creditor  Party
	Reference string
}

// ReceivedTransfer is a Transfer with the ids that an answer must quote. Its ID
// is the TxId or, without one, the EndToEndId.
type ReceivedTransfer struct {
	Transfer
	Refs Refs
}

// WriteTransfer writes a pacs.008.001.08. The same transfer gives the same
// bytes. Names and the reference are cut to 140 characters; an id or account
// that does not fit is an error, and then nothing is written.
func WriteTransfer(w io.Writer, t Transfer) error {
	return writeMessage(w, pacs008Version, "FIToFICstmrCdtTrf",
		group("GrpHdr", exact("MsgId", t.ID, maxID), creationTime(t.Created), leaf("NbOfTxs", "1"), leaf("SttlmInf/SttlmMtd", "CLRG")),
		group("CdtTrfTxInf",
			group("PmtId", leaf("InstrId", t.ID), leaf("EndToEndId", t.ID), leaf("TxId", t.ID), leaf("UETR", UETR(t.ID))),
			paymentType(t.Rail),
			amount("IntrBkSttlmAmt", t.Amount, t.Currency),
			day("IntrBkSttlmDt", t.Created),
			leaf("ChrgBr", "SLEV"),
			party("Dbtr", t.Debtor), account("DbtrAcct", t.Debtor), agent("DbtrAgt", t.Debtor, t.Currency),
			agent("CdtrAgt", t.Creditor, t.Currency), party("Cdtr", t.Creditor), account("CdtrAcct", t.Creditor),
			prose("RmtInf/Ustrd", t.Reference, maxText),
		))
}

func paymentType(rail string) node {
	switch rail {
	case "instant":
		return leaf("PmtTpInf/LclInstrm/Cd", "INST")
	case "wire":
		return leaf("PmtTpInf/SvcLvl/Cd", "URGP")
	}
	return leaf("PmtTpInf/SvcLvl/Cd", "NURG")
}

var (
	countryShape = regexp.MustCompile(`^[A-Z]{2}$`)
	bicShape     = regexp.MustCompile(`^[A-Z0-9]{4}[A-Z]{2}[A-Z0-9]{2}([A-Z0-9]{3})?$`)
	abaShape     = regexp.MustCompile(`^\d{9}$`)
)

func party(name string, p Party) node {
	// The element is required even when nothing is known.
	return node{path: name, children: []node{prose("Nm", p.Name, maxText), matching("CtryOfRes", p.Country, countryShape)}}
}

func account(name string, p Party) node {
	if p.IBAN == "" {
		return exact(name+"/Id/Othr/Id", p.AccountNumber, maxAccount)
	}
	electronic, err := iban.Parse(p.IBAN)
	return node{path: name + "/Id/IBAN", text: electronic, err: err}
}

func agent(name string, p Party, currency string) node {
	name += "/FinInstnId"
	switch {
	case p.BankCode == "":
		return leaf(name+"/Othr/Id", notProvided)
	case bicShape.MatchString(p.BankCode):
		return leaf(name+"/BICFI", p.BankCode)
	}
	var system node
	if abaShape.MatchString(p.BankCode) && (p.Country == "US" || p.Country == "" && currency == "USD") {
		system = leaf("ClrSysId/Cd", "USABA")
	}
	return group(name+"/ClrSysMmbId", system, exact("MmbId", p.BankCode, maxID))
}

// ReadTransfers reads a pacs.008.
func ReadTransfers(r io.Reader) ([]ReceivedTransfer, error) {
	return readTransactions(r, "pacs.008", "FIToFICstmrCdtTrf", "CdtTrfTxInf", func(head heads, tx *isoxml.Element) (t ReceivedTransfer, err error) {
		header := head["GrpHdr"]
		t.Refs = readRefs(header.Value("MsgId"), tx.Find("PmtId"))
		t.ID = cmp.Or(t.Refs.TransactionID, t.Refs.EndToEndID)
		t.Created = readTime(header.Value("CreDtTm"))
		t.Rail = cmp.Or(Rail(tx.Find("PmtTpInf")), Rail(header.Find("PmtTpInf")))
		t.Debtor, t.Creditor = ReadParty(tx, "Dbtr"), ReadParty(tx, "Cdtr")
		t.Reference = strings.Join(Remittance(tx.Find("RmtInf")), " ")
		t.Amount, t.Currency, err = readAmount("IntrBkSttlmAmt", tx.Find("IntrBkSttlmAmt"))
		return t, err
	})
}

// readTime takes a time without a zone as UTC, and gives zero for anything else.
func readTime(written string) time.Time {
	t, err := time.Parse(time.RFC3339, written)
	if err != nil {
		t, _ = time.Parse(time.RFC3339, written+"Z")
	}
	return t.UTC()
}
