package names

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sluice/shared/tenant"
)

// MaxSettingsBytes is the size of an advanced SSM parameter. The Intelligent-Tiering tier
// keeps a value of up to half of that in a free, standard one.
const MaxSettingsBytes = 8192

// EncodeSettings gives the value of a tenant's parameter: JSON, gzipped, in base64.
func EncodeSettings(settings *tenant.Settings) (string, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zipper).Encode(settings), zipper.Close()); err != nil {
		return "", fmt.Errorf("encode settings of tenant %s: %w", settings.ID, err)
	}
	value := base64.StdEncoding.EncodeToString(packed.Bytes())
	if len(value) > MaxSettingsBytes {
		return "", fmt.Errorf("tenant %s: its settings take %d bytes compressed and the limit is %d: shorten its rules or limits",
			settings.ID, len(value), MaxSettingsBytes)
	}
	return value, nil
}

// DecodeSettings reverses EncodeSettings, and completes the result.
func DecodeSettings(value string) (*tenant.Settings, error) {
	unzipper, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(value)))
	if err != nil {
		return nil, fmt.Errorf("decode tenant settings: %w", err)
	}
	settings := new(tenant.Settings)
	if err := json.NewDecoder(unzipper).Decode(settings); err != nil {
		return nil, fmt.Errorf("decode tenant settings: %w", err)
	}
	if err := settings.Complete(); err != nil {
		return nil, fmt.Errorf("settings of tenant %s: %w", settings.ID, err)
	}
	return settings, nil
}
