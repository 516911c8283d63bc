package security

import (
	"fmt"
	"net"
	"net/url"
)

// CheckBroker refuses a broker to which the credentials would go unencrypted. It resolves no
// name. SCRAM is allowed, as it sends nothing that can be replayed.
func (s Settings) CheckBroker(addr string) *Error {
	host, _, _ := net.SplitHostPort(addr)
	if s.TLS != nil || s.AllowCleartext || isLoopback(host) || s.SASL == nil || s.SASL.Mechanism == ScramSHA256 || s.SASL.Mechanism == ScramSHA512 {
		return nil
	}
	return cleartext("the credentials for "+string(s.SASL.Mechanism), addr, "set kafka.tls: true", "kafka.tls")
}

// CheckURL refuses an address to which a secret would go unencrypted. Fix says how to
// encrypt it, and key is the setting that allows cleartext.
func CheckURL(u *url.URL, secret, fix, key string) error {
	if u.Scheme == "https" || isLoopback(u.Hostname()) {
		return nil
	}
	return cleartext(secret, u.Host, fix, key)
}

func cleartext(secret, addr, fix, key string) *Error {
	return &Error{Certificate, fmt.Sprintf("%s would go to %s unencrypted", secret, addr), fmt.Sprintf("%s, or allow it with %s: false", fix, key)}
}

// isLoopback agrees with the hosts for which net/http uses no proxy.
func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
