package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"sluice/shared/access"
	"sluice/shared/platform/embedded"
)

// CredentialsFile holds the operator's key and the sandboxes' keys, in the data folder.
const CredentialsFile = "credentials.json"

// ReadCredentials reads a data folder's keys.
func ReadCredentials(dir string) (c access.Credentials, err error) {
	name := filepath.Join(dir, CredentialsFile)
	data, err := os.ReadFile(name)
	if err == nil {
		if err = json.Unmarshal(data, &c); err != nil {
			err = fmt.Errorf("%s is damaged; delete it to be issued new keys: %w", name, err)
		}
	}
	return c, err
}

func (s *Server) issueCredentials(ctx context.Context) (access.Credentials, error) {
	c, err := ReadCredentials(s.options.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	before, _ := json.MarshalIndent(c, "", "  ") // strings always encode
	if err := access.Bootstrap(ctx, s.Store, &c); err != nil {
		return c, err
	}
	after, _ := json.MarshalIndent(c, "", "  ")
	if bytes.Equal(before, after) {
		return c, nil
	}
	return c, embedded.WriteFile(filepath.Join(s.options.Dir, CredentialsFile), bytes.NewReader(append(after, '\n')))
}
