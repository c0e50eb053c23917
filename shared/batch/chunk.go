package batch

import (
	"context"
	"errors"
	"fmt"

	"sluice/shared/codec"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/vault"
)

const (
	// ChunkLines makes a chunk of about 400 KB. It is part of the stored format.
	ChunkLines = 2048
	// Prefix starts the name of every chunk. They are kept in the archive, because a rebuild has nothing else.
	Prefix = "batches/v1/"
	// Remittance is the key in a line's metadata of text that is too long for its reference.
	Remittance = "remittance"
)

// Line is one payment of a file.
type Line struct {
	Position      int    `msgpack:"n"`
	Where         string `msgpack:"w"`
	EndToEndID    string `msgpack:"e,omitempty"`
	InstructionID string `msgpack:"i,omitempty"`
	BlockID       string `msgpack:"b,omitempty"`

	Account   string          `msgpack:"-"` // empty if a faulty payment has none
	Amount    int64           `msgpack:"m"`
	Currency  string          `msgpack:"c"`
	Rail      string          `msgpack:"r"`
	ExecuteOn string          `msgpack:"x,omitempty"`
	Details   payment.Details `msgpack:"d"`
	Fault     *payment.Reason `msgpack:"f,omitempty"`

	Erased bool `msgpack:"-"` // nothing is left but Position, Account and whether it had a Fault
}

// Request is the transfer that the line asks for today. A day that has passed means at once.
func (l *Line) Request(today string) payment.Request {
	r := payment.Request{Account: l.Account, Amount: l.Amount, Currency: l.Currency, Channel: "file", Rail: l.Rail, Details: l.Details}
	if l.ExecuteOn >= today {
		r.ExecuteOn = l.ExecuteOn
	}
	return r
}

// part is a chunk's lines from one account, sealed under that account's key so that erasure reaches them.
type part struct {
	Account   string `msgpack:"a"`
	Positions []int  `msgpack:"p"`
	Faulty    []int  `msgpack:"f"`
	Sealed    []byte `msgpack:"s"`
}

// ChunkName names the chunk that holds a position.
func (b *Batch) ChunkName(position int) string {
	return fmt.Sprintf("%s%s/%s/%d", Prefix, b.Tenant, b.Folder, position/ChunkLines)
}

// Seal makes a chunk of lines that follow one another from a multiple of ChunkLines.
func (b *Batch) Seal(ctx context.Context, s *store.Store, lines []Line) ([]byte, error) {
	var parts []part
	byAccount := map[string][]*Line{}
	for i := range lines {
		account := lines[i].Account
		if byAccount[account] == nil {
			parts = append(parts, part{Account: account})
		}
		byAccount[account] = append(byAccount[account], &lines[i])
	}
	for i := range parts {
		p := &parts[i]
		key, err := s.Vault.Existing(ctx, vault.Owner{Tenant: b.Tenant, Account: p.Account})
		if err != nil {
			return nil, err
		}
		p.Sealed = key.Seal(b.ChunkName(lines[0].Position), byAccount[p.Account])
		for _, line := range byAccount[p.Account] {
			p.Positions = append(p.Positions, line.Position)
			if line.Fault != nil {
				p.Faulty = append(p.Faulty, line.Position)
			}
		}
	}
	return codec.EncodeItem(parts), nil
}

// Reader unseals a batch's lines, and keeps the last chunk. The zero value is ready.
type Reader struct {
	name  string
	lines []Line
}

// Lines returns the lines from a position up to another, or to the end of its chunk if that comes first.
func (r *Reader) Lines(ctx context.Context, s *store.Store, b *Batch, from, to int) ([]Line, error) {
	first := from - from%ChunkLines
	if name := b.ChunkName(from); name != r.name {
		chunk, err := port.ReadBlob(ctx, s.Archive, name)
		if err != nil && !errors.Is(err, port.ErrNotFound) { // Unseal reports a missing one
			return nil, err
		}
		lines, err := b.Unseal(ctx, s, chunk, first, min(ChunkLines, b.Count-first))
		if err != nil {
			return nil, err
		}
		r.name, r.lines = name, lines
	}
	return r.lines[from-first : min(to-first, len(r.lines))], nil
}

// Unseal opens the chunk that holds count lines from position first.
func (b *Batch) Unseal(ctx context.Context, s *store.Store, chunk []byte, first, count int) ([]Line, error) {
	name := b.ChunkName(first)
	var parts []part
	if codec.DecodeItem(chunk, &parts) != nil {
		return nil, fmt.Errorf("%w: %s is missing or damaged", store.ErrCorrupt, name)
	}
	owners := make([]vault.Owner, len(parts))
	for i, p := range parts {
		owners[i] = vault.Owner{Tenant: b.Tenant, Account: p.Account}
	}
	if err := s.Vault.Preload(ctx, owners...); err != nil {
		return nil, err
	}
	lines, found := make([]Line, ChunkLines), 0
	for i, p := range parts {
		var opened []Line
		err := s.Vault.Open(ctx, owners[i], name, p.Sealed, &opened)
		if errors.Is(err, vault.ErrErased) {
			opened = p.erased()
		} else if err != nil {
			return nil, err
		}
		for _, line := range opened {
			line.Account = p.Account
			lines[uint(line.Position)%ChunkLines] = line
		}
		found += len(opened)
	}
	if found != count {
		return nil, fmt.Errorf("%w: %s holds %d payments, not %d", store.ErrCorrupt, name, found, count)
	}
	return lines[:count], nil
}

// ErasedReason is given for a payment that was never sent, and whose customer has since been erased.
var ErasedReason = payment.Reason{Code: "AC04", Detail: vault.ErrErased.Error()}

func (p *part) erased() []Line {
	lines, faulty := make([]Line, len(p.Positions)), p.Faulty
	for i, position := range p.Positions {
		lines[i] = Line{Position: position, Erased: true}
		if len(faulty) > 0 && faulty[0] == position {
			lines[i].Fault, faulty = &ErasedReason, faulty[1:]
		}
	}
	return lines
}
