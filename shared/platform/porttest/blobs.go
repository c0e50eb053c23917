package porttest

import (
	"bytes"
	"slices"
	"testing"

	"sluice/shared/port"
)

// Blobs checks a store that allows overwriting and deleting.
func Blobs(t *testing.T, blobs port.Blobs) {
	t.Helper()
	put := func(t *testing.T, name string, content []byte) {
		t.Helper()
		must(t, blobs.Put(t.Context(), name, bytes.NewReader(content)))
	}

	t.Run("content comes back exactly until deleted", func(t *testing.T) {
		name := unique() + "/Zoë 100%+x=y?.bin"
		_, err := blobs.Open(t.Context(), name)
		wantErr(t, "open before put", err, port.ErrNotFound)
		for _, content := range [][]byte{randomBytes(1 << 20), everyByte(), nil} {
			put(t, name, content)
			if got, err := port.ReadBlob(t.Context(), blobs, name); err != nil || !bytes.Equal(got, content) {
				t.Errorf("got %d bytes and %v, want the %d that were put", len(got), err, len(content))
			}
		}
		must(t, blobs.Delete(t.Context(), name))
		must(t, blobs.Delete(t.Context(), name))
		_, err = blobs.Open(t.Context(), name)
		wantErr(t, "open after delete", err, port.ErrNotFound)
	})

	t.Run("list pages in byte order", func(t *testing.T) {
		root := unique() + "/"
		// A walk of folders would put a/b before a-b and a.b.
		sorted := []string{"B", "a-b", "a.b", "a/b", "a/c/d", "a0", "é"}
		for _, name := range slices.Backward(sorted) {
			put(t, root+name, []byte(name))
		}
		for _, c := range []struct {
			prefix, after string
			limit         int
			want          []string
		}{
			{"", "", 100, sorted},
			{"", "", 3, sorted[:3]},
			{"", root + "a.b", 2, sorted[3:5]},
			{"", root + "a/bb", 100, sorted[4:]},
			{"", root + "é", 100, nil},
			{"a", "", 100, sorted[1:6]},
			{"a/", root + "B", 100, sorted[3:5]},
			{"missing/", "", 100, nil},
		} {
			got, err := blobs.List(t.Context(), root+c.prefix, c.after, c.limit)
			if err != nil || !slices.EqualFunc(got, c.want, func(got, want string) bool { return got == root+want }) {
				t.Errorf("%+v: got %q, %v", c, got, err)
			}
		}
		_, err := blobs.Open(t.Context(), root+"a")
		wantErr(t, "open of a mere prefix", err, port.ErrNotFound)
	})

	t.Run("names stay inside the store", func(t *testing.T) {
		for _, name := range []string{"", "/rooted", "../outside", "a/../b", "a//b", "folder/"} {
			wantErr(t, "put "+name, blobs.Put(t.Context(), name, bytes.NewReader(nil)), port.ErrInvalid)
			_, err := blobs.Open(t.Context(), name)
			wantErr(t, "open "+name, err, port.ErrInvalid)
			wantErr(t, "delete "+name, blobs.Delete(t.Context(), name), port.ErrInvalid)
		}
	})
}
