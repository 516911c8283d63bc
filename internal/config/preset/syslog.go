package preset

// syslogRFC3164 also reads the files of a syslog daemon, which leave the priority
// out and may have the time as RFC 3339 does.
var syslogRFC3164 = ready{
	name:       "syslog_rfc3164",
	properties: map[string]string{keyTimes: "MMM ppd HH:mm:ss,MMM ppd HH:mm:ss.SSS,iso8601", "timestamp.year": "recent"},
	fields: []field{
		{columns: "priority int", pattern: `(?:<(\d{1,3})>)?`},
		{columns: "time timestamp", pattern: `([A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT[^ ]+) `},
		// A local sender names no host, so a word that ends in a colon is the tag.
		{columns: "host string", pattern: `(?:([^ ]*[^ :]) )?`},
		{columns: "app string, proc_id string", pattern: `(?:([^ :\[]+)(?:\[([^ \]]+)\])?: )?`},
		{columns: "message string", pattern: `(.*)`},
	},
}

const (
	// wordOrNil replaces a null marker, which would also turn a message of "-" into null.
	wordOrNil = ` (?:-|([^ ]+))`

	structuredElement = `\[[^\]"]+(?:"` + escaped + `"[^\]"]*)*\]`
)

var syslogRFC5424 = ready{
	name:       "syslog_rfc5424",
	properties: map[string]string{keyTimes: "iso8601"},
	fields: []field{
		{columns: "priority int", pattern: `<(\d{1,3})>`},
		{columns: "version int", pattern: `(\d{1,3})`},
		{columns: "time timestamp", pattern: wordOrNil},
		{columns: "host string", pattern: wordOrNil},
		{columns: "app string", pattern: wordOrNil},
		{columns: "proc_id string", pattern: wordOrNil},
		{columns: "msg_id string", pattern: wordOrNil},
		{columns: "structured_data string", pattern: ` (?:-|((?:` + structuredElement + `)+))`},
		// The byte-order mark only says that the message is UTF-8.
		{columns: "message string", pattern: ` (?:\x{FEFF})?(.*)`, optional: true},
	},
}
