package grok

import (
	"maps"
	"sync"

	"github.com/elastic/go-grok/patterns"
)

// library holds the patterns that every table knows, by name.
var library = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for _, set := range []map[string]string{
		patterns.AWS, patterns.Bind9, patterns.Bro, patterns.Exim, patterns.Firewalls, patterns.HAProxy,
		patterns.Httpd, patterns.Java, patterns.Junos, patterns.Maven, patterns.MCollective, patterns.MongoDB,
		patterns.PostgreSQL, patterns.Rails, patterns.Redis, patterns.Ruby, patterns.Squid, patterns.Syslog,
		patterns.Default, deterministic, logstashCompatible,
	} {
		maps.Copy(all, set)
	}
	return all
})

const (
	octet = `(?:[01]\d{0,2}|2(?:[0-4]\d?|5[0-5]?|[6-9])?|[3-9]\d?)`
	hex   = `\p{XDigit}{1,4}`
	hexes = hex + `(?::` + hex + `)*`

	label      = `\p{Alnum}[-\p{Alnum}]{0,62}`
	identifier = `[$_\p{Alpha}][$\w]*`
)

// deterministic rewrites some patterns so that the next character decides each choice, which
// lets the scanner match them without backtracking.
var deterministic = map[string]string{
	"IPV4": `(?:` + octet + `\.){3}` + octet,
	// The groups around a :: are not counted.
	"IPV6": `(?:(?:` + hex + `:){6}(?:%{IPV4}|` + hex + `:` + hex + `)|(?:` + hexes + `)?::(?:(?:` + hex + `:)*%{IPV4}|` + hexes + `)?)(?:%[-.\w]+)?`,
	"IP":   `%{IPV4}|%{IPV6}`,
	// A name with a dot is no IPv6 address, so it need not wait for that to be tried.
	"IPORHOST":  `%{IPV4}|\b` + label + `(?:\.` + label + `)+\.?|%{IPV6}|%{HOSTNAME}`,
	"JAVACLASS": identifier + `(?:\.` + identifier + `)*`,
	"MONTH": `\b(?:J(?:an(?:uary)?|u(?:ne?|ly?))|Feb(?:ruary)?|Ma(?:r(?:ch)?|y)|A(?:pr(?:il)?|ug(?:ust)?)|` +
		`Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b`,
	"MONTHDAY": `0[1-9]|[12]\d?|3[01]?|[4-9]`,
}

// logstashCompatible has what tables from Logstash and Athena rely on and the imported patterns
// lack: some names, some spellings, and the older names of fields.
var logstashCompatible = map[string]string{
	"HOST":      `%{HOSTNAME}`,
	"MONTHNUM":  `0[1-9]|1[0-2]?|[2-9]`,
	"MONTHNUM2": `0[1-9]|1[0-2]`,
	"SECOND":    `(?:[0-5]\d?|60?|[7-9])(?:[,.:]\d+)?`,
	"UNIXPATH":  `/[-\w/!$%+,.:@~]*`,
	"URIPATH":   `/[-\w/!#$%&'()*+,.:;=@{}~]*`,
	"URI":       `%{URIPROTO}://(?:%{USER}(?::[^@]*)?@)?%{URIHOST}?%{URIPATH}?%{URIPARAM}?`,

	"SYSLOGFACILITY": `<(?<facility>\d+)\.(?<priority>\d+)>`,
	"SYSLOGPROG":     `%{PROG:program}(?:\[(?<pid>\d+)])?`,
	"SYSLOGBASE":     `%{SYSLOGTIMESTAMP:timestamp} (?:%{SYSLOGFACILITY} )?%{IPORHOST:logsource} %{SYSLOGPROG}:`,

	"COMMONAPACHELOG": `%{IPORHOST:clientip} %{NOTSPACE:ident} %{NOTSPACE:auth} \[%{HTTPDATE:timestamp}] ` +
		`"(?:(?<verb>\w+) %{NOTSPACE:request}(?: HTTP/(?<httpversion>[.\d]+))?|%{DATA:rawrequest})" (?<response>\d+) (?:(?<bytes>\d+)|-)`,
	"COMBINEDAPACHELOG": `%{COMMONAPACHELOG} %{QUOTEDSTRING:referrer} %{QUOTEDSTRING:agent}`,
}
