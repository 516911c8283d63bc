package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

const (
	multiDelimitClass = "org.apache.hadoop.hive.serde2.MultiDelimitSerDe"
	avroSchemaFile    = "avro.schema.url"
)

// DDL returns a CREATE TABLE statement. What it cannot say stands in a comment above it.
func (t *Table) DDL() string {
	class, properties, notes := t.inHiveTerms()
	var out strings.Builder
	writeNotes(&out, "--", slices.Concat(t.Notes, notes))
	if keys := t.keys(); len(keys) > 0 {
		if out.Len() > 0 {
			out.WriteString("--\n")
		}
		out.WriteString("-- A statement cannot say all of this table. For the rest, name this file in a config:\n")
		fmt.Fprintf(&out, "--   tables:\n--     %s:\n--       ddl: %s\n", yamlKey(t.Name), show.Line(t.Name+".hql"))
		for _, line := range keys {
			fmt.Fprintf(&out, "--       %s\n", line)
		}
	}

	// Hive reserves many words, and more with each release, so every name is quoted.
	fmt.Fprintf(&out, "CREATE EXTERNAL TABLE %s (\n", backQuote(t.Name))
	writeColumns(&out, "  ", t.Columns, backQuote)
	out.WriteString(")\n")
	if len(t.PartitionedBy) > 0 {
		out.WriteString("PARTITIONED BY (\n")
		writeColumns(&out, "  ", t.PartitionedBy, backQuote)
		out.WriteString(")\n")
	}
	ofTable := maps.Clone(properties)
	switch format, _ := serde.Lookup(t.SerDe); format.Name {
	case "avro", "orc", "parquet":
		fmt.Fprintf(&out, "STORED AS %s\n", strings.ToUpper(format.Name))
	default:
		storage := "TEXTFILE"
		if format.Files != nil || t.IsSequenceFile() {
			storage = "SEQUENCEFILE"
		}
		maps.DeleteFunc(ofTable, func(name, _ string) bool { return !strings.HasPrefix(name, "skip.") })
		maps.DeleteFunc(properties, func(name, _ string) bool { return strings.HasPrefix(name, "skip.") })
		fmt.Fprintf(&out, "ROW FORMAT SERDE %s\n%sSTORED AS %s\n", literal(class), clause("WITH SERDEPROPERTIES", properties), storage)
	}
	if t.Location != "" {
		fmt.Fprintf(&out, "LOCATION %s\n", literal(t.Location))
	}
	out.WriteString(clause("TBLPROPERTIES", ofTable))
	return strings.TrimSuffix(out.String(), "\n") + ";\n"
}

// inHiveTerms returns the class and the properties that read as the table does.
func (t *Table) inHiveTerms() (class string, properties map[string]string, notes []string) {
	class, properties = t.SerDe, map[string]string{}
	maps.Copy(properties, t.Properties)
	format, found := serde.Lookup(t.SerDe)
	if found && format.Name == t.SerDe && len(format.Classes) > 0 {
		class = format.Classes[0]
	}
	delimiter := cmp.Or(properties["field.delim"], properties["serialization.format"])
	_, notByte := strconv.ParseInt(delimiter, 10, 8) // only LazySimpleSerDe takes a number for a byte
	switch schema, isInFile := t.Files[avroSchemaFile]; {
	case found && format.Name == "lazysimple" && len(delimiter) > 1 && notByte != nil:
		class, properties["field.delim"] = multiDelimitClass, delimiter
	case isInFile: // whose path means nothing to Hive
		delete(properties, avroSchemaFile)
		properties["avro.schema.literal"] = strings.TrimSpace(charset.FileText(schema.Contents))
	case t.SerDe == "csv":
		notes = append(notes, "Hive itself reads every column of this SerDe as a string.")
		if properties["escapeChar"] == "" {
			properties["escapeChar"] = `"` // under the class's name, a backslash is otherwise in doubt
		}
	}
	if properties["date.formats"] != "" {
		notes = append(notes, "Hive itself ignores date.formats.")
	}
	return class, properties, notes
}

func clause(keyword string, properties map[string]string) string {
	if len(properties) == 0 {
		return ""
	}
	var entries []string
	for _, name := range sortedNames(properties) {
		entries = append(entries, "  "+literal(name)+" = "+literal(properties[name]))
	}
	return keyword + " (\n" + strings.Join(entries, ",\n") + "\n)\n"
}

// literal quotes text by Hive's rules.
func literal(text string) string {
	var out strings.Builder
	for _, c := range text {
		switch {
		case c == '\\', c == '\'':
			out.WriteString(`\` + string(c))
		case c == '\t':
			out.WriteString(`\t`)
		case strconv.IsPrint(c):
			out.WriteRune(c)
		case c < 0x80:
			fmt.Fprintf(&out, `\%03o`, c)
		default:
			for _, unit := range utf16.AppendRune(nil, c) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	return "'" + out.String() + "'"
}
