package server

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"sluice/shared/port"
	"sluice/shared/store"
)

func writeList(t *testing.T, dir, name string) string {
	file := filepath.Join(dir, "sdn.csv")
	must(t, os.WriteFile(file, fmt.Appendf(nil, "1,%q,-0-,-0-,-0-,-0-,-0-,-0-,-0-,-0-,-0-,-0-\n", name), 0o600))
	return file
}

func TestOnlyAListFileMakesTheListsFresh(t *testing.T) {
	t.Parallel()
	dir, lastWeek := t.TempDir(), time.Now().AddDate(0, 0, -7).Truncate(time.Second)
	list := writeList(t, dir, "Invented Dredging Ltd")
	s := start(t, Options{SanctionsDir: dir, Poll: time.Hour})
	checkedAt := func(fileTime time.Time) time.Time {
		_, err := store.Amend(t.Context(), s.Store, store.ListsKey, func(l *store.Lists) error {
			l.CheckedAt = lastWeek
			return nil
		})
		must(t, errors.Join(err, os.Chtimes(list, fileTime, fileTime), s.loadSanctions(t.Context())))
		current, err := s.Store.Lists(t.Context(), port.Consistent)
		must(t, err)
		return current.CheckedAt
	}
	must(t, os.WriteFile(filepath.Join(dir, "download.log"), []byte("failed again"), 0o600))
	if yesterday := lastWeek.AddDate(0, 0, 6); !checkedAt(yesterday).Equal(yesterday) {
		t.Error("the lists are not as old as their file")
	}
	if got := checkedAt(lastWeek.AddDate(1, 0, 0)); got.After(time.Now()) {
		t.Error("a file from the future keeps the lists fresh until", got)
	}
}

func TestAListChangesBehindALink(t *testing.T) {
	t.Parallel()
	dir, elsewhere := t.TempDir(), t.TempDir()
	writeList(t, elsewhere, "Invented Dredging Ltd")
	must(t, os.Symlink(elsewhere, filepath.Join(dir, "ofac")))
	lists := start(t, Options{SanctionsDir: dir, Poll: time.Hour}).sanctions
	writeList(t, elsewhere, "Invented Harbour Works Ltd")
	if lists.changed() || !lists.changed() {
		t.Error("the change was not noticed on the second look")
	}
}

func TestALogBesideTheTenantsDelaysNoReload(t *testing.T) {
	dir := t.TempDir()
	tenants := newFolder(dir, tenantFile)
	must(t, os.WriteFile(filepath.Join(dir, "acme.yaml"), nil, 0o600))
	tooSoon := tenants.changed()
	must(t, os.WriteFile(filepath.Join(dir, "sluice.log"), nil, 0o600))
	if tooSoon || !tenants.changed() {
		t.Error("the change was not noticed on the second look")
	}
}
