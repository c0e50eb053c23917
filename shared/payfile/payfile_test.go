package payfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

// All names and payments in these tests are invented.
const (
	ibanA = "DE89370400440532013000"
	ibanB = "NL91ABNA0417164300"
)

func read(t *testing.T, file string) (Summary, []Payment) {
	t.Helper()
	var payments []Payment
	summary, err := Read(strings.NewReader(file), Options{}, func(p *Payment) error {
		payments = append(payments, *p)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return summary, payments
}

func wantPayments(t *testing.T, file string, want ...Payment) Summary {
	t.Helper()
	summary, got := read(t, file)
	if len(summary.Problems) > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("problems %v\n got %+v\nwant %+v", summary.Problems, got, want)
	}
	return summary
}

// edit is a change to a clean file and the first problem it must cause.
type edit struct {
	old, new   string
	code, text string
}

func checkEdits(t *testing.T, clean string, wholeFile bool, edits []edit) {
	t.Helper()
	cleanSummary, _ := read(t, clean)
	for _, e := range edits {
		s, _ := read(t, strings.Replace(clean, e.old, e.new, 1))
		if len(s.Problems) == 0 || s.Problems[0].Code != e.code || !strings.Contains(s.Problems[0].String(), e.text) || s.broken() != wholeFile {
			t.Errorf("%.40q to %.60q: %v; want %s %q", e.old, e.new, s.Problems, e.code, e.text)
		}
		if s.Refusal(false) == "" || wholeFile && s.Refusal(true) == "" || !wholeFile && s.Count != cleanSummary.Count {
			t.Errorf("%.40q to %.60q: count %d, refusal %q", e.old, e.new, s.Count, s.Refusal(true))
		}
	}
}

func checkSameAs(t *testing.T, clean string, copies map[string]string) {
	t.Helper()
	want, _ := read(t, clean)
	for name, file := range copies {
		if got, _ := read(t, file); len(got.Problems) > 0 || got.Digest != want.Digest || !reflect.DeepEqual(got.Totals, want.Totals) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestSummaryJSON(t *testing.T) {
	summary, _ := read(t, cleanCSV)
	encoded, err := json.Marshal(summary)
	if want := `{"count":2,"totals":{"EUR":123550},"problems":[],`; err != nil || !strings.HasPrefix(string(encoded), want) {
		t.Errorf("%s, %v", encoded, err)
	}
}

func TestGoodPaymentsGoAheadOnlyOnRequest(t *testing.T) {
	some, _ := read(t, cleanCSV+"Cy,DE00,5,EUR,\n")
	if some.Refusal(false) != "1 of 3 payments are faulty" || some.Refusal(true) != "" || some.Totals["EUR"] != 124050 {
		t.Errorf("%+v", some)
	}
	if all, _ := read(t, csvHeader+"Cy,DE00,5,EUR,\n"); all.Refusal(true) == "" {
		t.Error("a file with no good payment may go ahead")
	}
}

func TestLimits(t *testing.T) {
	file := csvHeader + strings.Repeat("Cy,DE00,5,EUR,\n", maxProblems+7)
	if s, err := Read(strings.NewReader(file), Options{MaxBytes: 5000}, nil); err != nil || !strings.Contains(s.Refusal(true), "larger than 5000 bytes") {
		t.Errorf("%q, %v", s.Refusal(true), err)
	}
	if s, err := Read(iotest.ErrReader(io.ErrClosedPipe), Options{Size: MaxBytes + 1}, nil); err != nil || !s.broken() {
		t.Errorf("a file known to be too large was read: %v", err)
	}
	s, err := Read(strings.NewReader(file), Options{MaxBytes: int64(len(file))}, nil)
	if err != nil || s.broken() || len(s.Problems) != maxProblems || s.MoreProblems != 7 || s.Faulty != maxProblems+7 {
		t.Errorf("%d problems and %d more, %v", len(s.Problems), s.MoreProblems, err)
	}
	nearlyFull := tally{summary: Summary{Count: maxPayments - 1}}
	if last, past := nearlyFull.add(&Payment{}), nearlyFull.add(&Payment{}); last != nil || !strings.Contains(fmt.Sprint(past), "more than 2000000 payments") {
		t.Errorf("the last payment gave %v, and the next %v", last, past)
	}
}

func TestFailuresOutsideTheFileAreErrors(t *testing.T) {
	for _, file := range []string{cleanCSV, cleanXML, cleanNACHA} {
		for _, padding := range []int{0, 9000} {
			cut := io.MultiReader(strings.NewReader(file+strings.Repeat("\n", padding)), iotest.ErrReader(io.ErrUnexpectedEOF))
			if _, err := Read(cut, Options{}, nil); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%.20q: a failed read gave %v", file, err)
			}
		}
		if _, err := Read(strings.NewReader(file), Options{}, func(*Payment) error { return io.EOF }); !errors.Is(err, io.EOF) {
			t.Errorf("%.20q: a failed callback gave %v", file, err)
		}
	}
}

func TestEveryTruncationIsNoticed(t *testing.T) {
	for _, file := range []string{strings.TrimSpace(cleanXML), cleanNACHA[:strings.Index(cleanNACHA, "\n9")+55]} {
		for length := range len(file) {
			if s, _ := read(t, file[:length]); !s.broken() {
				t.Fatalf("accepted when cut after %q", file[max(0, length-40):length])
			}
		}
	}
}

func TestMemoryStaysFlat(t *testing.T) {
	const count = 4000
	// The extra element keeps transactions from lining up with allocation blocks.
	one := strings.Replace(transaction("E-1", "1", "Ada Quill", ibanA), "<Amt>", "<Purp/><Amt>", 1)
	var heap []uint64
	_, err := Read(strings.NewReader(pain001(count, fmt.Sprint(count), strings.Repeat(one, count))), Options{}, func(p *Payment) error {
		if p.Index == 100 || p.Index == count-100 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = append(heap, stats.HeapAlloc)
		}
		return nil
	})
	if err != nil || len(heap) != 2 || heap[1] > heap[0]+256<<10 {
		t.Errorf("heap %v, %v", heap, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{cleanCSV, cleanXML, cleanNACHA} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		summary, payments := read(t, file)
		totals := map[string]int64{}
		for _, p := range payments {
			if p.Currency != "" {
				totals[p.Currency] += p.Amount
			}
			payable := p.Amount > 0 && p.Currency != "" && p.Name != "" && (p.IBAN != "" || p.BankCode != "" && p.AccountNumber != "") &&
				len([]rune(p.Name)) <= maxName && len([]rune(p.Reference)) <= maxReference
			if len(p.Problems) == 0 && !payable {
				t.Errorf("no problem with %+v", p)
			}
		}
		if summary.Count != len(payments) || !reflect.DeepEqual(totals, summary.Totals) {
			t.Errorf("%+v does not sum up %+v", summary, payments)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	const count = 100_000
	entry := nachaEntryRecord(22, 100, "Ada Quill", 1)
	for name, file := range map[Format]string{
		CSV:     csvHeader + strings.Repeat("Zoë Quill,"+ibanA+",1.00,EUR,Invoice 1\n", count),
		Pain001: pain001(count, fmt.Sprint(count), strings.Repeat(transaction("E-1", "1.00", "Zoë Quill", ibanA), count)),
		NACHA:   nacha("PPD", count, count, 0, 100*count, strings.Repeat(entry, count)),
	} {
		b.Run(string(name), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				if s, err := Read(strings.NewReader(file), Options{}, nil); err != nil || s.Count != count || len(s.Problems) > 0 {
					b.Fatal(s.Problems, err)
				}
			}
		})
	}
}
