package config

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/streamserde/streamserde/internal/security"
)

var kafkaKeys = section(
	optional("brokers", "the addresses to try first, as host:port", brokers,
		func(k *Kafka) *[]string { return &k.Brokers }).
		more("An entry may hold several, separated by commas. `run` needs this key, `--brokers` or `--embedded`."),
	optional("group", "the consumer group that all the pipelines share", withVariables(text),
		func(k *Kafka) *string { return &k.Group }).
		more("`run` needs it."),
	optional("delivery", "the promise made for each message", withVariables(choice(when("at_least_once", AtLeastOnce), when("exactly_once", ExactlyOnce))),
		func(k *Kafka) *Delivery { return &k.Delivery }).byDefault("at_least_once").
		more("Neither loses a message. `at_least_once` may repeat some after a crash."),
	optional("start", "where to begin in a partition for which the group has no offset", withVariables(scalar(parseStart).as(Position, startPattern)),
		func(k *Kafka) *Start { return &k.Start }).byDefault("earliest").
		more("It is `earliest`, `latest` or a time."),
	optional("create_topics", "whether missing output and dead-letter topics are created", withVariables(boolean),
		func(k *Kafka) *bool { return &k.CreateTopics }).byDefault("true").
		more("With `false`, they must exist."),
	optional("instance", "this process's name in the group: stable across restarts, and different for each live one", withVariables(scalar(parseInstance)),
		func(k *Kafka) *string { return &k.Instance }).
		more("Empty, as `${POD_NAME:-}` may be, means none."),
	optional("session_timeout", "how long the group waits for a silent instance before it hands on its partitions", timeout,
		func(k *Kafka) *time.Duration { return &k.SessionTimeout }).byDefault("45s"),
	optional("transaction_timeout", "how long a transaction may stay open before the broker aborts it", timeout,
		func(k *Kafka) *time.Duration { return &k.TransactionTimeout }).byDefault("30s"),
	optional("tls", "whether to use TLS, or the files and name for it", kafkaTLS,
		func(k *Kafka) *security.Settings { return &k.Security }).otherwise("no TLS").
		more("`true` trusts the system's CAs. Only `false` lets a password or a token go unencrypted to a broker that is not loopback."),
	optional("sasl", "how to authenticate", saslSettings,
		func(k *Kafka) **security.SASL { return &k.Security.SASL }),
)

var kafkaTLS = tlsSwitch(func(s *security.Settings, files *security.TLS) { s.TLS, s.AllowCleartext = files, files == nil })

var brokerLists = list(withVariables(scalar(ParseBrokers)))

// brokers joins the entries of a list, each of which may name several.
var brokers = reader[[]string]{form: brokerLists.form, read: func(l *loader, n node, into *[]string) {
	var lists [][]string
	brokerLists.read(l, n, &lists)
	*into = slices.Concat(lists...)
}}

// ParseBrokers reads addresses that are separated by commas or spaces.
func ParseBrokers(text string) ([]string, error) {
	addresses := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	for _, address := range addresses {
		if scheme, _, ok := strings.Cut(address, "://"); ok {
			return nil, fmt.Errorf("a broker's address is host:port; remove %q", scheme+"://")
		}
		if !strings.Contains(address, ":") {
			continue // the client adds Kafka's usual port
		}
		_, port, _ := net.SplitHostPort(address)
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return nil, fmt.Errorf("%q is not an address such as localhost:9092 or [::1]:9092", address)
		}
	}
	return addresses, nil
}

const startPattern = `^([Ee][Aa][Rr][Ll][Ii][Ee][Ss][Tt]$|[Ll][Aa][Tt][Ee][Ss][Tt]$|[0-9]{4}-[0-9]{2}-[0-9]{2})`

var startLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, time.DateOnly}

func parseStart(text string) (Start, error) {
	switch strings.ToLower(text) {
	case "earliest":
		return Start{}, nil
	case "latest":
		return Start{Latest: true}, nil
	}
	for _, layout := range startLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			if at.Unix() < 0 { // Kafka gives negative times other meanings
				return Start{}, fmt.Errorf("%q is before 1970; write earliest", text)
			}
			return Start{Time: at}, nil
		}
	}
	return Start{}, fmt.Errorf("unknown value %q; %s", text,
		propose(text, []string{"earliest", "latest", "a time such as 2024-02-29T13:05:00Z"}))
}

func parseInstance(name string) (string, error) {
	if len(name) > maxTopicLength || notInTopic.MatchString(name) || name == "." || name == ".." {
		return "", fmt.Errorf(`%q cannot name an instance; Kafka allows up to %d ASCII letters, digits, ".", "_" and "-"`, name, maxTopicLength)
	}
	return name, nil
}
