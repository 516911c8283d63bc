package lazysimple

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/streamserde/streamserde/serde"
)

func (c *codec) Describe() (d serde.Description) {
	detail := func(name, value string) { d.Details = append(d.Details, serde.Detail{Name: name, Value: value}) }
	for level, separator := range c.separators[:c.levels] {
		name := fmt.Sprint("separator ", level+1)
		if level < 3 {
			name = []string{fieldDelim, collectionDelim, mapKeyDelim}[level]
		}
		detail(name, describeSeparator(separator))
	}
	if c.escape != nil {
		detail("escape", describeSeparator(c.escape))
	}
	detail("null marker", describeSeparator([]byte(c.null)))
	if c.row.takesRest {
		detail("last column", "takes the rest")
	}

	depart := func(format string, args ...any) { d.Departures = append(d.Departures, fmt.Sprintf(format, args...)) }
	if delimiter := c.separators[0]; len(delimiter) > 1 && !c.multiDelimit {
		depart("The delimiter %q is matched whole; Hive uses only the byte %q.", delimiter, hiveByte(string(delimiter)))
	}
	if !c.hive {
		depart("A wrong field count or a value that does not fit is a bad record; Hive gives null, cuts or rounds.")
		depart("A row that would not read back is a bad record; Hive writes it.")
	}
	d.Misreadings = c.misreadings()
	return d
}

func (c *codec) misreadings() (reasons []string) {
	isLong := len(c.separators[0]) > 1 || c.multiDelimit
	if isLong && c.properties["timestamp.formats"] != "" {
		reasons = append(reasons, "Hive ignores timestamp.formats beside a field.delim of several bytes, and would read those times as null.")
	}
	if isLong && c.escape != nil {
		reasons = append(reasons, "Hive splits at a field.delim of several bytes even where it is escaped.")
	}
	for _, name := range []string{collectionDelim, hive2Collection, mapKeyDelim} {
		if len(delimiter(c.properties[name])) > 1 && !c.hive {
			reasons = append(reasons, "Hive uses only one byte of "+name+", and would misread nested values.")
		}
	}
	return reasons
}

// statement names the only class of Hive's that takes a delimiter of several bytes.
func statement(_ *serde.Table, s *serde.Statement) {
	if text := cmp.Or(s.Properties[fieldDelim], s.Properties[legacyFieldDelim]); len(delimiter(text)) > 1 {
		s.Class, s.Properties[fieldDelim] = "org.apache.hadoop.hive.serde2."+multiDelimitClass, text
	}
}

func describeSeparator(text []byte) string {
	switch {
	case len(text) == 1 && text[0] == '\t':
		return "tab"
	case len(text) == 1 && 1 <= text[0] && text[0] <= 26:
		return fmt.Sprintf(`Ctrl-%c (\%03o)`, 'A'+text[0]-1, text[0])
	case strconv.CanBackquote(string(text)) && !bytes.Contains(text, []byte(`"`)):
		return `"` + string(text) + `"` // so that \N has one backslash
	default:
		return strconv.Quote(string(text))
	}
}
