package stage

import (
	"errors"
	"hash/crc32"
	"slices"

	"sluice/shared/capacity"
	"sluice/shared/platform/aws/names"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

const (
	// MemberStacks is how many stacks hold pooled tenants. Changing it would move tenants between stacks.
	MemberStacks = 16
	// maxMembers keeps a stack, at three resources a member, within CloudFormation's 500.
	maxMembers = 160
)

// Roster is a stage with its tenants, arranged as they are deployed.
type Roster struct {
	Settings
	Dedicated []Tenant               // sandboxes first, so that a release reaches them first
	Pools     []Tenant               // one member of each tier in use, which stands for its queues
	Members   [MemberStacks][]Tenant // the pooled tenants
}

// Tenant is a tenant's settings, with the value of the parameter that carries them to the functions.
type Tenant struct {
	*tenant.Settings
	Parameter string
	// OverQuota says that its throttle was lowered to the account's quota.
	OverQuota bool
}

// Admit arranges the tenants, or says why the stage cannot carry them and how to put that right.
func (s Settings) Admit(tenants []*tenant.Settings) (*Roster, error) {
	roster := &Roster{Settings: s}
	var (
		p    problems
		live []Tenant
	)
	for _, settings := range tenants {
		p.checkTenant(settings)
		settings, overQuota := s.throttled(settings)
		parameter, err := names.EncodeSettings(settings)
		p = append(p, err)

		t := Tenant{settings, parameter, overQuota}
		_, pooled := t.Pool()
		switch {
		case t.Mode == tenant.Live && s.SandboxOnly:
		case pooled:
			roster.pool(t)
		case t.Mode == tenant.Live:
			live = append(live, t)
		default:
			roster.Dedicated = append(roster.Dedicated, t)
		}
	}
	roster.Dedicated = append(roster.Dedicated, live...)
	p.checkRoom(roster)
	if err := errors.Join(p...); err != nil {
		return nil, err
	}
	return roster, nil
}

func (r *Roster) pool(t Tenant) {
	stack := crc32.ChecksumIEEE([]byte(t.ID)) % MemberStacks
	r.Members[stack] = append(r.Members[stack], t)
	if !slices.ContainsFunc(r.Pools, func(other Tenant) bool { return other.Tier == t.Tier }) {
		r.Pools = append(r.Pools, t)
	}
}

func (p *problems) checkTenant(t *tenant.Settings) {
	p.unless(t.Mode != tenant.Live || t.Gateway != nil,
		"tenant %s is live but has no gateway: add gateway.url to its file, since only a sandbox may use the simulator", t.ID)
	for _, f := range topology.With(topology.OnQueue) {
		invocations := t.Invocations(f.Name)
		p.unless(invocations >= tenant.MinInvocations && invocations <= tenant.MaxInvocations,
			"tenant %s: Lambda cannot cap %s at %d: set concurrency.%s in its file to between %d and %d",
			t.ID, f.Name, invocations, f.Name, tenant.MinInvocations, tenant.MaxInvocations)
	}
}

// checkRoom makes sure that every queue can run at its cap at once. No step reserves concurrency,
// as that figure would change with each tenant; this sum is what keeps one tenant from throttling another.
func (p *problems) checkRoom(r *Roster) {
	caps := 0
	for _, owner := range slices.Concat(r.Dedicated, r.Pools) {
		for _, f := range topology.With(topology.OnQueue) {
			caps += owner.Invocations(f.Name)
		}
	}
	need := caps + r.APIConcurrency + capacity.SharedConcurrency
	p.unless(need <= r.AccountConcurrency,
		"stage %s needs a Lambda concurrency of %d (tenants' caps %d, api_concurrency %d, shared functions %d) but account_concurrency is %d: "+
			"have the quota raised and set account_concurrency in the stages file, lower concurrency in tenants' files, "+
			"or give small tenants `isolation: pooled`",
		r.Name, need, caps, r.APIConcurrency, capacity.SharedConcurrency, r.AccountConcurrency)

	fullest := slices.MaxFunc(r.Members[:], func(a, b []Tenant) int { return len(a) - len(b) })
	p.unless(len(fullest) <= maxMembers,
		"stage %s has too many pooled tenants (one of its %d stacks would hold %d, and the limit is %d): move some to another stage",
		r.Name, MemberStacks, len(fullest), maxMembers)
}
