package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

const (
	// SecretsKeptFor is how long a changed secret may go unnoticed, unless the service refuses the old one first.
	SecretsKeptFor = 30 * time.Second
	// tokenLife is assumed of a token that states none.
	tokenLife = time.Hour
)

// Secrets gives the value of a tenant's secret, or port.ErrNotFound.
type Secrets func(ctx context.Context, name string) (string, error)

// StoredSecrets reads a tenant's secrets from the key table.
func StoredSecrets(s *store.Store, tenantID string) Secrets {
	return func(ctx context.Context, name string) (string, error) {
		secret, err := s.Secret(ctx, tenantID, name)
		return secret.Value, err
	}
}

// session is what the endpoint's secrets last came to. It never changes once shared.
type session struct {
	transport     http.RoundTripper
	tlsSecrets    [2]string // the client certificate and the CA
	authorization string
	clientSecret  string
	tokenUntil    time.Time
	until         time.Time
}

// currentSession returns a session in force, other than one that the service has just refused.
func (c *Client) currentSession(ctx context.Context, refused *session) (*session, error) {
	usable := func(s *session) bool {
		return s != nil && s != refused && (c.Endpoint.Auth == nil || c.env.Clock.Now().Before(s.until))
	}
	if s := c.session.Load(); usable(s) {
		return s, nil
	}
	if cap(c.slots) > 1 { // calls side by side share one token request
		c.renewing.Lock()
		defer c.renewing.Unlock()
	}
	old := c.session.Load()
	if usable(old) {
		return old, nil
	}
	renewed, err := c.renew(ctx, old, refused != nil)
	if err == nil {
		c.session.Store(renewed)
	}
	return renewed, err
}

func (c *Client) renew(ctx context.Context, old *session, refused bool) (*session, error) {
	var auth tenant.Auth
	if c.Endpoint.Auth != nil {
		auth = *c.Endpoint.Auth
	}
	var err error
	read := func(name string) (value string) {
		if name != "" && err == nil {
			value, err = c.secret(ctx, name)
		}
		return value
	}
	now := c.env.Clock.Now()
	s := &session{tlsSecrets: [2]string{read(auth.ClientCert), read(auth.CA)}, until: now.Add(SecretsKeptFor)}
	token := read(auth.Bearer)
	if auth.OAuth != nil {
		s.clientSecret = read(auth.OAuth.ClientSecret)
	}
	switch {
	case err != nil:
		return nil, err
	case strings.ContainsFunc(token, unicode.IsControl):
		return nil, fmt.Errorf("the secret %s has more than one line, so it is not a bearer token", auth.Bearer)
	case token != "":
		s.authorization = "Bearer " + token
	}
	if old != nil && old.tlsSecrets == s.tlsSecrets {
		s.transport = old.transport
	} else if s.transport, err = c.newTransport(s, x509.NewCertPool()); err != nil {
		return nil, err
	}
	if auth.OAuth == nil {
		return s, nil
	}
	if old != nil && !refused && old.clientSecret == s.clientSecret && now.Before(old.tokenUntil) {
		s.authorization, s.tokenUntil = old.authorization, old.tokenUntil
	} else if err := c.fetchToken(ctx, auth.OAuth, s); err != nil {
		return nil, err
	}
	if s.tokenUntil.Before(s.until) {
		s.until = s.tokenUntil
	}
	return s, nil
}

func (c *Client) secret(ctx context.Context, name string) (value string, err error) {
	err = port.ErrNotFound
	if c.env.Secrets != nil {
		value, err = c.env.Secrets(ctx, name)
	}
	if errors.Is(err, port.ErrNotFound) {
		return "", fmt.Errorf("the secret %s is not set", name)
	} else if err != nil {
		return "", fmt.Errorf("the secret %s cannot be read", name)
	}
	return value, nil
}

// newTransport trusts roots and the session's CA or, if it has no CA, the system's roots.
func (c *Client) newTransport(s *session, roots *x509.CertPool) (http.RoundTripper, error) {
	if c.env.Transport != nil {
		return c.env.Transport, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if pair := []byte(s.tlsSecrets[0]); len(pair) > 0 {
		certificate, err := tls.X509KeyPair(pair, pair)
		if err != nil {
			return nil, fmt.Errorf("the secret %s must hold a PEM certificate and its key", c.Endpoint.Auth.ClientCert)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if ca := s.tlsSecrets[1]; ca != "" {
		config.RootCAs = roots
		if !roots.AppendCertsFromPEM([]byte(ca)) {
			return nil, fmt.Errorf("the secret %s holds no PEM certificate", c.Endpoint.Auth.CA)
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost, transport.MaxIdleConns = config, cap(c.slots), cap(c.slots)
	return transport, nil
}

func (c *Client) fetchToken(ctx context.Context, grant *tenant.OAuth, s *session) error {
	// A bank with a private CA often takes its tokens from a public identity service.
	roots, err := x509.SystemCertPool()
	if err != nil {
		return err
	}
	transport, err := c.newTransport(s, roots)
	if err != nil {
		return err
	}
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	defer client.CloseIdleConnections()
	config := clientcredentials.Config{ClientID: grant.ClientID, ClientSecret: s.clientSecret, TokenURL: grant.TokenURL, Scopes: grant.Scopes}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	// The library's errors quote the reply, which may quote the secret.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the token endpoint answered %d %.30s", refusal.Response.StatusCode, refusal.ErrorCode)
	} else if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the token endpoint did not answer: %w", failure.Err)
	} else if err != nil {
		return errors.New("the token endpoint's reply holds no token")
	}
	life := tokenLife
	if !token.Expiry.IsZero() {
		life = time.Until(token.Expiry).Round(time.Second)
	}
	s.authorization, s.tokenUntil = "Bearer "+token.AccessToken, c.env.Clock.Now().Add(life*9/10)
	return nil
}
