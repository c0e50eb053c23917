package tenancy

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"sluice/functions/api"
	"sluice/shared/apiclient"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// filesWith names the files under dir that contain the bytes.
func filesWith(t *testing.T, dir string, wanted []byte) (names []string) {
	t.Helper()
	files := os.DirFS(dir)
	harness.Must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		// A running server may delete a file at any moment, and then it holds nothing.
		if data, _ := fs.ReadFile(files, name); err == nil && !entry.IsDir() && bytes.Contains(data, wanted) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// wrappedKey is a telling part of an account's key as it is stored.
func wrappedKey(running *harness.Server, s *e2e.Session, account string) []byte {
	items, err := running.Store.Keys.Get(s.Context(), port.Consistent, port.Key{Partition: "key/acme/" + account, Sort: "-"})
	s.Must(err)
	return items[0].Value[len(items[0].Value)-16:]
}

func TestErasureLeavesOneCustomerUnreadable(t *testing.T) {
	t.Parallel()
	options := harness.Options(t, sandbox("acme"))
	keysDir := filepath.Join(options.Dir, "keys")
	running := harness.Start(t, options)
	s := running.Session(t, "acme")
	leaver, stayer := s.Account(100), s.Account(100)
	path, request := apiclient.AccountPath(leaver), e2e.Request(leaver, 60, e2e.Reference("rent"))
	var paid payment.Transfer
	s.Must(s.Post(t.Context(), "/v1/transfers", "rent", request, &paid))
	s.Rests(paid.ID, saga.Settled, "")
	kept := s.Ends(e2e.Request(stayer, 1), saga.Settled, "")

	// One wrapping of the key ends up in a table file, and after a restart another in the write-ahead log.
	wrappings := [][]byte{wrappedKey(running, s, leaver)}
	running.Stop(t)
	running = harness.Start(t, options)
	s = running.Session(t, "acme")
	for _, owner := range []string{"/v1/tenant", path, apiclient.AccountPath(stayer)} {
		if key := post[api.DataKey](s, owner+"/rotate_data_key", nil); key.Generation != 2 {
			t.Errorf("%s is at generation %d", owner, key.Generation)
		}
	}
	wrappings = append(wrappings, wrappedKey(running, s, leaver))
	later := s.Ends(e2e.Request(stayer, 1), saga.Settled, "")

	s.Refused(try(s, path+"/erase", nil), http.StatusConflict, "funds")
	s.Must(try(s, path+"/withdrawals", api.NewMovement{Amount: 40}))
	scheduled := s.Ends(e2e.Request(leaver, 1, e2e.NextWeek), saga.Scheduled, "")
	s.Refused(try(s, path+"/erase", nil), http.StatusConflict, scheduled.ID)
	s.Must(s.Act(scheduled.ID, "cancel", nil))
	for _, wrapped := range wrappings {
		if len(filesWith(t, keysDir, wrapped)) == 0 {
			t.Fatal("the search cannot find a key that is there")
		}
	}
	s.Must(try(s, path+"/erase", nil))
	for _, wrapped := range wrappings {
		if names := filesWith(t, options.Dir, wrapped); len(names) > 0 {
			t.Errorf("the destroyed key is still in %v", names)
		}
	}
	s.Must(try(s, path+"/erase", nil))

	check := func(s *e2e.Session) {
		var replayed payment.Transfer
		s.Must(s.Post(t.Context(), "/v1/transfers", "rent", request, &replayed))
		for _, shown := range append(list[payment.Transfer](s, "/v1/transfers"), replayed) {
			if erased := shown.Account == leaver; shown.Erased != erased || (shown.Payee.Name == "") != erased {
				t.Errorf("shown %+v", shown)
			}
		}
		if account := s.Balance(leaver, 0, 0); !account.Erased || account.Name != "" || account.Status != "closed" || s.Balance(stayer, 98, 0).Name == "" {
			t.Errorf("the erased account is %+v", account)
		}
		if replayed.ID != paid.ID || replayed.Status != saga.Settled || len(list[api.StatementLine](s, path+"/statement")) != 3 ||
			len(list[payment.Event](s, apiclient.TransferPath(paid.ID)+"/events")) == 0 {
			t.Errorf("the erased customer's history is incomplete; the replay gave %+v", replayed)
		}
		s.Rests(kept.ID, saga.Settled, "")
		s.Rests(later.ID, saga.Settled, "")
		get[api.Case](s, apiclient.TransferPath(paid.ID)+"/review")
		get[api.Events](s, "/v1/events")
		s.Refused(try(s, "/v1/transfers", request), http.StatusConflict, "erased")
	}
	check(s)
	harness.Sound(t, running.Store)
	trail := list[api.AuditEntry](s, "/v1/audit")
	running.Stop(t)

	options, _ = harness.Rebuilt(t, options)
	running = harness.Start(t, options)
	harness.Sound(t, running.Store)
	target := running.Target
	target.Credentials = s.Credentials
	s = target.Session(t, "acme")
	check(s)
	s.Account(0)
	if restored := list[api.AuditEntry](s, "/v1/audit"); restored[len(trail)].Previous != trail[len(trail)-1].Hash {
		t.Error("the audit trail did not survive the rebuild")
	}
}

func TestErasureRespectsRetentionAndReachesAccountsThatNeverExisted(t *testing.T) {
	t.Parallel()
	running := harness.Start(t, harness.Options(t, sandbox("acme"), sandbox("keeper", "retention: 30d")))
	s, keeper := running.Session(t, "acme"), running.Session(t, "keeper")
	stray := s.Ends(e2e.Request("typo", 1), saga.Rejected, saga.CodeNotEntitled)
	s.Must(try(s, "/v1/accounts/typo/erase", nil))
	if shown := s.Rests(stray.ID, saga.Rejected, saga.CodeNotEntitled); !shown.Erased {
		t.Errorf("shown %+v", shown)
	}
	s.Refused(try(s, "/v1/accounts/unheard-of/erase", nil), http.StatusNotFound)

	account := keeper.Account(0)
	keeper.Ends(e2e.Request("typo", 1), saga.Rejected, saga.CodeNotEntitled)
	for _, id := range []string{account, "typo"} {
		keeper.Refused(try(keeper, apiclient.AccountPath(id)+"/erase", nil), http.StatusConflict, "retention")
	}
	if shown := keeper.Balance(account, 0, 0); shown.Status != "active" || shown.Erased {
		t.Errorf("a refused erasure left %+v", shown)
	}
}
