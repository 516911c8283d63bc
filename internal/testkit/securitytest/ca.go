// Package securitytest gives tests a certificate authority and a token server.
package securitytest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// An Identity is a certificate and its key, in memory and in PEM files.
type Identity struct {
	tls.Certificate
	CertFile, KeyFile string
}

// NewCA returns an identity that can issue others.
func NewCA(t testing.TB, name string) *Identity {
	return create(t, nil, &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
}

// Issue returns a certificate for a host's name or address, or a user's name.
// With a negative life it has expired.
func (ca *Identity) Issue(t testing.TB, name string, life time.Duration) *Identity {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(life), DNSNames: []string{name}}
	if ip := net.ParseIP(name); ip != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
	}
	return create(t, ca, template)
}

// Pool returns a pool that trusts only ca.
func (ca *Identity) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.Leaf)
	return pool
}

func create(t testing.TB, issuer *Identity, template *x509.Certificate) *Identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	if issuer == nil {
		issuer = &Identity{Certificate: tls.Certificate{Leaf: template, PrivateKey: key}}
	}
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	certDER, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	id := &Identity{
		CertFile: File(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}))),
		KeyFile:  File(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))),
	}
	id.Certificate, err = tls.LoadX509KeyPair(id.CertFile, id.KeyFile)
	must(t, err)
	return id
}

// File returns the path of a new file that ends with the test.
func File(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
