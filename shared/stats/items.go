package stats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// levels are the periods that totals are kept for, in UTC.
var levels = [...]time.Duration{time.Minute, time.Hour, 24 * time.Hour}

func floor(at saga.Time, period time.Duration) saga.Time { return at - at%saga.Time(0).Add(period) }

func timeKey(at saga.Time) string { return fmt.Sprintf("%014x", int64(at)) }

func totalsPartition(tenant string, level int) string { return fmt.Sprint("s/", tenant, "/", level) }

// period names the totals of one currency for one minute, hour or day.
type period struct {
	level    int
	start    saga.Time
	currency string
}

// key names one copy of the totals. Copies add up, so writers that collide move to another.
func (p period) key(tenant string, copyNumber int) port.Key {
	return port.Key{Partition: totalsPartition(tenant, p.level), Sort: fmt.Sprint(timeKey(p.start), p.currency, copyNumber)}
}

// standing is the part of a transfer's place in the totals that can change.
type standing struct {
	Status saga.Status `msgpack:"s"`
	Reason string      `msgpack:"j,omitempty"`
}

func standingOf(t *saga.Transfer) standing {
	switch status := t.Status(); status {
	case saga.Stalled:
		return standing{status, t.Stall.Code}
	case saga.Scheduled, saga.Pending, saga.Submitted:
		return standing{Status: status}
	default:
		// An outside service's own code is counted as its step's, which a query knows to hide.
		if t.RefusedInConfidence() && t.Verdicts[saga.Sanctions] == saga.Refuse {
			return standing{status, saga.CodeSanctions}
		} else if t.RefusedInConfidence() {
			return standing{status, saga.CodeFraud}
		}
		return standing{status, t.Reason.Code}
	}
}

// permanent standings are never left, so what they were counted under need not be remembered.
func (s standing) permanent() bool {
	return s.Status == saga.Rejected || s.Status == saga.Returned || s.Status == saga.Cancelled || s.Status == saga.Blocked
}

func (s standing) final() bool { return s.permanent() || s.Status == saga.Settled }

type cell struct {
	Standing standing `msgpack:"s"`
	Channel  string   `msgpack:"h"`
	Rail     string   `msgpack:"r"`
	Measures Measures `msgpack:"m"`
}

// totals is a stored item: one copy of a period's cells.
type totals []*cell

// maxCells keeps an item within the table's limit when a gateway has endless reason codes. The rest count as "other".
const maxCells = 200

func (ts *totals) cell(s standing, channel, rail string) *Measures {
	i := slices.IndexFunc(*ts, func(c *cell) bool { return c.Standing == s && c.Channel == channel && c.Rail == rail })
	if i < 0 && len(*ts) >= maxCells && s.permanent() && s.Reason != "other" {
		return ts.cell(standing{s.Status, "other"}, channel, rail)
	} else if i < 0 {
		i, *ts = len(*ts), append(*ts, &cell{Standing: s, Channel: channel, Rail: rail})
	}
	return &(*ts)[i].Measures
}

// memoSpan is the stretch of acceptance times that share a memo. It holds 100,000 transfers a second.
const memoSpan = 250 * time.Millisecond

// memoKey gives each lane its own memos, or the readers of a busy tenant's shards would all fight over one.
func memoKey(t *saga.Transfer) port.Key {
	return store.KeyOf("sm", t.Tenant, timeKey(floor(t.CreatedAt, memoSpan))+"/"+strconv.Itoa(t.Lane))
}

// memo is a stored item: how each transfer accepted in one span has been counted.
type memo struct {
	Standings []standing `msgpack:"s"`
	// Rows holds for each transfer eight bytes of hashed id, then as uvarints its version and an index into Standings.
	Rows []byte `msgpack:"r"`

	order []uint64
	rows  map[uint64]memoRow
}

type memoRow struct{ version, standing uint64 }

func memoID(t *saga.Transfer) uint64 {
	h := fnv.New64a()
	h.Write([]byte(t.ID))
	return h.Sum64()
}

// Validate unpacks the rows.
func (m *memo) Validate() error {
	m.rows = make(map[uint64]memoRow, len(m.Rows)/10)
	for data := m.Rows; len(data) > 0; {
		version, n := binary.Uvarint(data[min(8, len(data)):])
		if n <= 0 {
			return errors.New("a truncated row")
		}
		index, k := binary.Uvarint(data[8+n:])
		if k <= 0 || index >= uint64(len(m.Standings)) {
			return errors.New("a truncated row")
		}
		id := binary.BigEndian.Uint64(data)
		m.order, m.rows[id], data = append(m.order, id), memoRow{version, index}, data[8+n+k:]
	}
	return nil
}

// advance records a fact, unless a later one has been. It returns how the transfer was counted before, if it was.
func (m *memo) advance(t *saga.Transfer, version int64) (was standing, newer bool) {
	id, now := memoID(t), standingOf(t)
	row, known := m.rows[id]
	if known {
		if was = m.Standings[row.standing]; row.version >= uint64(version) || was.permanent() {
			return was, false
		}
	} else if m.order = append(m.order, id); m.rows == nil {
		m.rows = map[uint64]memoRow{}
	}
	if now.permanent() {
		now.Reason = ""
	}
	index := slices.Index(m.Standings, now)
	if index < 0 {
		index, m.Standings = len(m.Standings), append(m.Standings, now)
	}
	m.rows[id] = memoRow{uint64(version), uint64(index)}
	return was, true
}

func (m *memo) pack() *memo {
	m.Rows = make([]byte, 0, 10*len(m.order))
	for _, id := range m.order {
		m.Rows = binary.AppendUvarint(binary.AppendUvarint(binary.BigEndian.AppendUint64(m.Rows, id), m.rows[id].version), m.rows[id].standing)
	}
	return m
}
