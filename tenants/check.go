package tenants

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/shared/fraud/rules"
	"sluice/shared/money"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

const (
	maxThrottle   = 1_000_000
	maxBacklog    = 100_000_000
	maxNameLength = 140

	day     = 24 * time.Hour
	century = 36_500 * day
)

var idPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,31}$`)

// check reports every wrong value, and settles the letter case of the right ones.
func (f *file) check() {
	s := &f.settings
	if f.require("id", "id: acme") && !idPattern.MatchString(s.ID) {
		f.report("id", "%q is not an id: use up to 32 lower-case letters, digits and hyphens, not starting with a hyphen", s.ID)
	}
	f.require("mode", "mode: sandbox")
	f.oneOf("mode", (*string)(&s.Mode), string(tenant.Sandbox), string(tenant.Live))
	if len([]rune(s.Name)) > maxNameLength {
		f.report("name", "is too long: use up to %d characters", maxNameLength)
	}
	// "Local" would move the tenant's midnight with the machine.
	if _, err := time.LoadLocation(s.TimeZone); err != nil || s.TimeZone == "Local" {
		f.report("time_zone", "%q is not a time zone: use an IANA name with its capitals, such as Europe/Berlin or UTC", s.TimeZone)
	}
	f.lasts("retention", s.Retention, day, century)
	f.lasts("sanctions.max_list_age", s.Sanctions.MaxListAge, time.Second, century)
	f.lasts("sanctions.cleared_for", s.Sanctions.ClearedFor, time.Second, century)
	f.checkIsolation()
	f.checkCapacity()
	f.checkLimits()
	f.checkRules()
	f.checkEndpoints()
}

func (f *file) checkIsolation() {
	s := &f.settings
	f.oneOf("isolation", &s.Isolation, tenant.Dedicated, tenant.Pooled)
	f.oneOf("tier", &s.Tier, tierNames()...)
	switch {
	case f.faulty["isolation"]:
	case s.Isolation != tenant.Pooled && s.Tier != "":
		f.report("tier", `only a pooled tenant has a tier: add "isolation: pooled", or remove it`)
	case s.Isolation == tenant.Pooled && s.Throttle != nil:
		f.report("throttle", `a pooled tenant has its tier's throttle: remove it, or use "isolation: dedicated"`)
	}
}

func tierNames() []string {
	var tiers []string
	for _, tier := range tenant.Tiers {
		tiers = append(tiers, tier.Name)
	}
	return tiers
}

func concurrencyKeys() []string {
	steps := []string{"default"}
	for _, function := range topology.With(topology.OnQueue) {
		steps = append(steps, function.Name)
	}
	return steps
}

func (f *file) checkCapacity() {
	s := &f.settings
	f.between("lanes", s.Lanes, tenant.MaxLanes)
	f.between("max_backlog", s.MaxBacklog, maxBacklog)
	if s.Throttle != nil {
		f.require("throttle.rate", "rate: 500")
		f.between("throttle.rate", s.Throttle.Rate, maxThrottle)
		f.between("throttle.burst", s.Throttle.Burst, 2*maxThrottle)
	}
	for _, step := range slices.Sorted(maps.Keys(s.Concurrency)) {
		f.knownKey("concurrency", step, concurrencyKeys())
		most := tenant.MaxInvocations
		if s.MakesCalls(step) {
			most = tenant.MaxCalls
		}
		f.between("concurrency."+step, s.Concurrency[step], most)
	}
}

func (f *file) checkLimits() {
	for i := range f.settings.Limits {
		limit, path := &f.settings.Limits[i], fmt.Sprintf("limits[%d].", i)
		limit.Currency = strings.ToUpper(limit.Currency)
		if _, known := money.Digits(limit.Currency); f.require(path+"currency", "currency: EUR") && !known {
			f.report(path+"currency", "%q is not a currency: use an ISO 4217 code, such as EUR or USD", limit.Currency)
		}
		f.oneOf(path+"channel", &limit.Channel, tenant.Channels...)
		f.oneOf(path+"rail", &limit.Rail, tenant.Rails...)
		f.checkAmount(path+"per_transfer", limit.PerTransfer)
		f.checkAmount(path+"daily", limit.Daily)
		f.checkAmount(path+"monthly", limit.Monthly)
	}
}

func (f *file) checkAmount(path string, amount *int64) {
	if amount != nil && (*amount < 0 || *amount > money.MaxAmount) {
		f.report(path, "%d is out of range: use 0 to %d minor units, or remove the key for no limit", *amount, int64(money.MaxAmount))
	}
}

func (f *file) checkRules() {
	list := f.settings.Fraud.Rules
	if list == nil {
		return
	}
	for i := range list {
		path := fmt.Sprintf("fraud.rules[%d].", i)
		f.require(path+"name", "name: large-first-payment")
		f.require(path+"when", `when: "new_payee && major > 5000"`)
		f.require(path+"action", "action: review")
		f.oneOf(path+"action", &list[i].Action, rules.Actions...)
	}
	_, err := rules.Compile(list)
	if problems, ok := errors.AsType[rules.Problems](err); ok {
		for _, p := range problems {
			f.report(fmt.Sprintf("fraud.rules[%d].%s", p.Index, p.Field), "%s", p.Detail)
		}
	} else if err != nil {
		f.report("fraud.rules", "%v", err)
	}
}

func (f *file) require(path, example string) bool {
	if !f.has(path) {
		f.report(path, "is missing: add it, as in %s", example)
	}
	return f.has(path)
}

func (f *file) knownKey(path, key string, known []string) {
	if !slices.Contains(known, key) {
		f.report(path+"."+key, "unknown key: %s", suggest(key, known))
	}
}

// oneOf, between and lasts pass a key that the file leaves out.
func (f *file) oneOf(path string, value *string, allowed ...string) {
	written := *value
	*value = strings.ToLower(written)
	if f.has(path) && !slices.Contains(allowed, *value) {
		f.report(path, "%q is not allowed: %s", written, suggest(written, allowed))
	}
}

func (f *file) between(path string, value, most int) {
	if f.has(path) && (value < 1 || value > most) {
		f.report(path, "%d is out of range: use 1 to %d", value, most)
	}
}

func (f *file) lasts(path string, value tenant.Duration, least, most time.Duration) {
	if f.has(path) && (value.D() < least || value.D() > most) {
		f.report(path, "%s is out of range: use %s to %s", spell(value.D()), spell(least), spell(most))
	}
}

func spell(d time.Duration) string {
	if d >= day && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return d.String()
}
