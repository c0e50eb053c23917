package load

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/saga"
)

// audit checks that every accepted transfer exists once and ended as it should, that there is no other,
// and that each account holds what its settled transfers left. It waits for transfers only while patient lasts.
func (t *tenant) audit(ctx, patient context.Context) {
	sent := map[string]map[string]int{} // by account, then id
	for n := range t.transfers {
		account := t.request(n).Account
		if sent[account] == nil {
			sent[account] = map[string]int{}
		}
		sent[account][t.transferID(n)] = n
	}
	deposits := t.deposits()
	accounts := slices.Collect(maps.Keys(deposits))
	if !t.Plain {
		accounts = append(accounts, t.account(missingAccount))
	}
	var auditing errgroup.Group
	auditing.SetLimit(t.senders + t.watchers)
	for _, account := range accounts {
		auditing.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, t.Patience)
			defer cancel()
			paid, err := t.auditTransfers(ctx, patient, account, sent[account])
			if deposit, opened := deposits[account]; opened && err == nil {
				err = t.auditBalance(ctx, account, deposit-paid)
			}
			if err != nil {
				t.differ("account %s could not be checked: %v", account, err)
			}
			return nil
		})
	}
	_ = auditing.Wait() // errors are differences
}

func (t *tenant) auditTransfers(ctx, patient context.Context, account string, sent map[string]int) (paid int64, err error) {
	var listed map[string]payment.Transfer
	err = t.persist(ctx, func() error {
		listed = map[string]payment.Transfer{}
		return apiclient.Each(ctx, t.client, "/v1/transfers", url.Values{"account": {account}, "limit": {"1000"}}, func(found payment.Transfer) error {
			listed[found.ID] = found
			return nil
		})
	})
	if err != nil {
		return 0, err
	}
	for id := range listed {
		if _, ours := sent[id]; !ours {
			t.differ("%s is in account %s, and was never sent", id, account)
		}
	}
	for id, n := range sent {
		found, ok := listed[id]
		if !ok && t.transfers[n].accepted == 0 {
			continue // reported already
		} else if !ok || found.Status == saga.Pending || found.Status == saga.Submitted { // lists may trail
			if found, err = t.await(patient, id); err != nil {
				t.differ("%s did not end: %v", id, err)
				continue
			}
		}
		if found.Status == saga.Settled {
			paid += t.request(n).Amount
		}
		t.judge(n, found)
	}
	return paid, nil
}

func (t *tenant) judge(n int, found payment.Transfer) {
	outcome, k := string(found.Status), t.transfers[n].kind
	if found.Reason != nil {
		outcome += " " + found.Reason.Code
	}
	if !k.allows(found) {
		t.differ("%s ended %s, not %s", found.ID, outcome, strings.TrimSpace(fmt.Sprint(k.ends[0], " ", k.code)))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outcomes[outcome]++
}

func (t *tenant) auditBalance(ctx context.Context, id string, want int64) error {
	var account api.Account
	err := t.persist(ctx, func() error { return t.client.Get(ctx, apiclient.AccountPath(id), &account) })
	if err == nil && (account.Available != want || account.Held != 0 || account.Blocked != 0) {
		t.differ("account %s has %d available, %d held and %d blocked, and its transfers leave %d available",
			id, account.Available, account.Held, account.Blocked, want)
	}
	return err
}
