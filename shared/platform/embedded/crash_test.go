package embedded

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"sluice/shared/port"
)

// TestAPowerCutKeepsEveryWriteBeforeTheLastAppend drops all that was not synced, which kill -9 does not.
func TestAPowerCutKeepsEveryWriteBeforeTheLastAppend(t *testing.T) {
	const keys = 20
	random := rand.New(rand.NewPCG(7, 7))
	dir, disk, ctx := t.TempDir(), vfs.NewCrashableMem(), t.Context()
	key := func(n int) port.Key { return port.Key{Partition: "p", Sort: strconv.Itoa(n % keys)} }
	acknowledged := 0
	for cut := range 15 {
		e := openEngine(t, Options{Dir: dir, FS: disk})
		table := e.Platform.Table

		// Write n goes to key n and to a counter together, so any prefix of the writes is easy to recognise.
		counter, err := table.Get(ctx, port.Consistent, port.Key{Partition: "counter", Sort: "-"})
		last := int(counter[0].Version)
		if err != nil || last < acknowledged {
			t.Fatalf("after cut %d the table has %d writes of the %d acknowledged (%v)", cut, last, acknowledged, err)
		}
		listed, _ := table.Listed(ctx, port.Range{Partition: "g", Limit: 2 * keys})
		for n := max(1, last-keys+1); n <= last; n++ {
			items, _ := table.Get(ctx, port.Consistent, key(n))
			if order := fmt.Sprintf("%06d", n); string(items[0].Value) != order || len(listed) != min(keys, last) || listed[len(listed)-1-(last-n)].Listing.Order != order {
				t.Fatalf("after cut %d at write %d, write %d reads %+v among %v", cut, last, n, items[0], listed)
			}
		}

		for n, end := last+1, last+random.IntN(100); n <= end; n++ {
			write := port.Overwrite(key(n), fmt.Appendf(nil, "%06d", n))
			write.Listing = port.Listing{Group: "g", Order: string(write.Value)}
			count := counter[0].Next([]byte{1}, port.Listing{})
			err, counter[0] = table.Commit(ctx, port.Tx{write, count})[0], count.Item
			switch luck := random.IntN(20); {
			case err != nil:
			case luck < 4:
				err, acknowledged = e.Platform.Log.Append(ctx, port.Record{Key: "k", Data: []byte{1}}), n
			case luck == 4: // puts the table's own database ahead of the log's
				_, err = table.Query(ctx, port.Range{Partition: "p", Limit: 1})
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		survivor := disk.CrashClone(vfs.CrashCloneCfg{})
		closeEngine(t, e)
		disk = survivor
		_ = os.Remove(filepath.Join(dir, archivedFile)) // a crash leaves no such mark
	}
}

func TestTheKeyFilterNeverHidesAnItem(t *testing.T) {
	dir, disk, ctx := t.TempDir(), vfs.NewCrashableMem(), t.Context()
	var written []port.Key
	for run, end := range []string{"close", "crash", "crash once the table has it", "lose the hashes", "close", "close"} {
		e := openEngine(t, Options{Dir: dir, FS: disk})
		items := e.Platform.Table.(*table)
		written = append(written, port.Key{Partition: strconv.Itoa(run), Sort: "-"})
		err := errors.Join(items.Commit(ctx, port.Tx{port.Overwrite(written[run], []byte{1})})[0], e.journal.sync(ctx, false))
		if end != "crash" {
			err = errors.Join(err, items.sync(ctx, false))
		}
		if end == "lose the hashes" {
			err = errors.Join(err, items.db.DeleteRange([]byte{spaceHashes}, []byte{spaceHashes + 1}, nil))
		}
		found, _ := items.Get(ctx, port.Consistent, written...)
		if err != nil || len(found) != len(written) || slices.ContainsFunc(found, func(item port.Item) bool { return item.Version == 0 }) {
			t.Fatalf("run %d read %v, %v", run, found, err)
		}
		if !items.present.lacks(port.Key{Partition: "absent", Sort: "-"}) {
			t.Errorf("run %d: the filter rules nothing out", run)
		}
		survivor := disk.CrashClone(vfs.CrashCloneCfg{})
		closeEngine(t, e)
		if strings.HasPrefix(end, "crash") {
			disk = survivor
		}
	}
}
