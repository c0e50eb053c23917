package reference

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"time"
)

// Certificates is a private CA that lasts 30 days, and what it issued for mutual TLS on loopback.
type Certificates struct {
	CA     []byte      // PEM, for auth.ca
	Client []byte      // PEM certificate and key, for auth.client_cert
	Server *tls.Config // takes only that client
}

// NewCertificates makes a new CA, and forgets its key.
func NewCertificates() (*Certificates, error) {
	var authority *x509.Certificate
	var authorityKey *ecdsa.PrivateKey
	issue := func(name string, template x509.Certificate) (certificate, pair []byte, err error) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return nil, nil, err
		}
		template.Subject, template.NotBefore, template.NotAfter = pkix.Name{CommonName: name}, time.Now().Add(-time.Hour), time.Now().AddDate(0, 0, 30)
		if template.IsCA {
			authority, authorityKey = &template, key
		}
		der, err := x509.CreateCertificate(rand.Reader, &template, authority, &key.PublicKey, authorityKey)
		private, keyErr := x509.MarshalPKCS8PrivateKey(key)
		certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
		return certificate, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), certificate...), errors.Join(err, keyErr)
	}
	ca, _, err := issue("Reference bank CA", x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	if err != nil {
		return nil, err
	}
	_, client, clientErr := issue("Sluice", x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	_, server, serverErr := issue("Reference bank", x509.Certificate{
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	})
	identity, err := tls.X509KeyPair(server, server)
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(ca)
	return &Certificates{ca, client, &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{identity}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients,
	}}, errors.Join(err, clientErr, serverErr)
}
