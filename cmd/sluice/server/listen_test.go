package server

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// certificate writes out httptest's certificate for 127.0.0.1, and returns a client that trusts it.
func certificate(t *testing.T) (certFile, keyFile string, client *http.Client) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	must(t, errors.Join(err,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)))
	return certFile, keyFile, donor.Client()
}

// Only the decision is made here: nothing is bound.
func TestPlainHTTPStaysOnLoopback(t *testing.T) {
	cert, key, _ := certificate(t)
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{}, "plain"},
		{Options{Listen: "127.0.0.2:8080"}, "plain"},
		{Options{Listen: "[::1]:8080"}, "plain"},
		{Options{Listen: "localhost:8080"}, "plain"},
		{Options{Listen: ":8080"}, "--behind-proxy"},
		{Options{Listen: "0.0.0.0:8080"}, "--behind-proxy"},
		{Options{Listen: "[::]:8080"}, "--behind-proxy"},
		{Options{Listen: "192.0.2.1:8080"}, "--behind-proxy"},
		{Options{Listen: "localhost.example:8080"}, "--behind-proxy"},
		{Options{Listen: ":8080", BehindProxy: true}, "plain"},
		{Options{Listen: ":8080", TLSCert: cert, TLSKey: key}, "secure"},
		{Options{Listen: ":8080", TLSCert: cert, BehindProxy: true}, "together"},
		{Options{TLSCert: key, TLSKey: key}, "reading --tls-cert"},
		{Options{Listen: "8080"}, "a host and a port"},
	} {
		got := "plain"
		if secure, err := c.options.transport(); err != nil {
			got = err.Error()
		} else if secure != nil {
			got = "secure"
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.options.Listen, got, c.want)
		}
	}
}

func start(t *testing.T, options Options) *Server {
	options.Dir = t.TempDir()
	s, err := Start(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })
	return s
}

func TestTheServerSpeaksTLS(t *testing.T) {
	t.Parallel()
	cert, key, client := certificate(t)
	response, err := client.Get(start(t, Options{TLSCert: cert, TLSKey: key}).URL + "/healthz")
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.TLS == nil {
		t.Errorf("got %s, with TLS %v", response.Status, response.TLS)
	}
}

func TestABodyThatNeverArrivesIsGivenUp(t *testing.T) {
	t.Parallel()
	s := start(t, Options{})
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "POST /v1/operator/keys HTTP/1.1\r\nHost: sluice\r\nAuthorization: Bearer "+s.Credentials.Operator+"\r\nContent-Length: 100\r\n\r\n{")
	must(t, errors.Join(err, conn.SetReadDeadline(time.Now().Add(2*readFor))))
	if answer, err := io.ReadAll(conn); err != nil || !strings.HasPrefix(string(answer), "HTTP/1.1 408") {
		t.Errorf("got %q, %v", answer, err)
	}
}
