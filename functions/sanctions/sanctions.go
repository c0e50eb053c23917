// Package sanctions screens the payer and the payee. A match sends the transfer to review, funds held.
package sanctions

import (
	"context"
	"errors"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"sluice/shared/ledger"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/screening"
	"sluice/shared/step"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/vault"
	"sluice/shared/watchlist"
)

// New makes the handler.
func New(s *store.Store) port.QueueHandler { return step.Check(s, saga.Sanctions, Checker(s)) }

// Checker is the built-in check.
func Checker(s *store.Store) step.Checker {
	payers, _ := lru.New[payer, []payment.Match](payersKept) // fails only for a size below one
	return func(ctx context.Context, settings *tenant.Settings, transfers []*saga.Transfer) ([]saga.Input, error) {
		freshness := port.Cached
		if slices.ContainsFunc(transfers, rescreening) { // the lists have changed, and this must see it
			freshness = port.Consistent
		}
		began := s.Now()
		lists, err := watchlist.For(ctx, s, settings, freshness)
		answers := make([]saga.Input, len(transfers))
		if errors.Is(err, watchlist.ErrUnusable) {
			s.Metrics.Count(port.ListUnusable, settings.ID, len(transfers))
			for i := range answers {
				answers[i] = saga.Input{Kind: saga.Failed, Reason: saga.Reason{Code: saga.CauseLists, Detail: err.Error()}}
			}
			return answers, nil
		} else if err != nil {
			return nil, err
		}
		batch := screener{Store: s, lists: lists, began: began, payers: map[string][]payment.Match{}, kept: payers}
		accounts, err := s.AccountsOf(ctx, port.Cached, settings.ID, slices.DeleteFunc(slices.Clone(transfers), batch.recallPayer))
		if err = errors.Join(err, s.PreloadKeys(ctx, transfers)); err != nil {
			return nil, err
		}
		for i, t := range transfers {
			if answers[i], err = batch.screen(ctx, t, accounts[t.Account]); err != nil {
				answers[i] = step.Failure(ctx, s, t, "the parties could not be screened", err)
			}
		}
		return answers, nil
	}
}

func rescreening(t *saga.Transfer) bool { return t.Funds == saga.Held }

// payer names a screening of an account's holder. The holder never changes, so it stands until the lists do.
type payer struct{ tenant, account, listVersion string }

const payersKept = 50_000

// screener screens one batch.
type screener struct {
	*store.Store
	kept   *lru.Cache[payer, []payment.Match]
	lists  *watchlist.Lists
	began  saga.Time                  // just before the lists were read
	payers map[string][]payment.Match // by account
}

func (s *screener) screen(ctx context.Context, t *saga.Transfer, account *ledger.Account) (saga.Input, error) {
	answer := saga.Input{Kind: saga.Checked, Verdict: saga.Pass, ListVersion: s.lists.Version, At: s.began}
	details, err := s.Details(ctx, t)
	if err != nil {
		return answer, err
	}
	ofPayer, screened := s.payers[t.Account]
	if !screened && account == nil {
		return step.NoAccount, nil
	} else if !screened {
		if ofPayer, err = s.screenPayer(ctx, t, account); err != nil {
			return answer, err
		}
	}
	party := screening.Party{Name: details.Payee.Name, BirthDate: details.Payee.BirthDate, Country: details.Payee.Country}
	matches, err := s.matches(ctx, t, "payee", details.Payee.Destination(), party)
	if matches = append(matches, ofPayer...); err != nil || len(matches) == 0 {
		return answer, err
	}
	if matches, err = s.uncleared(ctx, t, matches); err != nil || len(matches) == 0 {
		return answer, err
	}
	answer.Verdict, answer.Reason.Code = saga.Review, saga.CodeSanctions
	answer.Note, err = s.SealNote(ctx, t, payment.Note{Source: saga.Sanctions.String(), Matches: matches})
	return answer, err
}

func (s *screener) recallPayer(t *saga.Transfer) bool {
	matches, known := s.kept.Get(payer{t.Tenant, t.Account, s.lists.Version})
	if known {
		s.payers[t.Account] = matches
	}
	return known
}

func (s *screener) screenPayer(ctx context.Context, t *saga.Transfer, account *ledger.Account) ([]payment.Match, error) {
	holder, err := s.Holder(ctx, account)
	if err != nil {
		return nil, err
	}
	matches, err := s.matches(ctx, t, "payer", account.ID, screening.Party{Name: holder.Name, BirthDate: holder.BirthDate, Country: holder.Country})
	if err == nil {
		s.payers[t.Account] = matches
		s.kept.Add(payer{t.Tenant, t.Account, s.lists.Version}, matches)
	}
	return matches, err
}

func (s *screener) matches(ctx context.Context, t *saga.Transfer, role, account string, party screening.Party) ([]payment.Match, error) {
	hits := s.lists.Screen(party)
	if len(hits) == 0 {
		return nil, nil
	}
	key, err := s.Vault.Existing(ctx, vault.Owner{Tenant: t.Tenant})
	if err != nil {
		return nil, err
	}
	matches := make([]payment.Match, len(hits))
	for i, hit := range hits {
		matches[i] = payment.Match{
			Party: role, List: hit.List, UID: hit.UID, Name: hit.Name, Alias: hit.Alias, Score: hit.Score, ListVersion: hit.ListVersion,
			Clearance: key.Tag(role, account, party.Name, party.BirthDate, hit.List, hit.UID, hit.EntryDigest),
		}
	}
	return matches, nil
}

// uncleared drops the matches that two people have already called false.
func (s *screener) uncleared(ctx context.Context, t *saga.Transfer, matches []payment.Match) ([]payment.Match, error) {
	if rescreening(t) { // it reached the gateway step, so whatever it matched before was approved
		approved, err := s.Matches(ctx, t)
		if err != nil {
			return nil, err
		}
		matches = slices.DeleteFunc(matches, func(m payment.Match) bool {
			return slices.ContainsFunc(approved, func(a payment.Match) bool { return a.Clearance == m.Clearance })
		})
	}
	return s.Uncleared(ctx, t.Tenant, matches)
}
