package store

import (
	"context"

	"sluice/shared/codec"
	"sluice/shared/port"
	"sluice/shared/saga"
)

// lag is when the orchestrator last read one of a tenant's transfers only after its deadline.
type lag struct {
	At saga.Time `msgpack:"n"`
}

func lagKey(tenant string) port.Key { return KeyOf("lag", tenant, "") }

// NoteLag tells the sweeper that the tenants' transfers are waiting in the log. A note that fails costs them an attempt at most.
func (s *Store) NoteLag(ctx context.Context, tenants []string) {
	if len(tenants) == 0 {
		return
	}
	txs := make([]port.Tx, len(tenants))
	for i, tenant := range tenants {
		txs[i] = port.Tx{port.Overwrite(lagKey(tenant), codec.EncodeItem(&lag{s.Now()}))}
	}
	s.Table.Commit(ctx, txs...)
}

// Lagging reports whether the orchestrator is reading the tenant's log, but late.
func (s *Store) Lagging(ctx context.Context, tenant string) (bool, error) {
	last, _, err := Peek[lag](ctx, s.Table, port.Consistent, lagKey(tenant))
	return err == nil && last.At.Add(saga.AnswerWithin) > s.Now(), err
}
