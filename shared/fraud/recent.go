package fraud

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
	"sort"
)

// The list holds the newest minListed payments, up to retryListed of the last listedFor, which spans a retry,
// and up to maxListed of the last overtakenBy, which spans ordinary reordering. That keeps an ordinary account's
// item within one DynamoDB write unit, a busy one's within two, and a hot one's within 16.
const (
	minListed   = 20
	listedFor   = 45 * second
	retryListed = 64
	overtakenBy = second
	maxListed   = 1100
)

// indexAfter is about when building the maps becomes cheaper than walking the list.
const indexAfter = 32

// recent lists the latest payments, to recognise a redelivery and a duplicate.
type recent struct {
	list  []sighting
	floor int64 // payments before this time may have left the list

	// Built from list once a batch has searched it indexAfter times.
	searches  int
	positions map[identity]int
	lastSeen  map[uint32]int64 // by fingerprint
}

type identity struct {
	at int64
	id uint32
}

// sighting keeps the two features that the payment itself would otherwise change for its redelivery.
type sighting struct {
	identity
	fingerprint uint32
	usual       int64
	duplicate   bool
}

// find returns p's entry in the list, or a new one for it.
func (r *recent) find(p Payment) (sighting, bool) {
	who := identity{at: p.At, id: crc32.ChecksumIEEE([]byte(p.ID))}
	if r.searches++; r.searches == indexAfter {
		r.positions = make(map[identity]int, len(r.list))
		r.lastSeen = make(map[uint32]int64, len(r.list))
		for i := range r.list {
			r.index(i)
		}
	}
	i, ok := r.positions[who]
	if r.positions == nil {
		i = slices.IndexFunc(r.list, func(s sighting) bool { return s.identity == who })
		ok = i >= 0
	}
	if ok {
		return r.list[i], true
	}
	return sighting{identity: who, fingerprint: uint32(p.Fingerprint & math.MaxUint32)}, false
}

// repeats reports whether a listed payment of the day before has the fingerprint of an unlisted one.
func (r *recent) repeats(s sighting) bool {
	if r.lastSeen == nil {
		return slices.ContainsFunc(r.list, func(l sighting) bool { return l.fingerprint == s.fingerprint && l.at >= s.at-day })
	}
	at, ok := r.lastSeen[s.fingerprint]
	return ok && at >= s.at-day
}

func (r *recent) add(s sighting) {
	r.list = append(r.list, s)
	if r.positions != nil {
		r.index(len(r.list) - 1)
	}
}

func (r *recent) index(i int) {
	s := r.list[i]
	r.positions[s.identity] = i
	r.lastSeen[s.fingerprint] = max(r.lastSeen[s.fingerprint], s.at)
}

// trim evicts the oldest payments, and returns the time of the newest.
func (r *recent) trim() (newest int64) {
	if len(r.list) == 0 {
		return 0
	}
	r.positions, r.lastSeen, r.searches = nil, nil, 0
	slices.SortStableFunc(r.list, func(a, b sighting) int { return cmp.Compare(a.at, b.at) })
	size := len(r.list)
	newest = r.list[size-1].at

	floor := min(newest-listedFor, r.list[max(0, size-minListed)].at)
	floor = max(floor, min(newest-overtakenBy, r.list[max(0, size-retryListed)].at))
	if size > maxListed {
		floor = max(floor, r.list[size-maxListed-1].at+1)
	}
	cut := r.from(floor)
	if size > maxListed && size-cut < maxListed/2 {
		// One millisecond fills much of the list: a file, of which more may follow.
		// Leave the floor open below it, since counting twice is safer than not at all.
		cut = size - maxListed
		floor = r.list[cut].at
	}
	if cut > 0 {
		r.floor = max(r.floor, min(floor, r.list[cut-1].at+1))
		r.list = slices.Delete(r.list, 0, cut)
	}
	return newest
}

// from is the position of the first payment at or after a time, in a sorted list.
func (r *recent) from(at int64) int {
	return sort.Search(len(r.list), func(i int) bool { return r.list[i].at >= at })
}
