package audit

import (
	"context"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/vault"
)

// Report is what Verify found.
type Report struct {
	Entries, Checkpoints int
	Problems             []error // each is an ErrBroken
}

// Verify checks every trail against its chain, its seals and its checkpoints. Its error means that it could not finish.
// For the entries after the last checkpoint, package verify also compares the table with the log.
func Verify(ctx context.Context, s *store.Store) (report Report, err error) {
	v := verifier{Store: s, report: &report, signed: map[string]map[int64]string{}}
	// The copies are read first: a checkpoint made meanwhile is in the archive before it is among them.
	var newest []*Checkpoint
	for c, err := range store.Records[Checkpoint](ctx, s.Keys, newestKey("").Partition, "") {
		if err != nil {
			return report, err
		}
		newest = append(newest, c)
	}
	if err := v.readCheckpoints(ctx); err != nil {
		return report, err
	}
	for _, c := range newest {
		if v.signed[c.Tenant][c.Sequence] != c.Hash {
			v.problem(broken(c.Tenant, "the archive lacks the checkpoint %s", c.name()))
			v.pin(c)
		}
	}
	tenants, err := Trails(ctx, s)
	if err != nil {
		return report, err
	}
	for _, tenant := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(tenants, maps.Keys(v.signed))))) {
		if err := v.walk(ctx, tenant); errors.Is(err, ErrBroken) {
			v.problem(err)
		} else if errors.Is(err, store.ErrCorrupt) || errors.Is(err, vault.ErrUnreadable) {
			v.problem(broken(tenant, "an entry is unreadable: %v", err))
		} else if err != nil {
			return report, err
		}
	}
	return report, nil
}

type verifier struct {
	*store.Store
	report *Report
	signed map[string]map[int64]string // hashes by tenant and entry
}

func (v *verifier) problem(err error) { v.report.Problems = append(v.report.Problems, err) }

func (v *verifier) pin(c *Checkpoint) {
	if v.signed[c.Tenant] == nil {
		v.signed[c.Tenant] = map[int64]string{}
	}
	v.signed[c.Tenant][c.Sequence] = c.Hash
}

const namesPerList = 1000

func (v *verifier) readCheckpoints(ctx context.Context) error {
	var key ed25519.PrivateKey
	for after := ""; ; {
		names, err := v.Archive.List(ctx, Prefix, after, namesPerList)
		if err != nil || len(names) == 0 {
			return err
		}
		if key == nil {
			if key, err = readSigningKey(ctx, v.Store); errors.Is(err, port.ErrNotFound) {
				v.problem(broken(store.PlatformTenant, "there are checkpoints, but the key that signed them is missing"))
				return nil
			} else if err != nil {
				return err
			}
		}
		for _, after = range names {
			file, err := port.ReadBlob(ctx, v.Archive, after)
			if err != nil {
				return err
			}
			var c Checkpoint
			if json.Unmarshal(file, &c) != nil || c.name() != after || !ed25519.Verify(key.Public().(ed25519.PublicKey), c.statement(), c.Signature) {
				tenant, _, _ := strings.Cut(strings.TrimPrefix(after, Prefix), "/")
				v.problem(broken(tenant, "the checkpoint %s does not bear this deployment's signature", after))
				continue
			}
			v.report.Checkpoints++
			v.pin(&c)
		}
	}
}

// walk returns the first break in a tenant's chain.
func (v *verifier) walk(ctx context.Context, tenant string) error {
	var end head
	for l, err := range links(ctx, v.Store, tenant, 0) {
		if err != nil {
			return err
		} else if err := end.follow(tenant, l); err != nil {
			return err
		}
		hash, pinned := v.signed[tenant][end.Sequence]
		if pinned && hash != hex.EncodeToString(end.Hash) {
			return broken(tenant, "the entries up to %d are not those that were signed: they have been rewritten", end.Sequence)
		} else if err := v.Vault.Open(ctx, vault.Owner{Tenant: tenant}, label, l.Sealed, &Act{}); err != nil {
			return err
		}
		v.report.Entries++
	}
	if reached := slices.Max(slices.AppendSeq([]int64{0}, maps.Keys(v.signed[tenant]))); end.Sequence < reached {
		return broken(tenant, "it has been cut short: it ends at entry %d, and had reached %d", end.Sequence, reached)
	}
	return nil
}
