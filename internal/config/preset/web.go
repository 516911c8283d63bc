package preset

import "slices"

var accessLogProperties = map[string]string{keyNull: "-", keyTimes: "dd/MMM/yyyy:HH:mm:ss Z"}

const (
	bracketedTime = ` \[([^\]]+)\]`

	// A client may send anything in place of a request line, and the server logs it.
	requestColumns = "method string, uri string, protocol string, malformed_request string"
	requestLine    = ` "(?:([A-Z][-A-Z_]*) ([^ "\\]+(?:\\.[^ "\\]*)*) ([A-Z]+/[.\d]+)|(` + escaped + `))"`
)

// commonLog is %h %l %u %t "%r" %>s %b, in the terms of Apache's mod_log_config.
var commonLog = []field{
	{columns: "client string", pattern: `([^ ]+)`},
	{columns: "identity string", pattern: word},
	// A name may hold spaces, but "- -" is a format with one more field in front.
	{columns: "user string", pattern: ` ([^ ]+|[^ -][^"]*?)`},
	{columns: "time timestamp", pattern: bracketedTime},
	{columns: requestColumns, pattern: requestLine},
	{columns: "status int", pattern: number},
	{columns: "bytes bigint", pattern: number},
}

var apacheCommon = ready{name: "apache_common", fields: commonLog, properties: accessLogProperties}

// One file often has lines of both formats, from before and after a change of settings.
var apacheCombined = ready{name: "apache_combined", properties: accessLogProperties, fields: slices.Concat(commonLog, []field{
	{columns: "referer string, user_agent string", pattern: `(?:` + quoted + `| -)(?:` + quoted + `| -)`, optional: true},
	extra(" "),
})}

// nginx is the built-in format "combined", and the "main" of its sample configuration.
var nginx = ready{name: "nginx", properties: accessLogProperties, fields: slices.Concat(commonLog, []field{
	{columns: "referer string", pattern: quoted},
	{columns: "user_agent string", pattern: quoted},
	{columns: "forwarded_for string, extra string", pattern: `(?:` + quoted + `)?(?: (.*))?`},
})}
