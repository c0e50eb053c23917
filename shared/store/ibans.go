package store

import (
	"context"
	"strconv"

	"sluice/shared/codec"
	"sluice/shared/ledger"
	"sluice/shared/port"
	"sluice/shared/vault"
)

// maxSharingIBAN is far above one account for each currency.
const maxSharingIBAN = 200

// ibanPartition holds one item for each account that has the IBAN, under a keyed hash of it.
func (s *Store) ibanPartition(ctx context.Context, tenant, iban string) (string, error) {
	key, err := s.Vault.Key(ctx, vault.Owner{Tenant: tenant})
	if err != nil {
		return "", err
	}
	return KeyOf("iban", tenant, strconv.FormatUint(key.Tag("iban", iban), 36)).Partition, nil
}

func (s *Store) ibanPointers(ctx context.Context, a *ledger.Account, iban string) ([]port.Write, error) {
	if iban == "" {
		return nil, nil
	}
	partition, err := s.ibanPartition(ctx, a.Tenant, iban)
	return []port.Write{port.Item{Key: port.Key{Partition: partition, Sort: a.ID}}.Next(codec.EncodeItem(a.ID), port.Listing{})}, err
}

// AccountsWithIBAN returns the ids of the accounts that were opened with an IBAN, in order.
func (s *Store) AccountsWithIBAN(ctx context.Context, tenant, iban string) ([]string, error) {
	partition, err := s.ibanPartition(ctx, tenant, iban)
	if err != nil {
		return nil, err
	}
	items, err := s.Table.Query(ctx, port.Range{Partition: partition, Limit: maxSharingIBAN})
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = item.Key.Sort
	}
	return ids, err
}
