package tenants

import (
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/shared/tenant"
	"sluice/shared/topology"
)

var (
	checkSteps = []string{topology.Entitlements, topology.Limits, topology.Sanctions, topology.Fraud}
	protocols  = []string{"json", tenant.ISO20022}

	bic = regexp.MustCompile(`^[A-Z0-9]{4}[A-Z]{2}[A-Z0-9]{2}([A-Z0-9]{3})?$`)
	// pastedSecret matches what would pass for a name: a long unbroken run, a UUID, or a well-known token prefix.
	pastedSecret    = regexp.MustCompile(`[a-z0-9]{28}|[0-9a-f]{16}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-|^(xox[a-z]|glpat)-`)
	secretParameter = regexp.MustCompile(`(?i)(key|token|secret|password|passwd|signature|credentials?|^auth|^sig|^pwd|^code)$`)
)

// No message in this file repeats a URL or a secret's name: either may be a secret pasted by mistake.
func (f *file) checkEndpoints() {
	s := &f.settings
	if g := s.Gateway; g != nil {
		if !f.has("gateway.url") && s.Mode == tenant.Sandbox {
			f.report("gateway.url", "is missing: add it, or remove gateway to use the simulator")
		}
		f.checkBase("gateway", &g.Endpoint)
		f.oneOf("gateway.protocol", &g.Protocol, protocols...)
		f.lasts("gateway.key_memory", g.KeyMemory, time.Second, century)
		f.checkSecretName("gateway.callback_secret", g.CallbackSecret)
		if g.BIC = strings.ToUpper(g.BIC); f.has("gateway.bic") && !bic.MatchString(g.BIC) {
			f.report("gateway.bic", "is not a BIC: use 8 or 11 letters and digits, as in EXMPDEFFXXX")
		}
	} else if s.Mode == tenant.Live {
		f.report("mode", `a live tenant needs a gateway: add gateway: {url: "https://..."}`)
	}
	if s.Ledger != nil {
		f.checkBase("ledger", s.Ledger)
	}
	for _, step := range slices.Sorted(maps.Keys(s.Checks)) {
		check, path := s.Checks[step], "checks."+step
		f.knownKey("checks", step, checkSteps)
		f.checkEndpoint(path, &check.Endpoint)
		f.lasts(path+".deadline", check.Deadline, time.Second, century)
		f.checkSecretName(path+".callback_secret", check.CallbackSecret)
	}
}

// checkBase checks an endpoint to whose URL Sluice adds paths.
func (f *file) checkBase(path string, e *tenant.Endpoint) {
	f.checkEndpoint(path, e)
	if strings.Contains(e.URL, "?") {
		f.report(path+".url", "Sluice adds paths to this URL: remove the ? and what follows it")
	}
	e.URL = strings.TrimRight(e.URL, "/")
}

func (f *file) checkEndpoint(path string, e *tenant.Endpoint) {
	f.checkURL(path+".url", e.URL, e.Auth != nil)
	f.lasts(path+".timeout", e.Timeout, time.Millisecond, tenant.MaxTimeout.D())
	if e.Auth == nil {
		return
	}
	path += ".auth"
	f.checkSecretName(path+".bearer", e.Auth.Bearer)
	f.checkSecretName(path+".client_cert", e.Auth.ClientCert)
	f.checkSecretName(path+".ca", e.Auth.CA)
	if oauth := e.Auth.OAuth; oauth != nil {
		if e.Auth.Bearer != "" {
			f.report(path+".bearer", "bearer and oauth both set the Authorization header: keep one")
		}
		f.checkURL(path+".oauth.token_url", oauth.TokenURL, true)
		if f.require(path+".oauth.client_id", "client_id: sluice") && oauth.ClientID == "" {
			f.report(path+".oauth.client_id", "is empty: give the id that the token service knows Sluice by")
		}
		f.require(path+".oauth.client_secret", "client_secret: gateway-oauth")
		f.checkSecretName(path+".oauth.client_secret", oauth.ClientSecret)
	}
}

func (f *file) checkURL(path, address string, carriesSecret bool) {
	if !f.require(path, `"https://pay.example.com/v1"`) {
		return
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || !validPort(u.Port()) ||
		strings.ContainsAny(address, "# "):
		f.report(path, `is not a URL that Sluice can call: write it in full, as in "https://pay.example.com/v1"`)
	case u.User != nil || slices.ContainsFunc(slices.Collect(maps.Keys(u.Query())), secretParameter.MatchString):
		f.report(path, "contains credentials: remove them, and name a secret under auth")
	case u.Scheme == "https" || isLoopback(u.Hostname()):
	case f.settings.Mode == tenant.Live:
		f.report(path, "a live tenant needs https: plain http is only for a loopback address such as 127.0.0.1")
	case carriesSecret:
		f.report(path, "auth needs https: plain http is only for a loopback address such as 127.0.0.1")
	}
}

func validPort(port string) bool {
	number, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil && number > 0
}

// isLoopback takes literal addresses only: a name, even localhost, can resolve to anywhere.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}

func (f *file) checkSecretName(path, name string) {
	if f.has(path) && (!tenant.SecretName.MatchString(name) || pastedSecret.MatchString(name)) {
		f.report(path, "must be the name of a secret, never the secret itself: "+
			"use up to 64 lower-case letters, digits and hyphens, as in gateway-token")
	}
}
