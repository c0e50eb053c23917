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

// CredentialsFile, in the data folder, holds the operator's key and the sandboxes' keys.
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

func (s *Server) issueCredentials(ctx context.Context) (err error) {
	if s.Credentials, err = ReadCredentials(s.options.Dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	before, _ := json.MarshalIndent(s.Credentials, "", "  ") // strings always encode
	if err := access.Bootstrap(ctx, s.Store, &s.Credentials); err != nil {
		return err
	}
	after, _ := json.MarshalIndent(s.Credentials, "", "  ")
	if bytes.Equal(before, after) {
		return nil
	}
	return embedded.WriteFile(filepath.Join(s.options.Dir, CredentialsFile), bytes.NewReader(append(after, '\n')))
}
