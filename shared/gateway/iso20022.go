package gateway

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"sluice/shared/iso20022"
	"sluice/shared/saga"
)

// XML is the content type of ISO 20022 messages.
const XML = "application/xml"

// ISO20022 is the Format that sends a pacs.008 and reads a pacs.002 or a pacs.004.
type ISO20022 struct {
	BIC string // of the payer's bank
}

func (f ISO20022) Encode(p Payment) (string, []byte, error) {
	order, payee := p.Order, p.Order.Payee
	message := iso20022.Transfer{
		ID: order.ID, Created: order.CreatedAt, Amount: order.Amount, Currency: order.Currency, Rail: order.Rail, Reference: order.Reference,
		Debtor:   iso20022.Party{BankCode: f.BIC, AccountNumber: order.Account},
		Creditor: iso20022.Party{Name: payee.Name, Country: payee.Country, IBAN: payee.IBAN, BankCode: payee.BankCode, AccountNumber: payee.AccountNumber},
	}
	if order.Payer != nil {
		message.Debtor.Name, message.Debtor.IBAN = order.Payer.Name, order.Payer.IBAN
	}
	// Dated by its first submission, so that one that waited has no past settlement date and a repeat is the same bytes.
	for _, e := range p.Transfer.Events() {
		if e.What == saga.WasSubmitted {
			message.Created = e.At.UTC()
			break
		}
	}
	var body bytes.Buffer
	err := iso20022.WriteTransfer(&body, message)
	return XML, body.Bytes(), err
}

func (ISO20022) Decode(p Payment, body []byte) Answer {
	reports, err := ReadReports(body)
	if err != nil {
		return Answer{Kind: saga.Unknown, Reason: "the gateway's reply is neither a pacs.002 nor a pacs.004"}
	}
	reports = slices.DeleteFunc(reports, func(r Report) bool { return !r.About.Identify(p.Order.ID) })
	switch {
	case len(reports) == 0:
		return Answer{Kind: saga.Unknown, Reason: "the gateway's reply is about another payment"}
	case slices.ContainsFunc(reports, func(r Report) bool { return r.answer != reports[0].answer }):
		return Answer{Kind: saga.Unknown, Reason: "the gateway's reply says two things about this payment"}
	}
	return reports[0].Answer(p.Transfer)
}

// Report is what an ISO 20022 message says about one payment.
type Report struct {
	About    iso20022.Refs
	answer   Answer
	currency string // of a return
}

var (
	acceptedCodes = []string{"RCVD", "ACTC", "ACCP", "ACFC", "ACSP", "ACWC", "ACWP", "PDNG"}
	// duplicateCodes refuse a message because an earlier copy arrived, which may have been paid.
	duplicateCodes = []string{"AM05", "DUPL", "DU01", "DU03", "DU04", "DU05"}
)

// ReadReports reads a pacs.002 or a pacs.004.
func ReadReports(body []byte) (reports []Report, err error) {
	if returns, err := iso20022.ReadReturns(bytes.NewReader(body)); err == nil {
		for _, r := range returns {
			reports = append(reports, Report{r.Original, Answer{Kind: saga.Return, Reason: cmp.Or(r.Reason, r.Detail), Amount: r.Amount}, r.Currency})
		}
		return reports, nil
	}
	statuses, err := iso20022.ReadStatuses(bytes.NewReader(body))
	for _, s := range statuses {
		answer := Answer{Kind: saga.Unknown, Reason: "the gateway's reply has no status that Sluice knows"}
		switch {
		case s.Settled():
			answer = Answer{Kind: saga.Paid, Reference: s.Reference}
		case s.Rejected():
			answer = Answer{Kind: saga.Declined, Reason: cmp.Or(s.Reason, s.Detail), Reference: s.Reference}
		case slices.Contains(acceptedCodes, s.Code):
			answer = Answer{Kind: saga.Accepted, Reference: s.Reference}
		}
		reports = append(reports, Report{About: s.Original, answer: answer})
	}
	return reports, err
}

// TransferID is the id of ours that the report quotes, if it quotes one.
func (r Report) TransferID() string {
	for _, id := range []string{r.About.EndToEndID, r.About.TransactionID, r.About.InstructionID, r.About.MessageID} {
		if id = strings.ToLower(id); strings.HasPrefix(id, "tr_") && r.About.Identify(id) {
			return id
		}
	}
	return ""
}

// Answer is what the report means for the transfer that it names.
func (r Report) Answer(t *saga.Transfer) Answer {
	switch a := r.answer; {
	case a.Kind == saga.Declined && t.Claims > 1 && slices.Contains(duplicateCodes, a.Reason):
		return Answer{Kind: saga.Unknown, Reason: "the gateway refused a repeat, and did not say what became of the first"}
	case a.Kind == saga.Return && (r.currency != t.Currency || a.Amount == 0 || !a.Fits(t)):
		return Answer{Kind: saga.Unknown, Reason: "the gateway's return is in another currency, or of an impossible amount"}
	}
	return r.answer
}
