package security

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/streamserde/streamserde/internal/codec/charset"
)

// DialTimeout bounds connecting, with the TLS handshake.
const DialTimeout = 3 * time.Second

// Dial connects to a broker, with the certificates as they are on disk now.
func (s Settings) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if refusal := s.CheckBroker(addr); refusal != nil {
		return nil, refusal
	}
	dialer := &net.Dialer{Timeout: DialTimeout}
	if s.TLS == nil {
		return dialer.DialContext(ctx, network, addr)
	}
	config, err := s.TLS.Load("kafka.tls")
	if err != nil {
		return nil, transientError{err} // files that are being rotated do not change together
	}
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, network, addr)
}

// Load reads the files as they are now. Section is where the config has the settings.
func (t *TLS) Load(section string) (*tls.Config, *Error) {
	roots, failure := loadRoots(section+".ca_file", t.CAFile)
	if failure != nil {
		return nil, failure
	}
	config := &tls.Config{RootCAs: roots, ServerName: t.ServerName}
	if t.CertFile == "" {
		return config, nil
	}
	cert, failure := readPEM(section+".cert_file", t.CertFile)
	if failure != nil {
		return nil, failure
	}
	key, failure := readPEM(section+".key_file", t.KeyFile)
	if failure != nil {
		return nil, failure
	}
	if bytes.Contains(key, []byte("ENCRYPTED")) {
		return nil, &Error{Certificate, "the key in " + section + ".key_file is encrypted", "decrypt it, as with: openssl pkey -in KEY -out PLAIN"}
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, &Error{Certificate, fmt.Sprintf("%s.cert_file and key_file are not a pair (%v)", section, err), "give a certificate and its own key"}
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// loadRoots returns nil, which means the system's, for no path.
func loadRoots(key, path string) (*x509.CertPool, *Error) {
	if path == "" {
		return nil, nil
	}
	text, failure := readPEM(key, path)
	if failure != nil {
		return nil, failure
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, &Error{Certificate, key + " holds no certificate", "give the CA's certificate"}
	}
	return roots, nil
}

func readPEM(key, path string) ([]byte, *Error) {
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, &Error{Certificate, fmt.Sprintf("the file that %s names cannot be read: %v", key, withoutPath(err)), pathFix}
	}
	text := charset.FileText(contents)
	if !strings.Contains(text, "-----BEGIN") {
		return nil, &Error{Certificate, key + " is not a PEM file", "convert a JKS, PKCS #12 or DER file with keytool or openssl"}
	}
	return []byte(text), nil
}
