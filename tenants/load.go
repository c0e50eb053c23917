// Package tenants loads and checks tenants' YAML files. The samples and the editors' schema sit beside it.
package tenants

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sluice/shared/tenant"
)

// The samples are named one by one, so that a real tenant's file in this folder never enters the binary.
//
//go:embed acme.yaml globex.yaml initech.yaml
var samples embed.FS

// Samples holds the files of three invented sandbox tenants. LoadFS reads them.
func Samples() fs.FS { return samples }

// ErrNone means that a folder is missing, or has no tenant's file.
var ErrNone = errors.New("no tenants")

// LoadDir loads every *.yaml and *.yml file of a folder, sorted by id. The error lists the problems of all files.
func LoadDir(dir string) ([]*tenant.Settings, error) { return loadAll(os.DirFS(dir), dir) }

// LoadFS is LoadDir for the root of a file system.
func LoadFS(files fs.FS) ([]*tenant.Settings, error) { return loadAll(files, ".") }

// LoadFile loads one tenant.
func LoadFile(path string) (*tenant.Settings, error) {
	dir, name := filepath.Dir(path), filepath.Base(path)
	return read(os.DirFS(dir), dir, name).result()
}

// Parse returns completed settings, or an error with a line "name:line: key: problem and fix" for each problem.
func Parse(name string, data []byte) (*tenant.Settings, error) { return parse(name, data).result() }

func loadAll(files fs.FS, dir string) ([]*tenant.Settings, error) {
	entries, err := fs.ReadDir(files, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w: the folder does not exist", dir, ErrNone)
	} else if err != nil {
		return nil, fmt.Errorf("%s: cannot read the folder of tenants: %w", dir, withoutPath(err))
	}
	var (
		all      []*tenant.Settings
		failures []error
		owners   = map[string]string{}
	)
	for _, entry := range entries {
		if entry.IsDir() || !IsFileName(entry.Name()) {
			continue
		}
		f := read(files, dir, entry.Name())
		if owner, taken := owners[f.settings.ID]; taken && f.settings.ID != "" {
			f.report("id", "%s also has the id %q: give each tenant its own", owner, f.settings.ID)
		}
		owners[f.settings.ID] = f.name
		settings, err := f.result()
		all, failures = append(all, settings), append(failures, err)
	}
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s: %w: add a file such as acme.yaml, with the lines \"id: acme\" and \"mode: sandbox\"", dir, ErrNone)
	}
	slices.SortFunc(all, func(a, b *tenant.Settings) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}

// IsFileName reports whether LoadDir would read such a file. Editors and macOS leave hidden ones beside the real ones.
func IsFileName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return (extension == ".yaml" || extension == ".yml") && !strings.HasPrefix(name, ".")
}

func read(files fs.FS, dir, name string) *file {
	path := filepath.Join(dir, name)
	data, err := readBounded(files, name)
	if err != nil {
		f := newFile(path)
		f.reportLine(0, "cannot be read: %v", withoutPath(err))
		return f
	}
	return parse(path, data)
}

func readBounded(files fs.FS, name string) ([]byte, error) {
	r, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	return data, errors.Join(err, r.Close())
}

// withoutPath drops a path that is relative to the folder, and so would mislead.
func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

func parse(name string, data []byte) *file {
	f := newFile(name)
	if root := f.document(data); root != nil {
		f.lines[""] = lineOf(root)
		f.decode("", root, reflect.ValueOf(&f.settings).Elem())
		f.check()
	}
	return f
}
