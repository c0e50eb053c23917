package webhook

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"
)

var errFakeDial = errors.New("the fake dialer connects to nothing")

// dialled resolves a name to the given addresses, and returns those that the guard let through. It opens no socket.
func dialled(t *testing.T, reach Reach, addresses string) (tried []string, err error) {
	dialer := Dialer{
		Reach: reach,
		Resolve: func(context.Context, string, string) (resolved []netip.Addr, _ error) {
			for address := range strings.FieldsSeq(addresses) {
				resolved = append(resolved, netip.MustParseAddr(address))
			}
			return resolved, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			tried = append(tried, address)
			return nil, errFakeDial
		},
	}
	_, err = dialer.DialContext(t.Context(), "tcp", "hooks.example:443")
	return tried, err
}

func TestALiveTenantReachesOnlyPublicAddresses(t *testing.T) {
	for _, addresses := range []string{
		"", "127.0.0.1", "::1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "fe80::1%eth0", "fd12::1", "100.64.0.1",
		"224.0.0.1", "255.255.255.255", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "203.0.113.7 10.0.0.1",
	} {
		if tried, err := dialled(t, Public, addresses); !errors.Is(err, ErrForbiddenAddress) || tried != nil {
			t.Errorf("%q: dialled %v, %v", addresses, tried, err)
		}
	}
	if tried, _ := dialled(t, Public, "203.0.113.7 2001:db8::7"); !slices.Equal(tried, []string{"203.0.113.7:443", "[2001:db8::7]:443"}) {
		t.Errorf("dialled %v, want exactly the addresses that were checked", tried)
	}
}

func TestALocalSandboxReachesLoopbackButNotLinkLocal(t *testing.T) {
	for addresses, allowed := range map[string]bool{"127.0.0.1": true, "192.168.1.1": true, "169.254.1.1": false, "fd00:ec2::1": false} {
		if tried, _ := dialled(t, Nearby, addresses); (tried != nil) != allowed {
			t.Errorf("%s: dialled %v", addresses, tried)
		}
	}
}

func TestURLsAreCheckedWhenAdded(t *testing.T) {
	for url, allowed := range map[string]bool{
		"https://hooks.example/a?b=c": true, "http://hooks.example": false, "https://user:word@hooks.example": false,
		"https://localhost": false, "https://10.0.0.1": false, "https://[::1]": false, "ftp://hooks.example": false, "hooks": false,
	} {
		if err := Public.CheckURL(url); (err == nil) != allowed {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestRetriesOutlastADay(t *testing.T) {
	var total time.Duration
	for _, pause := range Retries {
		total += pause
	}
	if total < 24*time.Hour || !slices.IsSorted(Retries) {
		t.Errorf("the pauses add up to %v", total)
	}
}
