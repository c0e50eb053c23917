package screening_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/shared/screening"
)

// Every party in these tests is invented.
func invented() []screening.Entry {
	person := func(uid, name string, aliases ...string) screening.Entry {
		return screening.Entry{List: "TEST", UID: uid, Kind: screening.Person, Name: name, Aliases: aliases}
	}
	entries := []screening.Entry{
		{
			List: "TEST", UID: "1", Kind: screening.Person, Name: "ZHUKHLOV, Yevgeniy Aleksandrovich",
			WeakAliases: []string{"Silver Heron"}, BirthDates: []string{"1961-04-01"}, Countries: []string{"RU"},
		},
		person("2", "AL-QARFANI, Muhammad Abd al-Karim", "Abu Tamrah al-Washiqi"),
		person("3", "PEDRALVO MUNECAS, Jose Ramon"),
		person("4", "KIM, Pyol-hwi"),
		{List: "TEST", UID: "5", Name: "LIMITED LIABILITY COMPANY BRINDLEWICK TRADING"},
		{List: "TEST", UID: "6", Name: "VOSTRAGAZ"},
		{List: "TEST", UID: "7", Kind: screening.Craft, Name: "MARIGOLD"},
		person("9", "ORVANE, Telmo"),
		{List: "TEST", UID: "10", Name: "VENTURES S.A."},
		{List: "TEST", UID: "11", Name: "QUORRIN VENTURES", Aliases: []string{"QUORIN VENTURES"}},
		person("8", "SALIM, Hasan Tariq"),
	}
	for i := range 400 { // these make three words common
		filler := fmt.Sprintf("X%c%cq", 'a'+i%20, 'a'+i/20)
		entries = append(entries, person("p"+filler, filler+", Hasan Salim"),
			screening.Entry{List: "OTHER", UID: "o" + filler, Name: filler + " TRADING"})
	}
	return entries
}

var index = sync.OnceValue(func() *screening.Index { return screening.Build(invented()) })

func topUID(ix *screening.Index, p screening.Party) string {
	if hits := ix.Screen(p); len(hits) > 0 {
		return hits[0].UID
	}
	return ""
}

func TestVariantsHitAndOthersClear(t *testing.T) {
	for uid, names := range map[string][]string{
		"1": {
			"Yevgeniy Aleksandrovich Zhukhlov", "zhukhlov yevgeniy", "Evgenii Alexandrovich Zhukhlov", "Евгений Жухлов",
			"Dr. Evgeny Zhukhlov", "Yevgeniy Zhuhklov", "Y. A. Zhukhlov", "YevgeniyAleksandrovich Zhukhlov",
			"Yevgeniy Zhukh\u200blov", "Yevgeniy Z\u041dukhlov", "Ｙｅｖｇｅｎｉｙ Zhukhlov", "Payment to Yevgeniy Zhukhlov, Oslo",
			strings.Repeat("lorem ipsum ", 47) + "Yevgeniy Aleksandrovich Zhukhlov" + strings.Repeat(" dolor", 90),
		},
		"2": {
			"Mohamed Abdelkarim El Karfani", "Muhammad Abd alkarim Al-Qarfani", "Mohammed Alqarfani", "Abou Tamra Washiqi",
			"محمد عبد الكريم القرفاني",
		},
		"3":  {"José Ramón Pedralvo Muñecas", "Jose Pedralvo Munecas", "Jose Ramon Pedralvo"},
		"4":  {"Pyol Hwi Kim", "Kim Pyolhwi", "KimPyolHwi", "김별휘"},
		"5":  {"Brindlewick Trading Ltd", "OOO Brindlewick Trading", "Brindle Wick Trading L.L.C.", "Brindlewik Trading"},
		"6":  {"Vostragaz", "PJSC Vostragas", "Vostragaz Trading Oslo"},
		"7":  {"Marigold"},
		"8":  {"Hassan Tarek Salim", "Hasan Salim"},
		"9":  {"Telmo Ramon Orvane", "Telmo Orvane"},
		"10": {"Ventures Ltd"},
		"": {
			"", " ", "!?.,", "\x00\xff", "Zhukhlov", "Pavel Zhukhlov", "B. Zhukhlov", "Yevgeniya Zhukhlova", "Silver Heron",
			"Jose Ramon Ortega", "Kim Min-jun", "Ashford Trading LLC", "Limited Liability Company", "Marigold Bakery Ltd",
			"Ashford Ventures Ltd", "Marigold Hansen", "Hasan Walid Salim", "H. Salim", "王小明", "Load account 17",
		},
	} {
		for _, name := range names {
			party := screening.Party{Name: name}
			best, _ := index().Best(party)
			if got := topUID(index(), party); got != uid || best.Score >= screening.DefaultThreshold != (uid != "") {
				t.Errorf("%q hit %q, want %q; best %+v", name, got, uid, best)
			}
		}
	}
}

func TestHitExplainsItself(t *testing.T) {
	hits := index().Screen(screening.Party{Name: "abu tamrah al washiqi"})
	if len(hits) != 1 || hits[0].EntryDigest == "" {
		t.Fatalf("hits = %+v", hits)
	}
	want := screening.Hit{
		List: "TEST", UID: "2", Name: "AL-QARFANI, Muhammad Abd al-Karim", Alias: "Abu Tamrah al-Washiqi", Score: 1,
		EntryDigest: hits[0].EntryDigest, ListVersion: index().Version(),
	}
	if hits[0] != want {
		t.Errorf("hit = %+v, want %+v", hits[0], want)
	}
}

func TestBirthDateAndCountrySharpen(t *testing.T) {
	const exact, loose, looser = "Yevgeniy Aleksandrovich Zhukhlov", "Yevgeniy Zhekhlav", "Yevgeniy Zhikhlav"
	for _, c := range []struct {
		party screening.Party
		hits  bool
	}{
		{screening.Party{Name: "Silver Heron", BirthDate: "1961-04-01"}, true},
		{screening.Party{Name: "Silver Heron", BirthDate: "1961-09-09", Country: "RU"}, false},
		{screening.Party{Name: exact, BirthDate: "1999-01-01", Country: "FR"}, true},
		{screening.Party{Name: loose}, true},
		{screening.Party{Name: loose, BirthDate: "1999"}, false},
		{screening.Party{Name: loose, BirthDate: "unknown"}, true},
	} {
		if got := topUID(index(), c.party) == "1"; got != c.hits {
			t.Errorf("%+v: hit = %v, want %v", c.party, got, c.hits)
		}
	}
	var last float64
	for _, p := range []screening.Party{{}, {Country: "ru"}, {BirthDate: "1961"}, {BirthDate: "1961-04-01"}} {
		p.Name = looser
		best, _ := index().Best(p)
		if best.Score <= last {
			t.Errorf("%+v scored %v, want more than %v", p, best.Score, last)
		}
		last = best.Score
	}
}

func TestAnUnconfirmedFactClearsNobody(t *testing.T) {
	const barely = "Prof Dr Hasan Salim Jr"
	for _, party := range []screening.Party{{Name: barely}, {Name: barely, Country: "FR", BirthDate: "1980"}} {
		if got := topUID(index(), party); got != "8" {
			t.Errorf("%+v hit %q", party, got)
		}
	}
}

func TestAtMostFiveEntriesBestFirst(t *testing.T) {
	var entries []screening.Entry
	for i := range 7 {
		entries = append(entries, screening.Entry{
			List: "TEST", UID: fmt.Sprint(i), Name: "Brindlewick Harbor", Aliases: []string{"Brindlewick Harbor Ltd"},
		})
	}
	entries[6].Name = "Brindlewick Harbour"
	var got []string
	for _, hit := range screening.Build(entries).Screen(screening.Party{Name: "Brindlewick Harbour"}) {
		got = append(got, hit.UID)
	}
	if want := []string{"6", "0", "1", "2", "3"}; !slices.Equal(got, want) {
		t.Errorf("uids = %v, want %v", got, want)
	}
}

// Screen skips names that Best scores, so this checks that it skips no alert, and that searches share no state.
func TestScreenAgreesWithBestAcrossGoroutines(t *testing.T) {
	words := strings.Fields(`Yevgeniy Zhukhlov Zhuklov Aleksandrovich al Abd Karim Qarfani Muhammad Kim Pyol hwi Brindlewick
		Trading LLC Vostragaz Hasan Salim Tariq Y. & , 7 to é 王 ع Xaaq`)
	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			random, alerts := rand.New(rand.NewPCG(seed, 0)), 0
			for range 400 {
				var party screening.Party
				for range 1 + random.IntN(5) {
					party.Name += words[random.IntN(len(words))] + " "
				}
				hits := index().Screen(party)
				best, _ := index().Best(party)
				if best.Score >= screening.DefaultThreshold != (len(hits) > 0) || len(hits) > 0 && hits[0] != best {
					t.Errorf("seed %d, %q: Screen = %+v, Best = %+v", seed, party.Name, hits, best)
				}
				alerts += len(hits)
			}
			if alerts == 0 {
				t.Errorf("seed %d never alerted", seed)
			}
		})
	}
	group.Wait()
}

func TestEveryListedNameHitsItself(t *testing.T) {
	entries := append(invented(), screening.Entry{List: "TEST", UID: "long", Name: strings.Repeat("z", 200) + "k"},
		screening.Entry{List: "TEST", UID: "legal", Name: "The Company"},
		screening.Entry{List: "TEST", UID: "twice", Kind: screening.Person, Name: "DRAVIK, Dravik Oren"})
	ix := screening.Build(append(entries, screening.Entry{List: "TEST", UID: "blank", Kind: screening.Person, Name: "..."}))
	for _, e := range entries {
		if best, _ := ix.Best(screening.Party{Name: e.Name}); best.UID != e.UID || best.Score != 1 {
			t.Errorf("%q: best = %+v", e.Name, best)
		}
	}
}

func TestVersionAndDigestFollowContent(t *testing.T) {
	digest := func(ix *screening.Index, name string) string {
		best, _ := ix.Best(screening.Party{Name: name})
		return best.EntryDigest
	}
	entries := invented()
	entries[0].Countries = []string{"RU", "RU"}
	slices.Reverse(entries)
	if got := screening.Build(entries).Version(); got != index().Version() {
		t.Errorf("reordering changed the version to %s", got)
	}
	entries = invented()
	entries[0].Programs = []string{"NEW"}
	changed := screening.Build(entries)
	if changed.Version() == index().Version() || digest(changed, "Yevgeniy Zhukhlov") == digest(index(), "Yevgeniy Zhukhlov") {
		t.Error("a changed entry kept its digest or the list its version")
	}
	if digest(changed, "Vostragaz") != digest(index(), "Vostragaz") {
		t.Error("an unchanged entry has a new digest")
	}
}

func TestStoredIndex(t *testing.T) {
	stored := index().Bytes()
	opened, err := screening.Open(stored)
	if err != nil {
		t.Fatal(err)
	}
	party := screening.Party{Name: "Evgeny Zhukhlov", BirthDate: "1961"}
	if got, want := opened.Screen(party), index().Screen(party); len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("hits = %+v, want %+v", got, want)
	}
	if got, want := opened.Counts(), map[string]int{"TEST": 411, "OTHER": 400}; !reflect.DeepEqual(got, want) {
		t.Errorf("counts = %v, want %v", got, want)
	}
	flipped := slices.Clone(stored)
	flipped[len(flipped)/2] ^= 1
	for _, c := range []struct{ data, want string }{
		{"", "not a screening index"},
		{string(stored[:len(stored)-9]), "checksum"},
		{string(flipped), "checksum"},
		{strings.Replace(string(stored), "index ", "index 9", 1), "another format version"},
	} {
		if _, err := screening.Open([]byte(c.data)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("error = %v, want %q", err, c.want)
		}
	}
}

func TestEmptyIndexMatchesNothing(t *testing.T) {
	ix, err := screening.Open(screening.Build(nil).Bytes())
	if err != nil {
		t.Fatal(err)
	}
	if best, ok := ix.Best(screening.Party{Name: "Anna Berg"}); ok {
		t.Errorf("best = %+v", best)
	}
}

func TestSandbox(t *testing.T) {
	for name, want := range map[string]string{screening.SandboxListedName: "1", "Viktor Lindqvist": ""} {
		if got := topUID(screening.Sandbox(), screening.Party{Name: name, BirthDate: "2001", Country: "DE"}); got != want {
			t.Errorf("%q hit %q, want %q", name, got, want)
		}
	}
}

func BenchmarkScreen(b *testing.B) {
	for label, name := range map[string]string{
		"clear": "Greta Oakwood-Visser", "hit": "Evgeny Zhukhlov", "common words": strings.Repeat("Hasan Salim ", 11),
	} {
		b.Run(label, func(b *testing.B) {
			b.ReportAllocs()
			for ix := index(); b.Loop(); {
				ix.Screen(screening.Party{Name: name})
			}
		})
	}
}
