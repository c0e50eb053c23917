package results

import (
	"cmp"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"sluice/shared/batch"
	"sluice/shared/iso20022"
	"sluice/shared/money"
	"sluice/shared/payment"
	"sluice/shared/sheet"
)

// The formats.
const (
	JSON    = "json"
	CSV     = "csv"
	Pain002 = "pain.002"
)

// Pages gives the next page of results, and says whether more follow.
type Pages func() (page []Result, more bool, err error)

// Write streams results as one document.
func Write(w io.Writer, format string, view *batch.View, now time.Time, next Pages) error {
	page, more, err := next()
	if err != nil {
		return err
	}
	var out writer
	switch format {
	case CSV:
		out = newCSV(w)
	case Pain002:
		out = newPain002(w, view, page, now)
	default:
		out = &jsonWriter{w: w, before: "[\n"}
	}
	for {
		for i := range page {
			if err := out.add(&page[i]); err != nil {
				return err
			}
		}
		if !more {
			return out.close()
		}
		if page, more, err = next(); err != nil {
			return err
		}
	}
}

type writer interface {
	add(*Result) error
	close() error
}

func (r *Result) reason() *payment.Reason { return cmp.Or(r.Reason, &payment.Reason{}) }

type jsonWriter struct {
	w      io.Writer
	before string
}

func (j *jsonWriter) add(r *Result) error {
	text, err := json.Marshal(r)
	if err == nil {
		_, err = j.w.Write(append([]byte(j.before), text...))
	}
	j.before = ",\n"
	return err
}

func (j *jsonWriter) close() error {
	end := "\n]\n"
	if j.before != ",\n" {
		end = "[]\n"
	}
	_, err := io.WriteString(j.w, end)
	return err
}

type csvWriter struct{ *sheet.Writer }

func newCSV(w io.Writer) csvWriter {
	c := csvWriter{sheet.NewWriter(w)}
	// An error here comes back from Flush.
	_ = c.Write("number", "where", "status", "reason_code", "reason", "transfer", "account", "payee_name", "iban", "bank_code",
		"account_number", "amount", "currency", "reference", "execute_on", "end_to_end_id")
	return c
}

func (c csvWriter) add(r *Result) error {
	amount := ""
	if r.Amount != 0 {
		amount = money.Decimal(r.Amount, r.Currency)
	}
	return c.Write(strconv.Itoa(r.Number), r.Where, string(r.Status), r.reason().Code, r.reason().Detail, r.Transfer, r.Account,
		r.Payee.Name, r.Payee.IBAN, r.Payee.BankCode, r.Payee.AccountNumber, amount, r.Currency, r.Reference, r.ExecuteOn, r.EndToEndID)
}

func (c csvWriter) close() error { return c.Flush() }

type pain002Writer struct{ *iso20022.ReportWriter }

func newPain002(w io.Writer, view *batch.View, first []Result, now time.Time) pain002Writer {
	report := iso20022.Report{
		ID: view.ID[len("ba_"):][:16] + "-" + strconv.FormatInt(now.UnixMicro(), 36), Created: now,
		OriginalID: cmp.Or(view.MessageID, view.ID), OriginalVersion: cmp.Or(view.Version, view.Format), ByStatus: map[string]int{},
	}
	if len(first) == view.Count { // counted from the lines, the head agrees with them even while the batch moves
		for i := range first {
			report.ByStatus[iso20022.StatusCode(string(first[i].Status))]++
		}
	} else {
		for status, n := range view.ByStatus {
			report.ByStatus[iso20022.StatusCode(string(status))] += n
		}
	}
	if r := view.Refusal; r != nil {
		report.Reason, report.Detail = "FF01", r.Detail
		if r.DuplicateOf != "" {
			report.Reason = "DUPL"
		} else if len(r.Problems) > 0 {
			report.Reason = r.Problems[0].Code
		}
	}
	return pain002Writer{iso20022.NewReportWriter(w, report)}
}

func (p pain002Writer) add(r *Result) error {
	line := iso20022.ReportLine{
		BlockID: r.BlockID, InstructionID: r.InstructionID, EndToEndID: cmp.Or(r.EndToEndID, r.Where), TransferID: r.Transfer,
		Status: iso20022.StatusCode(string(r.Status)), Reason: r.reason().Code, Detail: r.reason().Detail,
	}
	if r.Amount != 0 {
		line.Amount, line.Currency = r.Amount, r.Currency
	}
	return p.Add(line)
}

func (p pain002Writer) close() error { return p.Close() }
