package security

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// AddressFix is the [Error.Fix] for a wrong address that the user gave.
const AddressFix = "check kafka.brokers or --brokers"

// Diagnose explains why a client's request to the broker at addr ended in cause.
// Most mistakes look alike to a client, as a closed connection, so it connects
// again a step at a time. It sends no credentials.
func (s Settings) Diagnose(ctx context.Context, addr string, cause error) *Error {
	if known, ok := errors.AsType[*Error](cause); ok {
		return known
	}
	conn, failure := s.probe(ctx, addr)
	if failure != nil {
		return failure
	}
	defer conn.Close()
	if failure := s.checkMechanism(conn, addr); failure != nil {
		return failure
	}
	if s.SASL == nil || errors.Is(cause, context.DeadlineExceeded) {
		return &Error{Address, fmt.Sprintf("the broker at %s does not answer (%v)", addr, cause), AddressFix}
	}
	switch s.SASL.Mechanism {
	case OAuthBearer:
		return &Error{Credentials, addr + " refused the token that the token server gave",
			"check its audience, issuer and scope against the broker's, with kafka.sasl.scopes, parameters and extensions"}
	case AWSMSKIAM:
		return &Error{Credentials, addr + " refused the AWS credentials", "check them, the region, and that their policy allows kafka-cluster:Connect"}
	default:
		return &Error{Credentials, fmt.Sprintf("%s refused the user name or password for %s", addr, s.SASL.Mechanism),
			"correct kafka.sasl.username or the password"}
	}
}

// probe returns a connection on which a broker has answered.
func (s Settings) probe(ctx context.Context, addr string) (net.Conn, *Error) {
	conn, err := dialPlain(ctx, addr)
	if err != nil {
		return nil, &Error{Address, fmt.Sprintf("no Kafka broker answers at %s (%v)", addr, err), AddressFix}
	}
	if s.TLS != nil {
		return s.TLS.probe(ctx, conn, addr)
	}
	if roundTrip(conn, new(kmsg.ApiVersionsRequest), nil) == nil {
		return conn, nil
	}
	conn.Close()
	if speaksTLS(ctx, addr) {
		return nil, &Error{Certificate, addr + " expects TLS, and the config has none", "set kafka.tls, or use the broker's plain port"}
	}
	return nil, notKafka(addr)
}

func (t *TLS) probe(ctx context.Context, plain net.Conn, addr string) (net.Conn, *Error) {
	config, failure := t.Load("kafka.tls")
	if failure != nil {
		plain.Close()
		return nil, failure
	}
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(addr)
	}
	asked := false
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		asked = true
		return &append(config.Certificates, tls.Certificate{})[0], nil
	}
	conn := tls.Client(plain, config)
	err := roundTrip(conn, new(kmsg.ApiVersionsRequest), nil)
	if err == nil {
		return conn, nil
	}
	conn.Close()

	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isUntrusted:
		return nil, verificationError(addr, untrusted)
	case asked && t.CertFile == "":
		return nil, &Error{Certificate, addr + " wants a client certificate", "set kafka.tls.cert_file and key_file"}
	case asked && time.Now().After(config.Certificates[0].Leaf.NotAfter):
		return nil, &Error{Certificate, "the client certificate expired on " + formatTime(config.Certificates[0].Leaf.NotAfter), "renew kafka.tls.cert_file"}
	case asked:
		return nil, &Error{Certificate, addr + " refused the client certificate", "put one from a CA that the broker trusts, with its chain, in kafka.tls.cert_file"}
	case conn.ConnectionState().HandshakeComplete:
		return nil, notKafka(addr)
	case speaksPlainKafka(ctx, addr):
		return nil, &Error{Certificate, addr + " does not speak TLS", "remove kafka.tls, or use the broker's TLS port"}
	default:
		return nil, &Error{Address, fmt.Sprintf("what listens at %s agrees to neither TLS 1.2 or later nor plain Kafka (%v)", addr, err), AddressFix}
	}
}

func verificationError(addr string, err *tls.CertificateVerificationError) *Error {
	cert, what := err.UnverifiedCertificates[0], "the certificate of "+addr
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		names := slices.Clone(cert.DNSNames)
		for _, ip := range cert.IPAddresses {
			names = append(names, ip.String())
		}
		if len(names) == 0 {
			return &Error{Certificate, what + " has no subject alternative name", "have it issued again with the broker's name as one"}
		}
		return &Error{Certificate, fmt.Sprintf("%s is for %s, not %s", what, strings.Join(names, ", "), wrong.Host),
			"connect by that name, or put it in kafka.tls.server_name"}
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return &Error{Certificate, fmt.Sprintf("%s has expired or is not yet valid: it runs from %s to %s", what, formatTime(invalid.Cert.NotBefore), formatTime(invalid.Cert.NotAfter)),
			"renew it, or correct this machine's clock"}
	}
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		return &Error{Certificate, fmt.Sprintf("%s comes from an unknown CA, %q", what, cert.Issuer), "put that CA's certificate in kafka.tls.ca_file"}
	}
	return &Error{Certificate, fmt.Sprintf("%s is not accepted (%v)", what, err.Err), "check it against kafka.tls.ca_file"}
}

// checkMechanism finds a disagreement on whether, or by which mechanism, to authenticate.
func (s Settings) checkMechanism(conn net.Conn, addr string) *Error {
	hello, answer := &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "NONE"}, &kmsg.SASLHandshakeResponse{Version: 1}
	if s.SASL != nil {
		hello.Mechanism = s.SASL.mechanism().Name()
	}
	answered := roundTrip(conn, hello, answer) == nil
	offered := strings.ToLower(strings.ReplaceAll(strings.Join(slices.Sorted(slices.Values(answer.SupportedMechanisms)), ", "), "_", "-"))
	unsupported := answer.ErrorCode == kerr.UnsupportedSaslMechanism.Code
	switch {
	case !answered:
		return nil
	case s.SASL == nil && unsupported:
		return &Error{Credentials, addr + " expects SASL, and the config has none", "set kafka.sasl, with one of the mechanisms " + offered}
	case unsupported:
		return &Error{Credentials, fmt.Sprintf("%s does not offer the mechanism %s", addr, s.SASL.Mechanism), "set kafka.sasl.mechanism to one of " + offered}
	case s.SASL != nil && answer.ErrorCode == kerr.IllegalSaslState.Code:
		return &Error{Credentials, addr + " does not use SASL", "remove kafka.sasl, or use the broker's SASL port"}
	}
	return nil
}

func notKafka(addr string) *Error {
	return &Error{Address, fmt.Sprintf("something listens at %s, but does not answer as a Kafka broker", addr), AddressFix}
}

func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }

func dialPlain(ctx context.Context, addr string) (net.Conn, error) {
	return Settings{}.Dial(ctx, "tcp", addr)
}

func speaksPlainKafka(ctx context.Context, addr string) bool {
	conn, err := dialPlain(ctx, addr)
	if err != nil {
		return false
	}
	defer conn.Close()
	return roundTrip(conn, new(kmsg.ApiVersionsRequest), nil) == nil
}

func speaksTLS(ctx context.Context, addr string) bool {
	conn, err := Settings{TLS: new(TLS)}.Dial(ctx, "tcp", addr)
	if err == nil {
		conn.Close()
	}
	return err == nil || errors.As(err, new(*tls.CertificateVerificationError))
}

// roundTrip makes one request, of a version with no tagged fields. The answer may be nil.
func roundTrip(conn net.Conn, request kmsg.Request, answer kmsg.Response) error {
	const correlation, maxSize = 1, 1 << 16
	if err := conn.SetDeadline(time.Now().Add(DialTimeout)); err != nil {
		return err
	}
	if _, err := conn.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID("streamserde")).AppendRequest(nil, request, correlation)); err != nil {
		return err
	}
	var header struct{ Size, Correlation uint32 }
	if err := binary.Read(conn, binary.BigEndian, &header); err != nil {
		return err
	}
	if header.Correlation != correlation || header.Size < 4 || header.Size > maxSize {
		return errors.New("not Kafka's protocol")
	}
	body := make([]byte, header.Size-4)
	if _, err := io.ReadFull(conn, body); err != nil || answer == nil {
		return err
	}
	return answer.ReadFrom(body)
}
