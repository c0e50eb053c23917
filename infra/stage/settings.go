// Package stage reads stages.yaml and checks that a stage can carry its tenants. It imports no CDK.
package stage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"sluice/shared/platform/aws/names"
)

// Values of Settings.Stream and Settings.Table.
const (
	OnDemand    = "on-demand"
	Provisioned = "provisioned"
)

// Values of Archive.Lock.
const (
	Governance = "governance"
	Compliance = "compliance"
)

// Settings is one stage's entry in the file.
type Settings struct {
	Name names.Stage `yaml:"-"`

	// Account and Region, when empty, are those of the credentials that deploy.
	Account string `yaml:"account"`
	Region  string `yaml:"region"`

	Tenants     string `yaml:"tenants"`      // the folder of tenants' files
	SandboxOnly bool   `yaml:"sandbox_only"` // leaves live tenants out

	AccountConcurrency int `yaml:"account_concurrency"`  // the account's Lambda quota
	AccountRequestRate int `yaml:"account_request_rate"` // the account's API Gateway quota, a second
	TenantRequestRate  int `yaml:"tenant_request_rate"`  // the highest throttle of a dedicated tenant; 0 for no limit of ours
	APIConcurrency     int `yaml:"api_concurrency"`      // reserved for the API, and its ceiling; 0 for neither
	CallbackRate       int `yaml:"callback_rate"`        // requests a second, from all callers together

	Stream             string `yaml:"stream"`
	Table              string `yaml:"table"`
	TransfersPerSecond int    `yaml:"transfers_per_second"` // sizes whatever is provisioned

	DAX         bool    `yaml:"dax"`
	DAXNodeType string  `yaml:"dax_node_type"`
	FixedEgress bool    `yaml:"fixed_egress"`
	WAF         bool    `yaml:"waf"`
	Domain      *Domain `yaml:"domain"`

	Archive       Archive `yaml:"archive"`
	StandbyRegion string  `yaml:"standby_region"`
	// FailedOver serves from the standby region. Stage then gives that as Region, with no standby.
	FailedOver bool `yaml:"failed_over"`

	AlarmEmail   string `yaml:"alarm_email"`
	RunbookURL   string `yaml:"runbook_url"`
	OTLPEndpoint string `yaml:"otlp_endpoint"`

	// LocalStack builds for this machine and leaves out what the emulator cannot run.
	LocalStack bool `yaml:"localstack"`
	// LocalStackURL is where the emulator listens. It comes from the environment, not the file.
	LocalStackURL string `yaml:"-"`
}

// Domain is the API's own name.
type Domain struct {
	Name           string `yaml:"name"`
	CertificateARN string `yaml:"certificate_arn"`
	HostedZoneID   string `yaml:"hosted_zone_id"` // without it, point the name at the DomainTarget output
}

// Archive says how the permanent log is locked.
type Archive struct {
	Lock          string `yaml:"lock"`
	RetentionDays int    `yaml:"retention_days"`
}

// File is stages.yaml.
type File struct {
	Stages   map[string]Settings `yaml:"stages"`
	Pipeline *Pipeline           `yaml:"pipeline"`
}

// Load reads a stages file, and refuses a key that it does not know.
func Load(path string) (*File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file := new(File)
	if err := yaml.UnmarshalWithOptions(text, file, yaml.Strict()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// Stage returns a stage's settings, with defaults filled in.
func (f *File) Stage(name string) (Settings, error) {
	s, ok := f.Stages[name]
	if !ok {
		return s, fmt.Errorf("no stage is named %q: choose one of %s, or add it to the stages file",
			name, strings.Join(slices.Sorted(maps.Keys(f.Stages)), ", "))
	}
	var err error
	if s.Name, err = names.ParseStage(name); err != nil {
		return s, err
	}
	s.complete()
	if err := s.validate(); err != nil {
		return s, fmt.Errorf("stage %s: %w", name, err)
	} else if s.FailedOver {
		s.Region, s.StandbyRegion = s.StandbyRegion, ""
	}
	return s, nil
}

// HasNetwork reports whether some functions run in a VPC.
func (s Settings) HasNetwork() bool { return s.DAX || s.FixedEgress }

func (s *Settings) complete() {
	s.Tenants = cmp.Or(s.Tenants, "tenants")
	s.AccountConcurrency = cmp.Or(s.AccountConcurrency, 1000)
	s.AccountRequestRate = cmp.Or(s.AccountRequestRate, 10_000)
	s.CallbackRate = cmp.Or(s.CallbackRate, 200)
	s.Stream = cmp.Or(s.Stream, OnDemand)
	s.Table = cmp.Or(s.Table, OnDemand)
	s.DAXNodeType = cmp.Or(s.DAXNodeType, "dax.t3.small")
	s.Archive.Lock = cmp.Or(s.Archive.Lock, Governance)
	s.Archive.RetentionDays = cmp.Or(s.Archive.RetentionDays, 1827) // five years, as a live tenant's retention
	s.RunbookURL = cmp.Or(s.RunbookURL, "docs/runbook.md")
}

var (
	accountPattern = regexp.MustCompile(`^\d{12}$`)
	regionPattern  = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`)
)

// problems gathers everything that is wrong, so that one run names it all.
type problems []error

func (p *problems) unless(ok bool, format string, args ...any) {
	if !ok {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

func (s *Settings) validate() error {
	var p problems
	p.unless(s.Account == "" || accountPattern.MatchString(s.Account), "account %q: write its 12 digits, in quotes", s.Account)
	for _, region := range []string{s.Region, s.StandbyRegion} {
		p.unless(region == "" || regionPattern.MatchString(region), "%q is not a region, such as eu-west-1", region)
	}
	p.unless(s.StandbyRegion == "" || (s.Region != "" && s.Region != s.StandbyRegion),
		"standby_region needs region to be set, to a different one")

	p.unless(!s.FailedOver || s.StandbyRegion != "", "failed_over needs the standby_region that was deployed")
	for _, mode := range []string{s.Stream, s.Table} {
		p.unless(mode == OnDemand || mode == Provisioned, "stream and table are %s or %s, not %q", OnDemand, Provisioned, mode)
	}
	p.unless((s.Stream != Provisioned && s.Table != Provisioned) || s.TransfersPerSecond > 0,
		"a provisioned stream or table needs transfers_per_second, the peak rate to size it for")
	p.unless(min(s.AccountConcurrency, s.AccountRequestRate, s.TenantRequestRate, s.APIConcurrency, s.CallbackRate, s.Archive.RetentionDays) >= 0,
		"account_concurrency, account_request_rate, tenant_request_rate, api_concurrency, callback_rate and archive.retention_days cannot be negative")
	p.unless(s.Archive.Lock == Governance || s.Archive.Lock == Compliance,
		"archive.lock is %s or %s, not %q", Governance, Compliance, s.Archive.Lock)
	p.unless(s.Domain == nil || (s.Domain.Name != "" && s.Domain.CertificateARN != ""), "domain needs name and certificate_arn")
	p.unless(!s.LocalStack || (!s.HasNetwork() && !s.WAF && s.Domain == nil && s.StandbyRegion == ""),
		"LocalStack cannot run dax, fixed_egress, waf, domain or standby_region: remove them")
	return errors.Join(p...)
}
