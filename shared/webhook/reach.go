package webhook

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"

	"sluice/shared/payment"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Reach says where a tenant's webhooks may go. A tenant chooses the URL, so unchecked it could aim Sluice at
// Sluice's own network.
type Reach bool

const (
	// Public is HTTPS to a public address.
	Public Reach = false
	// Nearby adds plain HTTP, loopback and private networks, for a sandbox on a developer's machine.
	Nearby Reach = true
)

// ReachOf is a tenant's reach on this platform.
func ReachOf(s *store.Store, settings *tenant.Settings) Reach {
	return Reach(s.Local && settings.Mode == tenant.Sandbox)
}

// ErrForbiddenAddress refuses a connection before it is made.
var ErrForbiddenAddress = errors.New("the address is private, loopback or link-local")

// notPublic is what netip does not already call private: shared, reserved and benchmarking ranges,
// and the IPv6 ranges that carry an IPv4 address inside.
var notPublic = prefixes("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
	"::/96", "64:ff9b::/96", "64:ff9b:1::/48", "2001::/32", "2002::/16", "fec0::/10")

// cloudMetadata is private rather than link-local, and never a webhook's.
var cloudMetadata = netip.MustParsePrefix("fd00:ec2::/32")

func prefixes(texts ...string) (parsed []netip.Prefix) {
	for _, text := range texts {
		parsed = append(parsed, netip.MustParsePrefix(text))
	}
	return parsed
}

func (r Reach) allows(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if r == Nearby {
		return address.IsLoopback() || address.IsGlobalUnicast() && !cloudMetadata.Contains(address)
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(address) })
}

// CheckURL refuses what can be seen to be wrong without a look-up.
func (r Reach) CheckURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil {
		return &payment.FieldError{Field: "url", Problem: "must be an https URL with no user name in it"}
	}
	if r == Public && u.Scheme != "https" {
		return &payment.FieldError{Field: "url", Problem: "must use https"}
	}
	address, err := netip.ParseAddr(u.Hostname())
	if u.Hostname() == "localhost" && r == Public || err == nil && !r.allows(address) {
		return &payment.FieldError{Field: "url", Problem: ErrForbiddenAddress.Error()}
	}
	return nil
}

// Dialer connects only within a reach. It dials the very addresses that it checked, so a name that
// changes its answer gains nothing.
type Dialer struct {
	Reach   Reach
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// DialContext is for http.Transport.
func (d Dialer) DialContext(ctx context.Context, network, target string) (conn net.Conn, err error) {
	host, service, err := net.SplitHostPort(target)
	if err != nil {
		return nil, err
	}
	addresses, err := d.Resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if len(addresses) == 0 || slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !d.Reach.allows(a) }) {
		return nil, ErrForbiddenAddress
	}
	for _, address := range addresses {
		if conn, err = d.Dial(ctx, network, net.JoinHostPort(address.Unmap().String(), service)); err == nil {
			break
		}
	}
	return conn, err
}
