package fraud

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"sluice/shared/money"
)

const noon = 20_000*day + 12*hour

// pay makes the nth payment, to a payee of its own.
func pay(n uint64, at, amount int64) Payment {
	hash := (n + 1) * 0x9E3779B97F4A7C15
	return Payment{ID: "tr_" + strconv.FormatUint(n, 10), At: at, Amount: amount, Currency: "EUR", Payee: hash, Fingerprint: hash}
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// store trims, encodes and reloads, as the fraud step does between batches, and returns the item's size.
func store(t testing.TB, a *Activity) int {
	t.Helper()
	a.Trim()
	item, err := msgpack.Marshal(a)
	if err != nil {
		t.Fatal(err)
	}
	*a = Activity{}
	if err := msgpack.Unmarshal(item, a); err != nil {
		t.Fatal(err)
	}
	return len(item)
}

func TestFirstPayment(t *testing.T) {
	p := pay(0, noon, 123_456)
	p.Channel, p.Rail, p.NewPayee = "web", "wire", true
	want := Features{Amount: 123_456, Major: 1234, Worth: 1234, Currency: "EUR", Channel: "web", Rail: "wire",
		NewPayee: true, Count1h: 1, Count24h: 1, Sum24h: 123_456, Payees24h: 1}
	if got := new(Activity).Observe(p); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMajorAndWorth(t *testing.T) {
	for currency, want := range map[string][2]int64{
		"USD": {50_000, 50_000}, "JPY": {5_000_000, 50_000}, "KWD": {5000, 5000}, "IDR": {50_000, 5},
	} {
		if f := describe(Payment{Amount: 5_000_000, Currency: currency}); [2]int64{f.Major, f.Worth} != want {
			t.Errorf("%s: major %d and worth %d, want %v", currency, f.Major, f.Worth, want)
		}
	}
	for code := range unitsPerEuro {
		if _, ok := money.Digits(code); !ok {
			t.Errorf("%s is not a currency", code)
		}
	}
}

// Against a record of every payment, with arrivals out of order and redeliveries of any age.
func TestWindowsAgreeWithFullHistory(t *testing.T) {
	for _, gap := range []int64{20, 10 * second, 10 * minute, 8 * hour} {
		random := seeded()
		var a Activity
		var all []Payment
		now := int64(noon)
		for n := range uint64(1500) {
			now += random.Int64N(gap)
			p := pay(n, now-random.Int64N(min(5*gap, 40*second)), 1+random.Int64N(100_000))
			p.Payee = random.Uint64N(50)
			all = append(all, p)
			got := a.Observe(p)
			least, most := exact(all, p.At-hour, p.At-day), exact(all, p.At-hour-5*minute, p.At-day-hour)
			for i, value := range [4]int64{got.Count1h, got.Count24h, got.Sum24h, got.Payees24h} {
				if value < least[i] || value > most[i] {
					t.Fatalf("gap %d, payment %d, feature %d: %d is outside %d to %d", gap, n, i, value, least[i], most[i])
				}
			}
			if n%7 == 0 {
				store(t, &a)
				if again := all[random.IntN(len(all))]; again.At > now-day {
					a.Observe(again)
				}
			}
		}
	}
}

// exact returns count_1h, count_24h, sum_24h and payees_24h.
func exact(all []Payment, hourStart, dayStart int64) (totals [4]int64) {
	var payees [50]bool
	for _, p := range all {
		if p.At >= hourStart {
			totals[0]++
		}
		if p.At >= dayStart {
			totals[1]++
			totals[2] += p.Amount
			if !payees[p.Payee] {
				payees[p.Payee] = true
				totals[3] = min(MaxPayees, totals[3]+1)
			}
		}
	}
	return totals
}

func TestRedeliveredBatchKeepsHabitAndDuplicates(t *testing.T) {
	var a Activity
	var batch []Payment
	var first []Features
	for n, amount := range []int64{10, 50, 30, 20, 40, 9000, 9000, 9000, 9000, 9000, 9000} {
		p := pay(uint64(len(batch)), noon+int64(n), amount)
		if amount == 9000 {
			p.Fingerprint = 7
		}
		batch, first = append(batch, p), append(first, a.Observe(p))
	}
	if first[4].UsualAmount != 0 || first[5].UsualAmount != 30 || first[5].Duplicate || !first[6].Duplicate {
		t.Fatalf("first delivery: %+v", first[4:7])
	}
	store(t, &a)
	for i, p := range batch {
		if f := a.Observe(p); f.UsualAmount != first[i].UsualAmount || f.Duplicate != first[i].Duplicate || f.Count1h != 11 {
			t.Errorf("payment %d was %+v, and is now %+v", i, first[i], f)
		}
	}
}

func TestDuplicateLapsesAfterADay(t *testing.T) {
	for wait, want := range map[int64]bool{day: true, day + 1: false} {
		var a Activity
		p := pay(0, noon, 100)
		a.Observe(p)
		store(t, &a)
		p.ID, p.At = "another", noon+wait
		if got := a.Observe(p).Duplicate; got != want {
			t.Errorf("after %d ms: duplicate is %t", wait, got)
		}
	}
}

func TestFileWithOneTimeIsCountedInFull(t *testing.T) {
	var a Activity
	for n := range uint64(5000) {
		a.Observe(pay(n, noon, 100))
		if n%500 == 499 {
			a.Observe(pay(10_000+n, noon+minute, 100)) // a single transfer overtakes the rest
			store(t, &a)
		}
	}
	if f := a.Observe(pay(4999, noon, 100)); f.Count1h != 5010 {
		t.Errorf("counted %d of 5010", f.Count1h)
	}
}

func TestLargePaymentBehindTheFloorIsCountedOnce(t *testing.T) {
	var a Activity
	for n := range uint16(100) {
		a.Observe(pay(uint64(n), noon+int64(n)*10*second, 1))
	}
	for range 3 {
		store(t, &a)
		if f := a.Observe(pay(100, noon+1, 5000)); f.Sum24h != 5100 || f.Count1h != 101 {
			t.Fatalf("got %+v", f)
		}
	}
}

func TestSumsSaturate(t *testing.T) {
	var a Activity
	var f Features
	for n := range uint16(3000) {
		f = a.Observe(pay(uint64(n), noon+int64(n)*2*second, money.MaxAmount))
	}
	if f.Sum24h != math.MaxInt64 {
		t.Errorf("sum is %d", f.Sum24h)
	}
}

func TestItemSize(t *testing.T) {
	for name, c := range map[string]struct {
		gapMicros, payments int64
		batch               uint64
		limit               int
	}{
		"hourly":          {hour * 1000, 100, 1, 800},
		"every 3 seconds": {3_000_000, 32_000, 50, 800},
		"8,000 a second":  {125, 20_000, 400, 16_000},
	} {
		var a Activity
		random, largest, n := seeded(), 0, uint64(0)
		for i := range c.payments {
			a.Observe(pay(n, noon+i*c.gapMicros/1000, 1+random.Int64N(1_000_000)))
			if n++; n%c.batch == 0 {
				largest = max(largest, store(t, &a))
			}
		}
		t.Logf("%s: %d bytes", name, largest)
		if largest > c.limit {
			t.Errorf("%s: %d bytes, over %d", name, largest, c.limit)
		}
	}
}

func TestUnreadableItemIsAnError(t *testing.T) {
	for want, s := range map[string]stored{
		"damaged":  {Version: formatVersion, Recent: []byte{2, 1, 2, 3}},
		"format 2": {Version: 2},
	} {
		item, err := msgpack.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		if err := msgpack.Unmarshal(item, new(Activity)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// One operation is one payment, with its share of loading and storing the item.
func BenchmarkObserve(b *testing.B) {
	for name, c := range map[string]struct {
		gapMicros int64
		batch     uint64
	}{"ordinary": {3_000_000, 1}, "hot": {125, 400}} {
		b.Run(name, func(b *testing.B) {
			var a Activity
			for n, micros := uint64(1), int64(0); b.Loop(); n, micros = n+1, micros+c.gapMicros {
				a.Observe(pay(n, noon+micros/1000, 5000))
				if n%c.batch == 0 {
					store(b, &a)
				}
			}
		})
	}
}
