package lazysimple

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/streamserde/streamserde/internal/codec/hint"
	"github.com/streamserde/streamserde/serde"
)

func (c *codec) Describe() serde.Description {
	var d hint.Description
	for level, separator := range c.separators[:c.levels] {
		name := fmt.Sprint("separator ", level+1)
		if level < len(separatorProperties) {
			name = separatorProperties[level].name
		}
		d.Detail(name, describeSeparator(separator))
	}
	if c.escape != nil {
		d.Detail("escape", describeSeparator(c.escape))
	}
	d.Detail("null marker", describeSeparator([]byte(c.null)))
	if c.row.takesRest {
		d.Detail("last column", "takes the rest")
	}

	first := string(c.separators[0])
	d.DepartsIf(len(first) > 1 && !c.multiDelimit, fmt.Sprintf("The delimiter %q is matched whole; Hive uses only the byte %q.", first, hiveByte(first)))
	d.DepartsIf(!c.hive, "A wrong field count or a value that does not fit is a bad record; Hive gives null, cuts or rounds.")
	d.DepartsIf(!c.hive, "A row that would not read back is a bad record; Hive writes it.")

	isLong := len(first) > 1 || c.multiDelimit
	d.MisreadsIf(isLong && c.properties["timestamp.formats"] != "",
		"Hive ignores timestamp.formats beside a field.delim of several bytes, and would read those times as null.")
	d.MisreadsIf(isLong && c.escape != nil, "Hive splits at a field.delim of several bytes even where it is escaped.")
	for _, name := range []string{collectionDelim, hive2Collection, mapKeyDelim} {
		d.MisreadsIf(len(delimiter(c.properties[name])) > 1 && !c.hive, "Hive uses only one byte of "+name+", and would misread nested values.")
	}
	return d.Description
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
