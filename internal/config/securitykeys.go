package config

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/streamserde/streamserde/internal/security"
)

var tlsKeys = section(
	optional("ca_file", "the CA certificates to trust, in place of the system's", filePath,
		func(t *security.TLS) *string { return &t.CAFile }),
	optional("cert_file", "the client certificate, for mutual TLS", filePath,
		func(t *security.TLS) *string { return &t.CertFile }),
	optional("key_file", "the client certificate's private key", filePath,
		func(t *security.TLS) *string { return &t.KeyFile }),
	optional("server_name", "the name to expect in the servers' certificates", withVariables(text),
		func(t *security.TLS) *string { return &t.ServerName }),
)

var tlsFiles = tlsKeys.then(func(l *loader, n node, t *security.TLS) {
	if (t.CertFile == "") != (t.KeyFile == "") {
		l.fail(n, "mutual TLS needs both cert_file and key_file; they may name the same file")
	}
})

var tlsOn = withVariables(boolean)

// tlsSwitch reads true, false or the TLS keys. For false, it calls set with nil.
func tlsSwitch[T any](set func(*T, *security.TLS)) reader[T] {
	return reader[T]{form: Form{Kind: yaml.MappingNode, Keys: tlsKeys.form.Keys, Switch: &tlsOn.form}, read: func(l *loader, n node, into *T) {
		files, on := &security.TLS{}, true
		if n.Kind == yaml.MappingNode {
			tlsFiles.read(l, n, files)
		} else {
			tlsOn.read(l, n, &on)
		}
		if !on {
			files = nil
		}
		set(into, files)
	}}
}

var tlsOff = reader[bool]{form: tlsOn.form, read: func(l *loader, n node, off *bool) {
	on := true
	tlsOn.read(l, n, &on)
	*off = !on
}}

var saslKeys = section(
	required("mechanism", "the SASL mechanism", withVariables(mechanism),
		func(s *security.SASL) *security.Mechanism { return &s.Mechanism }).
		more("`plain` and the two of SCRAM need `username`, and `password` or `password_file`. `oauthbearer` needs `token_url`, `client_id`, and `client_secret` or `client_secret_file`, and may have `token_tls`, `token_ca_file`, `scopes`, `parameters` and `extensions`. `aws-msk-iam` takes no other key."),
	optional("username", "the user's name", withVariables(text),
		func(s *security.SASL) *string { return &s.Username }),
	secretKey("password", "the variable that holds the password", "KAFKA",
		func(s *security.SASL) *security.Secret { return &s.Password }),
	optional("password_file", "the file that holds the password", filePath,
		func(s *security.SASL) *string { return &s.Password.File }),
	optional("token_url", "the token server's endpoint", withVariables(scalar(parseTokenURL)),
		func(s *security.SASL) *string { return &s.TokenURL }),
	optional("token_tls", "whether token_url must be https, unless it is loopback", tlsOff,
		func(s *security.SASL) *bool { return &s.AllowCleartext }).byDefault("true"),
	optional("token_ca_file", "the CA certificates to trust for the token server", filePath,
		func(s *security.SASL) *string { return &s.TokenCAFile }),
	optional("client_id", "the client's name at the token server", withVariables(text),
		func(s *security.SASL) *string { return &s.ClientID }),
	secretKey("client_secret", "the variable that holds the client's secret", "KAFKA",
		func(s *security.SASL) *security.Secret { return &s.ClientSecret }),
	optional("client_secret_file", "the file that holds the client's secret", filePath,
		func(s *security.SASL) *string { return &s.ClientSecret.File }),
	optional("scopes", "the scopes to ask for", list(withVariables(text)),
		func(s *security.SASL) *[]string { return &s.Scopes }),
	optional("parameters", "further fields of the token request, such as audience", textMap,
		func(s *security.SASL) *map[string]string { return &s.Parameters }),
	optional("extensions", "SASL extensions to send to the broker", textMap,
		func(s *security.SASL) *map[string]string { return &s.Extensions }),
)

var mechanism = choice(when("plain", security.Plain), when("scram-sha-256", security.ScramSHA256),
	when("scram-sha-512", security.ScramSHA512), when("oauthbearer", security.OAuthBearer), when("aws-msk-iam", security.AWSMSKIAM))

var namedTexts = named(withVariables(text))

var textMap = reader[map[string]string]{form: namedTexts.form, read: func(l *loader, n node, into *map[string]string) {
	var entries []placed[string]
	namedTexts.read(l, n, &entries)
	*into = map[string]string{}
	for _, entry := range entries {
		(*into)[entry.at.name] = entry.value
	}
}}

var saslSettings = reader[*security.SASL]{form: saslKeys.form, read: func(l *loader, n node, into **security.SASL) {
	*into = &security.SASL{
		Password:     security.Secret{Key: n.path + ".password"},
		ClientSecret: security.Secret{Key: n.path + ".client_secret"},
	}
	if l.checkInlineSecret(n) {
		saslKeys.then((*loader).checkSASL).read(l, n, *into)
	}
}}

// checkInlineSecret checks a section that has a secret. Inside { }, YAML can split a literal
// password into keys, and the errors about those unknown keys would print it.
func (l *loader) checkInlineSecret(n node) bool {
	if n.Style&yaml.FlowStyle != 0 && slices.ContainsFunc(n.Content, func(v *yaml.Node) bool { return node{Node: v}.blank() }) {
		l.fail(n, "a key has no value; inside { } a colon needs a space after it, and a value with a comma needs quotes")
		return false
	}
	return true
}

// secretKey takes only a variable, and keeps its name. Its errors never quote the value.
func secretKey[T any](name, doc, owner string, field func(*T) *security.Secret) key[T] {
	example := fmt.Sprintf("${%s_%s}", owner, strings.ToUpper(name))
	form := Form{Kind: yaml.ScalarNode, Syntax: Secret, Pattern: `^\$\{` + variableName + `(:-)?\}$`}
	return key[T]{Key: Key{Name: name, Doc: doc + ", as in " + example, Form: form}, read: func(l *loader, n node, s *T) {
		if parts := variable.FindStringSubmatch(n.Value); parts != nil && parts[3] == "" {
			field(s).Env = parts[1]
			return
		}
		l.fail(n, "a secret cannot stand in the config; name a variable with no default, as in %s, or use %s_file", example, name)
	}}
}

// setsSecret matches a line that a syntax error must not quote.
var setsSecret = regexp.MustCompile(`\b(password|client_secret)"?\s*:`)

// checkSASL checks that the keys are those that the mechanism uses.
func (l *loader) checkSASL(n node, s *security.SASL) {
	var needed, allowed []string
	secret, secretName := s.Password, "password"
	switch s.Mechanism {
	case security.AWSMSKIAM:
	case security.OAuthBearer:
		secret, secretName = s.ClientSecret, "client_secret"
		needed = []string{"token_url", "client_id"}
		allowed = []string{"client_secret", "client_secret_file", "token_tls", "token_ca_file", "scopes", "parameters", "extensions"}
	default:
		needed, allowed = []string{"username"}, []string{"password", "password_file"}
	}
	for _, entry := range l.entries(n) {
		if entry.name != "mechanism" && !slices.Contains(needed, entry.name) && !slices.Contains(allowed, entry.name) {
			l.fail(entry, "%s does not use this key; remove it", s.Mechanism)
		}
	}
	for _, name := range needed {
		if !n.has(name) {
			l.fail(n, "%s needs the key %q", s.Mechanism, name)
		}
	}
	if s.Mechanism != security.AWSMSKIAM && (secret.Env == "") == (secret.File == "") {
		l.fail(n, "%s needs either %s or %[2]s_file, and not both", s.Mechanism, secretName)
	}
}

// parseTokenURL does not repeat a wrong address, which may hold a secret.
func parseTokenURL(text string) (string, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", errors.New("expected an address such as https://login.example.com/oauth2/token")
	case u.User != nil:
		return "", errors.New("take the user and password out of the address; they go in client_id and client_secret")
	}
	return text, nil
}
