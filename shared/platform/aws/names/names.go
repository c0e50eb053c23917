// Package names computes every physical AWS name from a stage's name, so that the CDK app, the Lambdas
// and the operator's commands agree without stack exports or lookups. It imports no SDK.
package names

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
)

// Variables of every Lambda's environment, beside those that Lambda sets.
const (
	EnvStage   = "SLUICE_STAGE"
	EnvAccount = "SLUICE_ACCOUNT"
	// EnvDAX is the cluster's daxs:// endpoint. Without it, cached reads go to DynamoDB.
	EnvDAX = "SLUICE_DAX_ENDPOINT"
)

// Attributes of both tables. They are one letter long because every write is billed for them.
const (
	AttrPartition = "p" // string, the hash key
	AttrSort      = "s" // string, the range key
	AttrVersion   = "v" // number
	AttrValue     = "d" // binary
	AttrWriter    = "w" // binary: tells a writer's own lost write from a rival's
	AttrGroup     = "g" // string, ListingIndex's hash key
	AttrOrder     = "o" // string, ListingIndex's range key

	// ListingIndex is the state table's sparse, keys-only global index.
	ListingIndex = "listing"
)

// Stage is one deployment's name.
type Stage string

// Without hyphens, no stage's prefix begins another's, so a grant by prefix stays inside its stage.
// Sixteen characters keep the longest queue name within 80.
var stagePattern = regexp.MustCompile(`^[a-z][a-z0-9]{0,15}$`)

// ParseStage checks a stage's name.
func ParseStage(name string) (Stage, error) {
	if !stagePattern.MatchString(name) {
		return "", fmt.Errorf("stage %q: use 1 to 16 lower-case letters and digits, starting with a letter", name)
	}
	return Stage(name), nil
}

// Prefix begins the name of each of the stage's resources.
func (s Stage) Prefix() string { return "sluice-" + string(s) + "-" }

// StateTable backs port.Platform.Table.
func (s Stage) StateTable() string { return s.Prefix() + "state" }

// KeyTable backs port.Platform.Keys. It has no index.
func (s Stage) KeyTable() string { return s.Prefix() + "keys" }

// Stream backs port.Platform.Log.
func (s Stage) Stream() string { return s.Prefix() + "log" }

// FilesBucket backs port.Platform.Files.
func (s Stage) FilesBucket(account, region string) string { return s.bucket("files", account, region) }

// ArchiveBucket backs port.Platform.Archive.
func (s Stage) ArchiveBucket(account, region string) string {
	return s.bucket("archive", account, region)
}

// FailuresBucket receives the batches that a stream mapping gave up on.
func (s Stage) FailuresBucket(account, region string) string {
	return s.bucket("failures", account, region)
}

func (s Stage) bucket(purpose, account, region string) string {
	return s.Prefix() + purpose + "-" + account + "-" + region
}

// MasterKeyAlias names the KMS key behind port.Platform.Master.
func (s Stage) MasterKeyAlias() string { return "alias/" + s.Prefix() + "master" }

// Function is the Lambda of a topology function.
func (s Stage) Function(name string) string { return s.Prefix() + name }

// TenantsPath is the SSM path that holds one parameter for each tenant.
func (s Stage) TenantsPath() string { return "/sluice/" + string(s) + "/tenants" }

// TenantParameter holds a tenant's settings, as EncodeSettings writes them.
func (s Stage) TenantParameter(id string) string { return s.TenantsPath() + "/" + id }

// APIURLParameter holds the base URL of the stage's API.
func (s Stage) APIURLParameter() string { return "/sluice/" + string(s) + "/api-url" }

// UsageKey is the value of the API Gateway key that selects a tenant's usage plan. It is not a secret:
// only the authorizer can present it. API Gateway wants 20 to 128 letters and digits.
func (s Stage) UsageKey(tenantID string) string {
	sum := sha256.Sum256([]byte(string(s) + "/" + tenantID))
	return "sluice" + hex.EncodeToString(sum[:16])
}

// OperatorUsageKey selects the usage plan of callers who belong to no tenant.
func (s Stage) OperatorUsageKey() string { return s.UsageKey("") }
