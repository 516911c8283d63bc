package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// Misreadings says, in a sentence each, why Hive would not find in the table's files
// the rows that were written, whatever statement it is given.
func (t *Table) Misreadings() (reasons []string) {
	add := func(applies bool, reason string) {
		if applies {
			reasons = append(reasons, reason)
		}
	}
	def, f := &t.def, &t.framing
	add(len(t.format.Classes) == 0, fmt.Sprintf("Hive has no SerDe for the format %s, so this statement is only for streamserde.", t.format.Name))
	add(slices.ContainsFunc(def.Rewrite, func(r Rewrite) bool { return r.To != "" }),
		"Hive applies no rewrite, and would misread these files; archive to a table that has none.")
	add(!f.isLines && f.messages != nil, fmt.Sprintf("Hive cannot cut these files into records, as it lacks the framing %s.", def.Framing))
	add(f.isLines && !t.hasHadoopLines(), "Hive ends a line at the byte LF or CR, and would misread these files; archive with the default line end, in UTF-8.")
	add(f.start != nil, "Hive makes a row of each line, and would misread a record of several.")
	add(def.Timezone != nil && def.Timezone.String() != "UTC" && t.format.Text, fmt.Sprintf("Hive would show times as they are written, in %s and not in UTC.", def.Timezone))

	switch t.format.Name {
	case "lazysimple":
		t.addLazyMisreadings(add)
	case "csv":
		add(!t.IsHive(), `Hive takes the null marker for text, so that \N reads as N.`)
		add(true, "Hive ends a row at a line break in quotes, and may drop a backslash from a value.")
	case "json":
		hasUnion := func(column serde.Field) bool { return strings.Contains(column.Type.String(), "uniontype<") }
		add(slices.ContainsFunc(t.columns, hasUnion), "Hive fails on a uniontype in JSON.")
	case "thrift":
		add(def.Properties["serialization.class"] == "", "Hive needs the struct's Java class; name it in the property serialization.class.")
	case "avro":
		unit := def.Properties["avro.timestamp.unit"]
		add(unit != "" && unit != "millis", "Hive reads only milliseconds as timestamps, and avro.timestamp.unit gives another unit.")
	}
	return reasons
}

func (t *Table) addLazyMisreadings(add func(applies bool, reason string)) {
	delimited, ok := t.codec.(serde.Delimited)
	if !ok {
		return
	}
	delimiter, escape := delimited.FieldDelimiter()
	if len(delimiter) > 1 || strings.HasSuffix(t.def.SerDe, "MultiDelimitSerDe") {
		add(t.def.Properties["timestamp.formats"] != "", "Hive ignores timestamp.formats beside a field.delim of several bytes, and would read those times as null.")
		add(escape != nil, "Hive splits at a field.delim of several bytes even where it is escaped.")
	}
	for _, name := range []string{"collection.delim", "colelction.delim", "mapkey.delim"} {
		text := t.def.Properties[name]
		_, notByte := strconv.ParseInt(text, 10, 8)
		add(len(text) > 1 && notByte != nil && !t.IsHive(), fmt.Sprintf("Hive uses only one byte of %s, and would misread nested values.", name))
	}
}

// hasHadoopLines reports whether records end in the bytes that end Hadoop's lines.
func (t *Table) hasHadoopLines() bool {
	end, _ := t.charset.Bytes(t.framing.lineEnd)
	return t.framing.isLines && slices.Contains([]string{"\n", "\r\n", "\r"}, string(end))
}
