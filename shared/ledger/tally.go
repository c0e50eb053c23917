package ledger

import (
	"cmp"
	"math"

	"sluice/shared/saga"
)

// Tally adds up an account's transfers and movements, in any order and in constant memory.
type Tally struct {
	Position Position
	// UpTo, if set, leaves later statement lines out of Chains.
	UpTo saga.Time

	balance int64
	// links sums mix(after) - mix(before) over the lines. Where each line starts from the balance that another
	// left, all cancel but the first and the last.
	links uint64
}

// AddTransfer counts a transfer.
func (t *Tally) AddTransfer(transfer *saga.Transfer) {
	t.Position.AddTransfer(transfer)
	for _, entry := range transfer.Entries {
		t.line(entry.At, entry.Amount, entry.Balance)
	}
}

// AddMovement counts a movement.
func (t *Tally) AddMovement(m *Movement) {
	t.Position.AddMovement(m)
	t.line(m.At, m.Amount, m.Balance)
}

func (t *Tally) line(at saga.Time, amount, balance int64) {
	if at <= cmp.Or(t.UpTo, math.MaxInt64) {
		t.balance += amount
		t.links += mix(balance) - mix(balance-amount)
	}
}

// Chains reports whether the statement's lines lead, each from the balance that another left, from zero to balance.
func (t *Tally) Chains(balance int64) bool {
	return t.balance == balance && t.links == mix(balance)-mix(0)
}

// mix is SplitMix64's finalizer.
func mix(balance int64) uint64 {
	x := uint64(balance)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Books is the tallies of many accounts.
type Books[K comparable] map[K]*Tally

// Of returns an account's tally, which starts empty.
func (b Books[K]) Of(account K) *Tally {
	tally := b[account]
	if tally == nil {
		tally = &Tally{}
		b[account] = tally
	}
	return tally
}
