package iso20022

import (
	"cmp"

	"sluice/shared/iso20022/isoxml"
)

// The readers in this file are for components that pain.001 shares with the
// messages of this package.

// ReadParty reads the party, account and agent of a transaction as written,
// unchecked. role is Dbtr or Cdtr.
func ReadParty(tx *isoxml.Element, role string) Party {
	who, account, bank := tx.Find(role), tx.Find(role+"Acct", "Id"), tx.Find(role+"Agt", "FinInstnId")
	return Party{
		Name:          who.Value("Nm"),
		Country:       cmp.Or(who.Value("PstlAdr", "Ctry"), who.Value("CtryOfRes")),
		IBAN:          account.Value("IBAN"),
		AccountNumber: account.Value("Othr", "Id"),
		// A domestic account number goes with its clearing code, which a BIC does not replace.
		BankCode: provided(cmp.Or(bank.Value("ClrSysMmbId", "MmbId"), bank.Value("BICFI"), bank.Value("BIC"), bank.Value("Othr", "Id"))),
	}
}

// Remittance lists the texts of a RmtInf, creditor references first: payees
// match on those.
func Remittance(info *isoxml.Element) []string {
	var parts []string
	for structured := range info.All("Strd") {
		parts = append(parts, texts(structured.Find("CdtrRefInf"), "Ref")...)
	}
	parts = append(parts, texts(info, "Ustrd")...)
	for structured := range info.All("Strd") {
		for document := range structured.All("RfrdDocInf") {
			parts = append(parts, texts(document, "Nb")...)
		}
		parts = append(parts, texts(structured, "AddtlRmtInf")...)
	}
	return parts
}

// Rail is what a PmtTpInf asks for: instant, standard, wire, or "" for nothing.
func Rail(paymentType *isoxml.Element) string {
	stated := ""
	for _, name := range []string{"LclInstrm", "SvcLvl"} {
		for e := range paymentType.All(name) {
			switch choice(e) {
			case "INST", "URNS":
				return "instant"
			case "URGP", "SDVA", "G001":
				stated = "wire"
			case "SEPA", "NURG":
				stated = cmp.Or(stated, "standard")
			}
		}
	}
	return stated
}
