package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

const anyLoopbackPort = "127.0.0.1:0"

// transport decides, before anything is opened, how the listener is secured. Nil means plain HTTP.
func (o *Options) transport() (*tls.Config, error) {
	host, _, err := net.SplitHostPort(cmp.Or(o.Listen, anyLoopbackPort))
	address, _ := netip.ParseAddr(host) // a name is no loopback address
	switch {
	case err != nil:
		return nil, fmt.Errorf("--listen needs a host and a port, such as 127.0.0.1:8080: %w", err)
	case (o.TLSCert == "") != (o.TLSKey == ""):
		return nil, errors.New("give --tls-cert and --tls-key together")
	case o.TLSCert != "":
		pair, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("reading --tls-cert and --tls-key: %w", err)
		}
		return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
	case o.BehindProxy || address.IsLoopback() || strings.EqualFold(host, "localhost"):
		return nil, nil
	}
	return nil, fmt.Errorf("%s is not a loopback address, so keys and payments would cross the network in the clear: "+
		"give --tls-cert and --tls-key, or --behind-proxy if a proxy in front ends TLS", o.Listen)
}

func (s *Server) listen(ctx context.Context, secure *tls.Config) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(s.options.Listen, anyLoopbackPort))
	if err != nil {
		return nil, err
	} else if secure == nil {
		s.URL = "http://" + listener.Addr().String()
		return listener, nil
	}
	s.URL = "https://" + listener.Addr().String()
	return tls.NewListener(listener, secure), nil
}
