package bank

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"sluice/shared/gateway"
	"sluice/shared/store"
)

// CheckCallbackPath is where a tenant's checks finish a pending verdict.
func CheckCallbackPath(tenant string) string { return "/callbacks/" + tenant + "/checks" }

// GatewayCallbackPath is where a tenant's gateway reports outcomes and returns.
func GatewayCallbackPath(tenant string) string { return "/callbacks/" + tenant + "/gateway" }

// CheckCallback finishes a pending verdict. What it answers is in the signed body, so it can serve for nothing else.
type CheckCallback struct {
	ID      string `json:"id" doc:"The transfer's."`
	Step    string `json:"step" enum:"entitlements,limits,sanctions,fraud"`
	Round   int    `json:"round" minimum:"1" doc:"As in the request."`
	Verdict string `json:"verdict" enum:"pass,refuse,review"`
	Reason  string `json:"reason,omitempty"`
}

// GatewayCallback is a JSON gateway's report on a payment.
type GatewayCallback struct {
	ID string `json:"id" doc:"The transfer's."`
	gateway.Status
}

const (
	// MaxSkew is how far a callback's timestamp may be from our clock.
	MaxSkew = 5 * time.Minute

	// minSecretBytes is the least that Standard Webhooks allows.
	minSecretBytes = 24
)

// ErrWeakSecret marks a value that cannot sign callbacks.
var ErrWeakSecret = errors.New("a callback secret is whsec_ and the base64 of at least 24 random bytes")

func signer(secret string) (*webhooks.Webhook, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, store.SigningSecretPrefix))
	if err != nil || len(key) < minSecretBytes {
		return nil, ErrWeakSecret
	}
	return webhooks.NewWebhookRaw(key)
}

// CheckSigningSecret returns ErrWeakSecret or nil.
func CheckSigningSecret(secret string) error {
	_, err := signer(secret)
	return err
}

// Sign makes the Standard Webhooks headers of a callback.
func Sign(secret, id string, now time.Time, body []byte) (http.Header, error) {
	hook, err := signer(secret)
	if err != nil {
		return nil, err
	}
	signature, err := hook.Sign(id, now, body)
	header := http.Header{}
	header.Set(webhooks.HeaderWebhookID, id)
	header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(webhooks.HeaderWebhookSignature, signature)
	return header, err
}

// Verify reports whether a callback is recent, and signed with one of the secrets.
func Verify(secrets []string, header http.Header, now time.Time, body []byte) bool {
	// The library would read the system's clock.
	seconds, err := strconv.ParseInt(header.Get(webhooks.HeaderWebhookTimestamp), 10, 64)
	if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > MaxSkew {
		return false
	}
	for _, secret := range secrets {
		if hook, err := signer(secret); err == nil && hook.VerifyIgnoringTimestamp(body, header) == nil {
			return true
		}
	}
	return false
}
