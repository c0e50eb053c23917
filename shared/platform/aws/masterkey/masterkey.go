// Package masterkey is port.Wrapper on KMS.
package masterkey

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/kms"

	"sluice/shared/platform/aws/deployment"
	"sluice/shared/port"
)

// Key is the stage's customer-managed key.
type Key struct {
	client *kms.Client
	alias  string
}

// Attach is the deployment.Adapter for the master key.
func Attach(d deployment.Deployment, p *port.Platform) {
	p.Master = &Key{kms.NewFromConfig(d.Config), d.Stage.MasterKeyAlias()}
}

// boundTo puts the label in the encryption context, which KMS authenticates and CloudTrail records.
func boundTo(label string) map[string]string { return map[string]string{"label": label} }

// Wrap implements port.Wrapper.
func (k *Key) Wrap(ctx context.Context, label string, key []byte) ([]byte, error) {
	out, err := k.client.Encrypt(ctx, &kms.EncryptInput{KeyId: &k.alias, Plaintext: key, EncryptionContext: boundTo(label)})
	if err != nil {
		return nil, fmt.Errorf("wrap with %s: %w", k.alias, err)
	}
	return out.CiphertextBlob, nil
}

// Unwrap implements port.Wrapper.
func (k *Key) Unwrap(ctx context.Context, label string, wrapped []byte) ([]byte, error) {
	out, err := k.client.Decrypt(ctx, &kms.DecryptInput{KeyId: &k.alias, CiphertextBlob: wrapped, EncryptionContext: boundTo(label)})
	if err != nil {
		return nil, fmt.Errorf("unwrap with %s: %w", k.alias, err)
	}
	return out.Plaintext, nil
}
