package verify

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"sluice/shared/access"
	"sluice/shared/archive"
	"sluice/shared/codec"
	"sluice/shared/event"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/webhook"
)

// expectation is what the log must hold of a scanned item, in 32 bytes.
type expectation struct {
	key     uint64 // hashed
	version int64
	logged  int64  // the newest version up to that which the log holds
	digest  uint32 // of what that fact must say
	kind    uint16
	needs   need
	has     need
}

type need uint8

const (
	anyFact  need = 1 << iota
	sameFact      // its newest fact matches the digest
	opening       // the fact of its acceptance
	// byMeaning marks a digest of the decoded item, for one that also changes in ways that need no fact.
	byMeaning
)

type logCheck struct {
	*Audit
	seed maphash.Seed
	// expected is split by key, so that no slice is large when it grows, or when it is searched.
	expected [4096][]expectation
	kinds    []string
	// loggedKinds leaves out the derived items, which the log knows nothing of.
	loggedKinds map[uint16]bool
	reported    map[uint64]bool
}

func checkLog(a *Audit) check {
	c := &logCheck{Audit: a, seed: maphash.MakeSeed(), loggedKinds: map[uint16]bool{}, reported: map[uint64]bool{}}
	for _, kind := range []string{store.KindTransfer, store.KindAccount, store.KindMovement, access.Kind} {
		c.loggedKinds[c.kindOf(kind)] = true
	}
	return check{Item: c.expect, Finish: c.finish}
}

// kindOf numbers the kinds of item as they are met.
func (c *logCheck) kindOf(kind string) uint16 {
	i := slices.Index(c.kinds, kind)
	if i < 0 {
		i, c.kinds = len(c.kinds), append(c.kinds, strings.Clone(kind))
	}
	return uint16(i)
}

func (c *logCheck) digest(s *scanned, needs need) uint32 {
	value := s.Value
	if t := s.Transfer; t != nil && needs&byMeaning != 0 {
		value = codec.Encode([]any{t.Status(), t.Funds, t.Account, t.Amount, t.Sealed, t.Claims, t.Approvers})
	} else if s.Account != nil {
		settings := *s.Account
		settings.Position, settings.Unlogged = ledger.Position{}, nil
		value = codec.Encode(&settings)
	}
	return uint32(maphash.Bytes(c.seed, value))
}

// unchecked are the kinds of item that come in great numbers and need no fact: payee markers and list pages,
// which are derived, and webhook deliveries, whose facts say only whether they are owed.
var unchecked = []string{store.KindPayee, "i", webhook.Kind}

func (c *logCheck) part(key uint64) *[]expectation { return &c.expected[key%uint64(len(c.expected))] }

func (c *logCheck) expect(s *scanned) {
	if slices.Contains(unchecked, s.Kind) {
		return
	}
	e := expectation{key: maphash.Comparable(c.seed, s.Key), version: s.Version, kind: c.kindOf(s.Kind), needs: anyFact | sameFact}
	switch t := s.Transfer; {
	case s.Err != nil:
		e.needs = 0
	case t != nil && (store.Active.On(s.Item) || !store.AtRest(t)):
		e.needs = 0
		if t.Checked() {
			e.needs = anyFact | opening
		}
	case store.Active.On(s.Item): // its fact is still owed
		e.needs = 0
	case t != nil && t.Stage == saga.StageDone:
		e.needs |= opening
	case t != nil:
		e.needs |= opening | byMeaning
	case s.Account != nil:
		e.needs |= byMeaning
	}
	if s.Transfer != nil && !s.Transfer.Checked() { // it may have ended before its acceptance was logged
		e.needs &^= opening
	}
	e.digest = c.digest(s, e.needs)
	*c.part(e.key) = append(*c.part(e.key), e)
}

func (c *logCheck) find(key port.Key) *expectation {
	hash := maphash.Comparable(c.seed, key)
	part := *c.part(hash)
	i, found := slices.BinarySearchFunc(part, hash, func(e expectation, key uint64) int { return cmp.Compare(e.key, key) })
	if !found {
		return nil
	}
	return &part[i]
}

func (c *logCheck) finish(ctx context.Context) error {
	for _, part := range &c.expected {
		slices.SortFunc(part, func(x, y expectation) int { return cmp.Compare(x.key, y.key) })
	}
	// In the order that records move, so that none slips between two reads.
	err := archive.Missed(ctx, c.Store.Failures, func(name string, batch port.FailedBatch) error {
		c.found(NotArchived, "failed batch "+name, "the archive may lack its %d records until it is redriven", len(batch.Records))
		return c.read(ctx, batch.Records)
	})
	if err != nil {
		return err
	}
	if err := c.Tail(ctx, func(records [][]byte) error {
		c.progress("reading the stream", c.Facts, 0)
		return c.read(ctx, records)
	}); err != nil {
		return err
	}
	if err := c.readArchive(ctx); err != nil {
		return err
	}
	return c.nameUnlogged(ctx)
}

func (c *logCheck) readArchive(ctx context.Context) error {
	total, err := archive.Count(ctx, c.Store.Archive)
	if err != nil {
		return err
	}
	return archive.Walk(ctx, c.Store.Archive, "", func(files []archive.File) error {
		for _, file := range files {
			if file.Err != nil {
				c.found(ArchiveFile, file.Name, "it is damaged")
			} else if err := c.read(ctx, file.Records); err != nil {
				return err
			}
		}
		c.ArchiveFiles += len(files)
		c.progress("reading the archive", c.ArchiveFiles, total)
		return nil
	})
}

func (c *logCheck) read(ctx context.Context, records [][]byte) error {
	var ahead []archive.Fact
	var keys []port.Key
	archive.EachFact(records, func(fact *archive.Fact) { // what cannot be read is in the quarantine
		c.Facts++
		if kind, _, _ := store.ParseKey(fact.Key()); kind == webhook.Kind {
			return
		}
		e := c.find(fact.Key())
		if e != nil && fact.Kind.Has(event.FlagOpened) {
			e.has |= opening
		}
		if e == nil || fact.Version > e.version {
			ahead, keys = append(ahead, *fact), append(keys, fact.Key())
		} else if c.loggedKinds[e.kind] = true; fact.Version > e.logged {
			s := &scanned{Item: fact.Item()}
			if e.needs&byMeaning != 0 {
				s = decode(s.Item)
			}
			e.logged, e.has = fact.Version, e.has&^sameFact|anyFact
			if c.digest(s, e.needs) == e.digest {
				e.has |= sameFact
			}
		}
	})
	// A fact is stored before it is logged, so one that came after the scan is in the table by now.
	items, err := c.Store.Table.Get(ctx, port.Consistent, keys...)
	for i, item := range items {
		if key := maphash.Comparable(c.seed, item.Key); item.Version < ahead[i].Version && !c.reported[key] {
			c.reported[key] = true
			c.found(NotInTable, subject(item.Key), "the log has version %d, but the table has %d", ahead[i].Version, item.Version)
		}
	}
	return err
}

func (c *logCheck) lacks(e *expectation) need {
	if e == nil || !c.loggedKinds[e.kind] || c.reported[e.key] {
		return 0
	}
	return e.needs &^ (e.has | byMeaning)
}

// nameUnlogged scans again, since only the hashes of keys were kept.
func (c *logCheck) nameUnlogged(ctx context.Context) error {
	if !slices.ContainsFunc(c.expected[:], func(part []expectation) bool {
		return slices.ContainsFunc(part, func(e expectation) bool { return c.lacks(&e) != 0 })
	}) {
		return nil
	}
	return c.scan(ctx, func(s *scanned) {
		switch lacks := c.lacks(c.find(s.Key)); {
		case lacks&anyFact != 0:
			c.found(NotInLog, subject(s.Key), "the log has no fact of it: is an archive file missing?")
		case lacks&sameFact != 0:
			c.found(DiffersInLog, subject(s.Key), "its newest fact says otherwise: it was changed in the table alone, or an archive file is missing")
		case lacks&opening != 0:
			c.found(NotInLog, subject(s.Key), "the log lacks its acceptance: is an archive file missing?")
		}
	})
}
