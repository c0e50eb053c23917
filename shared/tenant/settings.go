// Package tenant holds a tenant's settings as handlers see them. Package tenants loads them from YAML;
// on AWS they travel as JSON.
package tenant

import (
	"time"
	_ "time/tzdata" // Lambda's image has no zone database
)

// Mode says whether a tenant moves real money. It never changes.
type Mode string

// The modes.
const (
	Sandbox Mode = "sandbox"
	Live    Mode = "live"
)

// Values of Settings.Isolation.
const (
	Dedicated = "dedicated"
	Pooled    = "pooled"
)

// ISO20022 is the Gateway.Protocol of pacs messages.
const ISO20022 = "iso20022"

// DefaultCallbackSecret names the secret that signs the callbacks of a service that names no other.
const DefaultCallbackSecret = "callback"

// Channels and Rails are the values that a transfer may name.
var (
	Channels = []string{"api", "mobile", "web", "branch", "file"}
	Rails    = []string{"instant", "standard", "wire"}
)

// Settings is one tenant's file. Call Complete before use.
type Settings struct {
	ID          string           `json:"id"`
	Mode        Mode             `json:"mode"`
	Name        string           `json:"name,omitempty"`
	TimeZone    string           `json:"time_zone,omitempty"`
	Isolation   string           `json:"isolation,omitempty"`
	Tier        string           `json:"tier,omitempty"` // of a pooled tenant
	Lanes       int              `json:"lanes,omitempty"`
	Throttle    *Throttle        `json:"throttle,omitempty"`
	MaxBacklog  int              `json:"max_backlog,omitempty"`
	Concurrency map[string]int   `json:"concurrency,omitempty"` // by function, or "default"
	Limits      []Limit          `json:"limits,omitempty"`
	Fraud       Fraud            `json:"fraud,omitzero"`
	Sanctions   Sanctions        `json:"sanctions,omitzero"`
	Gateway     *Gateway         `json:"gateway,omitempty"` // nil: the simulator
	Checks      map[string]Check `json:"checks,omitempty"`  // by step
	Ledger      *Endpoint        `json:"ledger,omitempty"`  // nil: the built-in ledger
	// Retention is how long a customer's data must be kept after their last activity.
	Retention Duration `json:"retention,omitempty"`

	zone *time.Location
}

// Throttle bounds API requests a second.
type Throttle struct {
	Rate  int `json:"rate"`
	Burst int `json:"burst,omitempty"`
}

// Limit bounds an account's transfers, in minor units. An empty channel or rail matches any; a nil amount is no bound.
type Limit struct {
	Currency    string `json:"currency"`
	Channel     string `json:"channel,omitempty"`
	Rail        string `json:"rail,omitempty"`
	PerTransfer *int64 `json:"per_transfer,omitempty"`
	Daily       *int64 `json:"daily,omitempty"`
	Monthly     *int64 `json:"monthly,omitempty"`
}

// Fraud holds the tenant's rules. Nil Rules means the default set; empty means none.
type Fraud struct {
	Rules []Rule `json:"rules"`
}

// Rule acts on a transfer for which the CEL expression When is true.
type Rule struct {
	Name   string `json:"name"`
	When   string `json:"when"`
	Action string `json:"action"` // allow, review, reject or shadow
}

// Sanctions tunes screening.
type Sanctions struct {
	MaxListAge Duration `json:"max_list_age,omitempty"` // past this, a live tenant's transfers stall
	ClearedFor Duration `json:"cleared_for,omitempty"`  // how long a cleared false positive is remembered
}

// Endpoint is a service of the tenant's that Sluice calls.
type Endpoint struct {
	URL     string   `json:"url"`
	Timeout Duration `json:"timeout,omitempty"`
	Auth    *Auth    `json:"auth,omitempty"`
}

// Auth says how to authenticate to an endpoint. It holds names of secrets, never secrets.
type Auth struct {
	Bearer     string `json:"bearer,omitempty"`
	OAuth      *OAuth `json:"oauth,omitempty"`
	ClientCert string `json:"client_cert,omitempty"` // PEM certificate and key
	CA         string `json:"ca,omitempty"`          // PEM certificates to trust instead of the system's
}

// OAuth is a client-credentials grant.
type OAuth struct {
	TokenURL     string   `json:"token_url"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret"`
	Scopes       []string `json:"scopes,omitempty"`
}

// Gateway is the tenant's payment gateway.
type Gateway struct {
	Endpoint       `json:",inline"`
	Protocol       string   `json:"protocol,omitempty"`        // json or iso20022
	KeyMemory      Duration `json:"key_memory,omitempty"`      // how long it drops repeats of an idempotency key
	BIC            string   `json:"bic,omitempty"`             // of the tenant's bank, the debtor's agent in a pacs.008
	CallbackSecret string   `json:"callback_secret,omitempty"` // names the secret that signs its callbacks
}

// Check is an outside service for one of the four checks.
type Check struct {
	Endpoint       `json:",inline"`
	Instead        bool     `json:"instead,omitempty"`         // replaces the built-in check rather than adding to it
	Deadline       Duration `json:"deadline,omitempty"`        // for the callback that finishes a pending verdict
	CallbackSecret string   `json:"callback_secret,omitempty"` // names the secret that signs its callbacks
}

// Zone is where the tenant's days and months begin.
func (s *Settings) Zone() *time.Location { return s.zone }
