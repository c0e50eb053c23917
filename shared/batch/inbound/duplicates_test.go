package inbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/shared/batch"
	"sluice/shared/ledger"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

const day = 24 * time.Hour

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// desk takes files on a clock that the test moves. No worker runs, so batches stay as they were accepted.
type desk struct {
	*testing.T
	port.SystemClock
	now      time.Time
	store    *store.Store
	settings *tenant.Settings
	sent     int
}

func (d *desk) Now() time.Time { return d.now }

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{T: t, now: time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC), settings: &tenant.Settings{ID: "acme", Mode: tenant.Sandbox}}
	must(t, d.settings.Complete())
	engine, err := embedded.Open(embedded.Options{Dir: t.TempDir(), Tenants: []*tenant.Settings{d.settings}})
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	platform := engine.Platform
	platform.Clock, platform.CatchUp = d, nil
	d.store = store.New(platform)
	for _, id := range []string{"main", "other"} {
		must(t, d.store.OpenAccount(t.Context(), &ledger.Account{Tenant: "acme", ID: id, Currency: "EUR"}, ledger.Holder{Name: "Example Bakery"}, nil))
	}
	return d
}

// file has a payment to an invented payee for each reference. The one called "faulty" has a bad IBAN.
func file(references ...string) string {
	var text strings.Builder
	text.WriteString("payee_name,iban,amount,currency,reference\n")
	for _, reference := range references {
		iban := "DE89370400440532013000"
		if reference == "faulty" {
			iban = "DE00"
		}
		fmt.Fprintf(&text, "Ada Quill,%s,1.00,EUR,%s\n", iban, reference)
	}
	return text.String()
}

func rows(references string) string { return file(strings.Fields(references)...) }

func withColumn(file, name, value string) string {
	header, body, _ := strings.Cut(file, "\n")
	return header + "," + name + "\n" + strings.ReplaceAll(body, "\n", ","+value+"\n")
}

func (d *desk) send(file string, options batch.Options) (*batch.Batch, error) {
	d.sent++
	options.Account, options.SkipFaulty = "main", true
	in := Intake{Store: d.store, Settings: d.settings, ID: fmt.Sprint("ba_", d.sent), Options: options}
	b, _, err := in.Receive(d.Context(), strings.NewReader(file))
	return b, err
}

func (d *desk) accepts(file string, options batch.Options) *batch.Batch {
	d.Helper()
	b, err := d.send(file, options)
	must(d.T, err)
	return b
}

// repeats sends a file, and returns the lines for which it is refused as a duplicate.
func (d *desk) repeats(file string) string {
	d.Helper()
	_, err := d.send(file, batch.Options{})
	r, ok := errors.AsType[*batch.Refusal](err)
	if !ok || r.DuplicateOf == "" {
		must(d.T, err)
		return ""
	}
	var lines []string
	for _, p := range r.Problems {
		lines = append(lines, strings.TrimPrefix(p.Where, "line "))
	}
	return strings.Join(lines, " ")
}

// pays returns the references of the payments that a batch will pay.
func (d *desk) pays(b *batch.Batch) (references []string) {
	d.Helper()
	var reader batch.Reader
	for from := 0; from < b.Count; from += batch.ChunkLines {
		lines, err := reader.Lines(d.Context(), d.store, b, from, b.Count)
		must(d.T, err)
		for _, line := range lines {
			if line.Fault == nil {
				references = append(references, line.Details.Reference)
			}
		}
	}
	if len(references) != b.Count-b.Faulty-b.Duplicates {
		d.Errorf("%d payments in %+v", len(references), b)
	}
	return references
}

var skip = batch.Options{SkipDuplicates: true}

func TestWhichPaymentsRepeat(t *testing.T) {
	abcd := rows("a b c d")
	dated := withColumn(abcd, "execute_on", "2030-03-01")
	for name, c := range map[string]struct {
		first  string
		after  time.Duration
		second string
		want   string
	}{
		"corrected":                      {rows("a faulty c"), 0, rows("a b c"), "2 4"},
		"a row added":                    {abcd, 0, rows("a x b c d"), "2 4 5 6"},
		"a row removed":                  {abcd, 0, rows("d b a"), "2 3 4"},
		"an amount changed":              {abcd, 0, strings.Replace(abcd, "1.00", "1.01", 1), "3 4 5"},
		"a payee changed":                {abcd, 0, strings.Replace(abcd, "DE89370400440532013000", "NL91ABNA0417164300", 1), "3 4 5"},
		"names and ids made afresh":      {withColumn(abcd, "end_to_end_id", "1"), 0, withColumn(strings.ReplaceAll(abcd, "Ada", "A."), "end_to_end_id", "2"), "2 3 4 5"},
		"from another account":           {abcd, 0, withColumn(abcd, "account", "other"), ""},
		"the account now named":          {abcd, 0, withColumn(abcd, "account", "main"), "2 3 4 5"},
		"for another day":                {dated, 0, withColumn(abcd, "execute_on", "2030-04-01"), ""},
		"for the next week":              {dated, 0, withColumn(abcd, "execute_on", "2030-03-08"), ""},
		"exported again with a new date": {dated, 62 * day, withColumn(rows("a b c x"), "execute_on", "2030-03-04"), "2 3 4"},
		"one row again the next day":     {dated, 0, withColumn(rows("a x y z"), "execute_on", "2030-03-02"), ""},
		"equal rows pair off":            {rows("a a"), 0, rows("a a a"), "2 3"},
		"one row, the same week":         {abcd, 5 * day, rows("a x y z"), "2"},
		"one row, a week later":          {abcd, 7 * day, rows("a x y z"), ""},
		"corrected weeks later":          {rows("a faulty faulty faulty"), 21 * day, abcd, "2"},
		"one row alone, a week later":    {abcd, 7 * day, rows("c"), "2"},
		"next month's payroll":           {abcd, 28 * day, rows("a b c x"), ""},
		"the very same file, years on":   {abcd, 900 * day, rows("d c b a"), "2 3 4 5"},
		"while it waits for its day":     {dated, 60 * day, withColumn(rows("a x y z"), "execute_on", "2030-03-01"), "2"},
		"nothing shared but faulty rows": {rows("a faulty"), 0, rows("b faulty"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.accepts(c.first, batch.Options{})
			d.now = d.now.Add(c.after)
			if got := d.repeats(c.second); got != c.want {
				t.Errorf("lines %q repeat, want %q", got, c.want)
			}
		})
	}
}

func TestSkippingDuplicatesPaysEachPaymentOnce(t *testing.T) {
	d := newDesk(t)
	d.accepts(rows("a faulty a"), skip)
	d.now = d.now.Add(20 * day)
	corrected := rows("a b a a")
	if got := d.pays(d.accepts(corrected, skip)); !slices.Equal(got, []string{"b", "a"}) {
		t.Errorf("the corrected file pays %q", got)
	}
	d.now = d.now.Add(20 * day) // the first batch alone would be forgotten
	if got := d.pays(d.accepts(rows("a b a a c"), skip)); !slices.Equal(got, []string{"c"}) {
		t.Errorf("the longer file pays %q", got)
	}
	d.now = d.now.Add(100 * day)
	if _, err := d.send(corrected, skip); err == nil || !strings.Contains(err.Error(), "4 of 4 payments are already in batch ba_2 and 1 more") {
		t.Errorf("a file with nothing new gave %v", err)
	}
	if got := d.pays(d.accepts(corrected, batch.Options{AllowDuplicate: true})); len(got) != 4 {
		t.Errorf("allow_duplicate pays %q", got)
	}
}

func TestRepeatsAreFoundThroughoutALargeFile(t *testing.T) {
	d := newDesk(t)
	var all, earlier, fresh []string
	for i := range 17_000 { // more than one run of fingerprints
		all = append(all, fmt.Sprint(i))
		if i%1000 == 999 {
			fresh = append(fresh, all[i])
		} else {
			earlier = append(earlier, all[i])
		}
	}
	slices.Reverse(earlier)
	first := d.accepts(file(earlier...), skip)
	d.ended(first, len(earlier)-1, saga.Rejected)
	if got := d.pays(d.accepts(file(all...), skip)); !slices.Equal(got, append([]string{"0"}, fresh...)) {
		t.Errorf("it pays %d: %.99q", len(got), fmt.Sprint(got))
	}
}

// ended records a payment's outcome, as the statistics function would.
func (d *desk) ended(b *batch.Batch, position int, outcome saga.Status) {
	var tallies batch.Tallies
	tallies.Transfer(&saga.Transfer{Tenant: b.Tenant, Batch: b.ID, Position: position, Outcome: outcome}, 1)
	must(d.T, tallies.Flush(d.Context(), d.store))
}

func TestRejectedAndCancelledPaymentsMayBeSentAgain(t *testing.T) {
	d := newDesk(t)
	b := d.accepts(rows("a b c d e f"), skip)
	for position, outcome := range []saga.Status{saga.Rejected, saga.Settled, saga.Cancelled, saga.Blocked, saga.Returned} {
		d.ended(b, position, outcome)
	}
	if got := d.repeats(rows("a b c d e f")); got != "3 5 6 7" {
		t.Errorf("lines %q repeat", got)
	}
	must(t, batch.Cancel(t.Context(), d.store, d.settings, d.accepts(rows("x y"), skip).ID, "ada"))
	if got := d.repeats(rows("x y")); got != "" {
		t.Errorf("lines %q repeat a batch that was cancelled before it began", got)
	}
}

func TestASearchIsBounded(t *testing.T) {
	d := newDesk(t)
	for i := range 201 {
		d.accepts(file(fmt.Sprint(i)), batch.Options{AllowDuplicate: true})
	}
	if got := d.repeats(rows("0 1")); got != "3" {
		t.Errorf("lines %q repeat, and only the last 200 batches should count", got)
	}
	if got := d.repeats(rows("0")); got != "2" {
		t.Errorf("lines %q of a copy repeat", got)
	}
}

// overtaken is an archive that lets something happen between a file's search and its commit.
type overtaken struct {
	port.Blobs
	by func()
}

func (o *overtaken) Put(ctx context.Context, name string, content io.ReadSeeker) error {
	if by := o.by; by != nil {
		o.by = nil
		by()
	}
	return o.Blobs.Put(ctx, name, content)
}

func TestAFileThatIsOvertakenSearchesAgain(t *testing.T) {
	d := newDesk(t)
	archive := &overtaken{Blobs: d.store.Archive, by: func() { d.accepts(rows("a b"), skip) }}
	d.store.Archive = archive
	if got := d.repeats(rows("b c")); got != "2" {
		t.Errorf("lines %q repeat", got)
	}
	archive.by = func() { d.accepts(rows("c d"), skip) }
	if got := d.pays(d.accepts(rows("b c e"), skip)); !slices.Equal(got, []string{"e"}) {
		t.Errorf("it pays %q", got)
	}
}
