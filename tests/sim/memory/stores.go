package memory

import (
	"bytes"
	"context"
	"crypto/cipher"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"sluice/shared/port"
	"sluice/shared/tenant"
	"sluice/shared/vault"
)

const replayPage = 200

// Log is a port.Log. The zero value is ready.
type Log struct {
	// Appended, if set, sees each record once it is durable.
	Appended func(port.Record)

	mu      sync.Mutex
	records [][]byte
}

func (l *Log) Append(_ context.Context, records ...port.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range records {
		if err := r.Validate(); err != nil {
			return err
		}
		l.records = append(l.records, r.Data)
		if l.Appended != nil {
			l.Appended(r)
		}
	}
	return nil
}

func (l *Log) Replay(_ context.Context, visit func([][]byte) error) error {
	l.mu.Lock()
	records := l.records
	l.mu.Unlock()
	for page := range slices.Chunk(records, replayPage) {
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

// Trim forgets the records that the stream no longer has to hold.
func (l *Log) Trim(expired func(record []byte) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.records = slices.DeleteFunc(slices.Clone(l.records), expired)
}

// Blobs is a port.Blobs. The zero value is ready.
type Blobs struct {
	mu    sync.Mutex
	files map[string][]byte
}

func (b *Blobs) with(name string, use func() error) error {
	if !fs.ValidPath(name) {
		return port.ErrInvalid
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.files == nil {
		b.files = map[string][]byte{}
	}
	return use()
}

func (b *Blobs) Put(_ context.Context, name string, content io.ReadSeeker) error {
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return b.with(name, func() error { b.files[name] = data; return nil })
}

func (b *Blobs) Open(_ context.Context, name string) (file io.ReadCloser, err error) {
	err = b.with(name, func() error {
		data, ok := b.files[name]
		if !ok {
			return port.ErrNotFound
		}
		file = io.NopCloser(bytes.NewReader(data))
		return nil
	})
	return file, err
}

func (b *Blobs) List(_ context.Context, prefix, after string, limit int) ([]string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(b.files)), func(name string) bool {
		return !strings.HasPrefix(name, prefix) || name <= after
	})
	return names[:min(limit, len(names))], nil
}

func (b *Blobs) Delete(_ context.Context, name string) error {
	return b.with(name, func() error { delete(b.files, name); return nil })
}

// Master is a port.Wrapper whose key is all zeros.
type Master struct{}

var masterCipher = sync.OnceValue(func() cipher.AEAD {
	aead, _ := vault.NewCipher(make([]byte, 32)) // fails only for another length
	return aead
})

func (Master) Wrap(_ context.Context, label string, key []byte) ([]byte, error) {
	return masterCipher().Seal(nil, nil, key, []byte(label)), nil
}

func (Master) Unwrap(_ context.Context, label string, wrapped []byte) ([]byte, error) {
	return masterCipher().Open(nil, nil, wrapped, []byte(label))
}

// Tenants is a port.Tenants over completed settings, in order of id.
type Tenants []*tenant.Settings

func (t Tenants) Get(_ context.Context, id string) (*tenant.Settings, error) {
	if i := slices.IndexFunc(t, func(s *tenant.Settings) bool { return s.ID == id }); i >= 0 {
		return t[i], nil
	}
	return nil, port.ErrNotFound
}

func (t Tenants) List(context.Context) ([]*tenant.Settings, error) { return slices.Clone(t), nil }
