package sim

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"sluice/shared/batch"
	"sluice/shared/saga"
)

// file is a payment file.
type file struct {
	bank      *bank
	key, id   string
	orders    []*order
	cancelled bool
}

func (w *world) drawFile(b *bank, lines int) *file {
	f := &file{bank: b, key: fmt.Sprint("file-", len(w.paymentFiles))}
	f.id = batch.ID(b.id(), f.key)
	for position := range lines {
		o := w.newOrder(b, 1+w.random.Int64N(usualCeiling/2))
		o.id, o.file, o.Channel = (&batch.Batch{ID: f.id, Tenant: b.id()}).TransferID(position), f, "file"
		o.fate, o.opinion = w.drawFate(o.Amount), w.drawOpinion(o)
		f.orders = append(f.orders, o)
	}
	w.paymentFiles = append(w.paymentFiles, f)
	return f
}

// sendFile sends a file until it is answered, and then may send it again or cancel it.
func (w *world) sendFile(f *file) {
	csv := []byte("payee_name,bank_code,account_number,amount,currency,rail\n")
	for _, o := range f.orders {
		csv = fmt.Appendf(csv, "%s,%s,%s,%d.%02d,%s,%s\n", o.Payee.Name, o.Payee.BankCode, o.Payee.AccountNumber, o.Amount/100, o.Amount%100, o.Currency, o.Rail)
	}
	for again := true; again; again = w.chance(0.2) {
		w.expect(w.insist(f.bank.as(0).keyed(f.key), "POST /v1/batches?account="+accounts[0], csv), http.StatusAccepted)
	}
	if w.chance(0.25) {
		w.sleep(w.between(time.Millisecond, 10*time.Second))
		f.cancelled = true
		w.expect(w.insist(f.bank.as(0), "POST /v1/batches/"+f.id+"/cancel", nil), http.StatusOK)
	}
}

// halfFed reports that some of the file's payments are transfers and some are not yet.
func (f *file) halfFed() bool {
	return f.orders[0].stored != nil && slices.ContainsFunc(f.orders, func(o *order) bool { return o.stored == nil })
}

func (w *world) auditFile(f *file) {
	want := map[saga.Status]int{}
	for _, o := range f.orders {
		switch {
		case o.stored != nil:
			want[o.status()]++
		case f.cancelled:
			want[saga.Cancelled]++
		default:
			w.violate("%v was accepted in a file and is lost", o)
		}
	}
	var view batch.View
	w.decode(w.expect(w.insist(f.bank.as(0), "GET /v1/batches/"+f.id, nil), http.StatusOK), &view)
	if !view.Done || !maps.Equal(view.ByStatus, want) {
		w.violate("batch %s counts %v (done: %t), and its transfers are %v", f.id, view.ByStatus, view.Done, want)
	}
}
