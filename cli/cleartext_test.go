package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/internal/testkit/securitytest"
)

// No name is looked up outside the hosts file, and no proxy is used. So a test can name
// a host that is not loopback, and even a broken guard sends no packet to it.
func init() {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("tests look up no names")
	}}
	os.Setenv("NO_PROXY", os.Getenv("NO_PROXY")+",.invalid")
}

// connecting lists each command that connects.
func (r *registryRig) connecting() [][]string {
	return [][]string{
		{"check", "--connect"}, {"run", "--until-end"}, {"redrive"}, {"peek", "-t", "avro", "--topic", "in", "--all"},
		{"load", "-t", "text", "--to", "avro", "--topic", "in", r.file("n.txt", "8\n")},
	}
}

func (r *registryRig) securedConfig(kafka, registry string) string {
	return r.file("feeds.yaml", strings.ReplaceAll(fmt.Sprintf(`
kafka: {group: g, %s}
registry: {%s}
tables: {text: {columns: n int}, avro: {columns: n int, serde: avro}}
pipelines: [{name: p, %s}]`, kafka, registry, readsAvro), "SECRET", securitytest.File(r.t, "pw")))
}

func TestNoCredentialsGoToABrokerInTheClear(t *testing.T) {
	r := newRegistryRig(t)
	const plain, unused = "sasl: {mechanism: plain, username: u, password_file: 'SECRET'}", "url: 'http://127.0.0.1'"
	advertiser := kafkatest.Start(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "u", "pw"))
	advertiser.ControlKey(kmsg.Metadata.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		advertiser.KeepControl()
		answer := req.ResponseKind().(*kmsg.MetadataResponse)
		answer.Brokers = []kmsg.MetadataResponseBroker{{Host: "kafka.invalid", Port: 9092}}
		return answer, nil, true
	})
	for _, keys := range []string{
		"brokers: kafka.invalid, " + plain,
		"brokers: kafka.invalid, sasl: {mechanism: oauthbearer, token_url: 'https://login.invalid', client_id: c, client_secret_file: 'SECRET'}",
		"brokers: kafka.invalid, sasl: {mechanism: aws-msk-iam}",
		fmt.Sprintf("brokers: %q, %s", advertiser.ListenAddrs()[0], plain),
	} {
		for _, command := range r.connecting() {
			r.want(1, "kafka.invalid:9092 unencrypted; set kafka.tls: true, or allow it with kafka.tls: false", r.securedConfig(keys, unused), command...)
		}
	}
	for _, keys := range []string{"tls: false, " + plain, "tls: true, " + plain, strings.Replace(plain, "plain", "scram-sha-256", 1)} {
		r.want(1, "tests look up no names", r.securedConfig("brokers: kafka.invalid, "+keys, unused), "check", "--connect")
	}
}

func TestNoClientSecretGoesToATokenServerInTheClear(t *testing.T) {
	r := newRegistryRig(t)
	broker := kafkatest.Start(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "u", "pw"))
	broker.ControlKey(kmsg.SASLHandshake.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		return req.ResponseKind(), nil, true // which agrees to any mechanism
	})
	config := func(more string) string {
		return r.securedConfig(fmt.Sprintf("brokers: %q, sasl: {mechanism: oauthbearer, token_url: 'http://login.invalid', client_id: c, client_secret_file: 'SECRET'%s}",
			broker.ListenAddrs()[0], more), "url: 'http://127.0.0.1'")
	}
	for _, command := range r.connecting() {
		r.want(1, "login.invalid unencrypted; use an https token_url, or allow it with kafka.sasl.token_tls: false", config(""), command...)
	}
	r.want(1, "tests look up no names", config(", token_tls: false"), "check", "--connect")
}

func TestNoPasswordGoesToARegistryInTheClear(t *testing.T) {
	r := newRegistryRig(t)
	brokers := fmt.Sprintf("brokers: %q", r.ListenAddrs()[0])
	const login, remote = ", username: u, password_file: 'SECRET'", "url: 'http://registry.invalid'"
	r.Write("in", 0, framedAs(9, ""))
	r.want(0, "", r.config(readsAvro, "avro.registry.unreadable: bad_record"), "run", "--until-end") // for a letter to redrive
	r.Write("in", 0, framedAs(1, ""))
	r.want(1, "tests look up no names", r.securedConfig(brokers, remote), "check", "--connect")
	for _, command := range r.connecting() {
		r.want(1, "registry.invalid unencrypted; use an https url, or allow it with registry.tls: false", r.securedConfig(brokers, remote+login), command...)
	}
	r.wantValues("in.dlq", framedAs(9, ""))
	r.want(1, "tests look up no names", r.securedConfig(brokers, remote+login+", tls: false"), "check", "--connect")
	r.want(0, "", r.securedConfig(brokers, fmt.Sprintf("url: %q", r.registry.URL())+login), "check", "--connect")

	redirector := httptest.NewServer(http.RedirectHandler("http://registry.invalid", http.StatusTemporaryRedirect))
	defer redirector.Close()
	r.want(1, "307 Temporary Redirect", r.securedConfig(brokers, fmt.Sprintf("url: %q", redirector.URL)+login), "check", "--connect")
}
