// Package results says what became of each payment of a batch, as JSON, CSV or pain.002.
package results

import (
	"cmp"
	"context"

	"sluice/shared/batch"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// Result is one payment of a file.
type Result struct {
	Number   int             `json:"number" doc:"Its place among the file's payments, from 1."`
	Where    string          `json:"where" doc:"Its line, and its EndToEndId if it has one."`
	Status   saga.Status     `json:"status" enum:"scheduled,pending,review,submitted,stalled,settled,rejected,cancelled,blocked,returned"`
	Reason   *payment.Reason `json:"reason,omitempty"`
	Transfer string          `json:"transfer,omitempty" doc:"Absent if the payment was left out, waits its turn, or was cancelled before it."`

	Account   string        `json:"account,omitempty"`
	Amount    int64         `json:"amount"`
	Currency  string        `json:"currency"`
	Payee     payment.Payee `json:"payee"`
	Reference string        `json:"reference,omitempty"`
	ExecuteOn string        `json:"execute_on,omitempty"`

	EndToEndID    string `json:"end_to_end_id,omitempty"`
	InstructionID string `json:"instruction_id,omitempty"`
	BlockID       string `json:"block_id,omitempty" doc:"PmtInfId, or the NACHA batch number."`
	Erased        bool   `json:"erased,omitempty"`
}

// Source reads a batch's results.
type Source struct {
	Store    *store.Store
	Batch    *batch.Batch
	Reviewer bool // may see why compliance stopped a payment
	reader   batch.Reader
}

// Read returns the results from a position up to another.
func (s *Source) Read(ctx context.Context, from, to int) ([]Result, error) {
	results := []Result{}
	for to = min(to, s.Batch.Count); from < to; {
		lines, err := s.reader.Lines(ctx, s.Store, s.Batch, from, to)
		if err != nil {
			return nil, err
		}
		transfers := make([]*saga.Transfer, len(lines))
		if released := min(len(lines), s.Batch.Released-from); released > 0 {
			ids := make([]string, released)
			for i := range ids {
				ids[i] = s.Batch.TransferID(from + i)
			}
			found, err := s.Store.Show(ctx, port.Consistent, s.Batch.Tenant, ids...)
			if err != nil {
				return nil, err
			}
			copy(transfers, found)
		}
		for i := range lines {
			results = append(results, s.result(&lines[i], transfers[i]))
		}
		from += len(lines)
	}
	return results, nil
}

var cancelled = payment.Reason{Code: saga.CodeCancelled, Detail: "cancelled on request"}

func (s *Source) result(line *batch.Line, t *saga.Transfer) Result {
	r := Result{
		Number: line.Position + 1, Where: line.Where, Status: saga.Pending, Account: line.Account, Amount: line.Amount, Currency: line.Currency,
		Payee: line.Details.Payee, Reference: line.Details.Reference, ExecuteOn: line.ExecuteOn,
		EndToEndID: line.EndToEndID, InstructionID: line.InstructionID, BlockID: line.BlockID, Erased: line.Erased,
	}
	switch {
	case t != nil:
		view := payment.Show(t, line.Details, s.Reviewer)
		r.Transfer, r.Status, r.Reason, r.Amount, r.Currency = t.ID, view.Status, view.Reason, t.Amount, t.Currency
	case line.Fault != nil || line.Position < s.Batch.Fed:
		r.Status, r.Reason = saga.Rejected, cmp.Or(line.Fault, &batch.ErasedReason)
	case s.Batch.Cancelled && line.Position >= s.Batch.Released:
		r.Status, r.Reason = saga.Cancelled, &cancelled
	}
	return r
}
