package embedded

import (
	"bytes"
	"context"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice/shared/port"
	"sluice/shared/vault"
)

// partial ends the name of a file that is still being written.
const partial = ".partial"

// WriteFile writes a private file atomically and durably, making its folders.
func WriteFile(name string, content io.Reader) error {
	dir := filepath.Dir(name)
	if err := makeDirs(dir); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".*"+partial)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return syncDir(dir)
}

// makeDirs is os.MkdirAll, made durable.
func makeDirs(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeDirs(filepath.Dir(dir)); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(dir, 0o700), syncDir(filepath.Dir(dir)))
}

func syncDir(name string) error {
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Folder is port.Blobs in a folder.
type Folder string

var _ port.Blobs = Folder("")

func (f Folder) path(name string) (string, error) {
	local, err := filepath.Localize(name)
	if err != nil || name == "." {
		return "", fmt.Errorf("%w: file name %q", port.ErrInvalid, name)
	}
	return filepath.Join(string(f), local), nil
}

func (f Folder) Put(_ context.Context, name string, content io.ReadSeeker) error {
	file, err := f.path(name)
	if err != nil {
		return err
	}
	return WriteFile(file, content)
}

func (f Folder) Open(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := f.path(name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil, port.ErrNotFound
	}
	return os.Open(file)
}

func (f Folder) Delete(_ context.Context, name string) error {
	file, err := f.path(name)
	if err == nil {
		err = os.Remove(file)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f Folder) List(_ context.Context, prefix, after string, limit int) (names []string, err error) {
	var walk func(dir string) error
	walk = func(dir string) error {
		entries, err := fs.ReadDir(os.DirFS(string(f)), path.Clean("./"+dir))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		// With its slash, a folder sorts where its files' names do.
		children := make([]string, len(entries))
		for i, entry := range entries {
			children[i] = dir + entry.Name()
			if entry.IsDir() {
				children[i] += "/"
			}
		}
		slices.Sort(children)
		for _, name := range children {
			switch folder := strings.HasSuffix(name, "/"); {
			case err != nil || len(names) >= limit:
				return err
			case folder && (strings.HasPrefix(name, prefix) || strings.HasPrefix(prefix, name)) && (name > after || strings.HasPrefix(after, name)):
				err = walk(name)
			case !folder && strings.HasPrefix(name, prefix) && name > after && !strings.HasSuffix(name, partial):
				names = append(names, name)
			}
		}
		return err
	}
	err = walk("")
	return names, err
}

// masterKey is port.Wrapper over a key in a file.
type masterKey struct{ cipher.AEAD }

func openMasterKey(name string, create bool) (masterKey, error) {
	secret, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) && create {
		secret = make([]byte, 32)
		_, _ = rand.Read(secret) // documented never to fail
		err = WriteFile(name, bytes.NewReader(secret))
	}
	if err != nil {
		return masterKey{}, fmt.Errorf("reading the master key, without which no personal data can be read: %w", err)
	}
	aead, err := vault.NewCipher(secret)
	return masterKey{aead}, err
}

func (k masterKey) Wrap(_ context.Context, label string, key []byte) ([]byte, error) {
	return k.Seal(nil, nil, key, []byte(label)), nil
}

func (k masterKey) Unwrap(_ context.Context, label string, wrapped []byte) ([]byte, error) {
	return k.Open(nil, nil, wrapped, []byte(label))
}
