package ddl

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// properties reads ('key'='value', ...). Of two values for one key the last counts, as in Hive.
func (p *scriptParser) properties(into map[string]Property) {
	p.require("(", `"(" and properties, as in ('field.delim'='|')`)
	for !p.accept(")") {
		key := p.stringValue()
		p.require("=", `"=" and the value of %.60q`, key)
		into[key] = p.propertyValue(key)
		if !p.token.is(")") {
			p.require(",", `a comma or ")" after the value of %.60q`, key)
		}
	}
}

func (p *scriptParser) propertyValue(key string) Property {
	p.checkString()
	start := p.token
	var value strings.Builder
	var warning string
	for p.token.kind == literal {
		// Hive fills in variables before it reads the escapes.
		written := p.substitute(p.text[p.token.offset:p.offset])
		filled := newParser(written)
		if filled.token.kind != literal || filled.offset != len(written) {
			p.fail(p.token, "a variable puts a quote into this string; write the value itself")
		}
		value.WriteString(filled.token.text)
		if warning == "" {
			warning = warningFor(key, written)
		}
		p.take()
	}
	if !utf8.ValidString(value.String()) && key != "comment" {
		p.fail(start, `this value is not UTF-8; save the file as UTF-8, or name the character as in '\u00fe'`)
	}
	return Property{Text{value.String(), Offset(start.offset)}, warning}
}

var anyEscape = regexp.MustCompile(`(?s)\\(?:u[[:xdigit:]]{4}|[0-9]{1,3}|.)`)

// needNoBackslash holds what a string must escape, and what a regex reads alike with a backslash or without.
const needNoBackslash = `\'";/ ,:=<>@#&~!-`

// warningFor returns a warning if Hive reads a string differently from what most people expect.
func warningFor(key, written string) string {
	if name := variable.FindString(written); name != "" {
		return fmt.Sprintf("the script does not set %s, so it stands for itself", name)
	}
	for _, escape := range anyEscape.FindAllString(written, -1) {
		value, size := unescape(escape)
		value += escape[size:]
		dropped := value == escape[1:]
		switch c := escape[1]; {
		case key == "input.regex":
			if dropped && !strings.Contains(needNoBackslash, value) || c == 'b' {
				return fmt.Sprintf(`in a string, Hive reads %s as %q; to give the regex %[1]s, write \%[1]s`, escape, value)
			}
		case '0' <= c && c <= '9':
			if len(escape) > 2 && size < len(escape) {
				return fmt.Sprintf(`Hive reads %s as %q; an octal escape has three digits, from \000 to \177, and others are written as in \u00fe`, escape, value)
			}
		case dropped && inWord(rune(c)):
			return fmt.Sprintf(`Hive reads %s as %q; a backslash is written \\, and a control character as in \001`, escape, value)
		}
	}
	return ""
}
