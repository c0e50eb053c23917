package main

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"sluice/shared/screening"
)

// cpuTime is the user and system time that work takes, which other load on the machine disturbs less than the clock.
func cpuTime(work func()) time.Duration {
	now := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail for this process
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	start := now()
	work()
	return now() - start
}

func heapMB() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

func reportSpeed(entries []screening.Entry, samples []sample) error {
	runtime.GOMAXPROCS(1)
	fmt.Println("| Entries | Build | File | Open | Heap | Screen, clears | Screen, all | Best, all |\n|---|---|---|---|---|---|---|---|")
	for _, list := range [][]screening.Entry{entries, tenfold(entries)} {
		var stored []byte
		build := cpuTime(func() { stored = screening.Build(list).Bytes() })
		var ix *screening.Index
		var err error
		before := heapMB()
		open := cpuTime(func() { ix, err = screening.Open(stored) })
		if err != nil {
			return err
		}
		heap := heapMB() - before
		screen := func(p screening.Party) { ix.Screen(p) }
		fmt.Printf("| %d | %v | %.1f MB | %v | %.1f MB | %v | %v | %v |\n", len(list), build.Round(time.Millisecond),
			float64(len(stored))/1e6, open.Round(time.Millisecond), heap, perName(samples, "clear", screen),
			perName(samples, "", screen), perName(samples, "", func(p screening.Party) { ix.Best(p) }))
		runtime.KeepAlive(stored)
	}
	return nil
}

// perName times the samples that expect the given result, or all of them. The index keeps no results between rounds.
func perName(samples []sample, expect string, screen func(screening.Party)) time.Duration {
	const rounds = 5
	names := 0
	total := cpuTime(func() {
		for range rounds {
			for _, s := range samples {
				if expect == "" || s.expect == expect {
					screen(screening.Party{Name: s.query})
					names++
				}
			}
		}
	})
	return (total / time.Duration(max(1, names))).Round(100 * time.Nanosecond)
}

// tenfold models a list ten times as long. In each of nine copies, a name's first word is swapped for that of another
// name and respelt, so common given names and trade words become ten times as frequent and the vocabulary grows.
func tenfold(entries []screening.Entry) []screening.Entry {
	const letters = "bdfklmnrt"
	all := slices.Clone(entries)
	for n := range len(letters) {
		for i, e := range entries {
			other, _, _ := strings.Cut(entries[(i+(n+1)*997)%len(entries)].Name, " ")
			rename := func(name string) string {
				_, rest, _ := strings.Cut(name, " ")
				return letters[n:n+1] + "a" + other + " " + rest
			}
			e.UID, e.Name = e.UID+"-"+strconv.Itoa(n), rename(e.Name)
			for _, aliases := range []*[]string{&e.Aliases, &e.WeakAliases} {
				renamed := make([]string, len(*aliases))
				for j, alias := range *aliases {
					renamed[j] = rename(alias)
				}
				*aliases = renamed
			}
			all = append(all, e)
		}
	}
	return all
}
