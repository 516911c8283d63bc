package ddl

import (
	"maps"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/support/suggest"
)

// The classes of a text table that names none.
const (
	LazySimpleSerDe  = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
	TextInputFormat  = "org.apache.hadoop.mapred.TextInputFormat"
	TextOutputFormat = hiveIO + "HiveIgnoreKeyTextOutputFormat"
)

const (
	hiveIO        = "org.apache.hadoop.hive.ql.io."
	lineDelimiter = "line.delim"
)

// A fileFormat is what a name after STORED AS selects. With no SerDe of its
// own, it takes the session's default.
type fileFormat struct{ serde, input, output string }

var (
	orc     = fileFormat{hiveIO + "orc.OrcSerde", hiveIO + "orc.OrcInputFormat", hiveIO + "orc.OrcOutputFormat"}
	parquet = fileFormat{hiveIO + "parquet.serde.ParquetHiveSerDe", hiveIO + "parquet.MapredParquetInputFormat", hiveIO + "parquet.MapredParquetOutputFormat"}
	avro    = fileFormat{"org.apache.hadoop.hive.serde2.avro.AvroSerDe", hiveIO + "avro.AvroContainerInputFormat", hiveIO + "avro.AvroContainerOutputFormat"}

	fileFormats = map[string]fileFormat{
		"TEXTFILE":     {"", TextInputFormat, TextOutputFormat},
		"JSONFILE":     {"org.apache.hadoop.hive.serde2.JsonSerDe", TextInputFormat, TextOutputFormat},
		"SEQUENCEFILE": {"", "org.apache.hadoop.mapred.SequenceFileInputFormat", hiveIO + "HiveSequenceFileOutputFormat"},
		"RCFILE":       {"org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe", hiveIO + "RCFileInputFormat", hiveIO + "RCFileOutputFormat"},
		"ORC":          orc, "ORCFILE": orc,
		"PARQUET": parquet, "PARQUETFILE": parquet,
		"AVRO": avro, "AVROFILE": avro,
	}
)

// BinaryFormat returns the name of the one of Hive's own binary formats, such
// as "ORC", in which the table is stored, or else "".
func (t *Table) BinaryFormat() string {
	for _, name := range []string{"ORC", "PARQUET", "AVRO", "SEQUENCEFILE", "RCFILE"} {
		if fileFormats[name].input == t.InputFormat.Value {
			return name
		}
	}
	return ""
}

func proposeFormat(name string) string {
	if strings.EqualFold(name, "text") || strings.EqualFold(name, "csv") {
		return "did you mean TEXTFILE?"
	}
	if meant, ok := suggest.Closest(name, slices.Sorted(maps.Keys(fileFormats))); ok {
		return "did you mean " + meant + "?"
	}
	return "the formats are TEXTFILE, JSONFILE, SEQUENCEFILE, RCFILE, ORC, PARQUET and AVRO"
}

// storageClauses gathers what one statement says of a table's classes.
type storageClauses struct {
	storedAs             string
	serde, input, output Text
}

func (s *storageClauses) choose(name string, at Offset) {
	format := fileFormats[name]
	s.storedAs, s.input, s.output = name, Text{format.input, at}, Text{format.output, at}
	if s.serde.Value == "" {
		s.serde = Text{format.serde, at}
	}
}

func (s *storageClauses) applyTo(t *Table) {
	if s.input.Value != "" {
		t.StoredAs, t.InputFormat, t.OutputFormat = s.storedAs, s.input, s.output
	}
	if s.serde.Value != "" || s.storedAs != "" {
		t.SerDe = s.serde
	}
}

// fillStorage gives a table the session's defaults for the classes that it does not name.
func (p *scriptParser) fillStorage(t *Table, external bool) {
	if t.InputFormat.Value == "" {
		format := Text{"TEXTFILE", t.Name.At}
		for _, key := range []string{defaultFormat, defaultManagedFormat} {
			if set, ok := p.settings[key]; ok && !strings.EqualFold(set.Value, "none") && (key == defaultFormat || !external) {
				format = set
			}
		}
		storage := storageClauses{serde: t.SerDe}
		storage.choose(strings.ToUpper(format.Value), format.At)
		storage.applyTo(t)
	}
	if t.SerDe.Value == "" {
		t.SerDe = p.settings[defaultSerDe]
	}
	if t.SerDe.Value == "" {
		t.SerDe = Text{LazySimpleSerDe, t.Name.At}
	}
}

// fileFormat reads what follows STORED AS or SET FILEFORMAT.
func (p *scriptParser) fileFormat(s *storageClauses) {
	if !p.accept("inputformat") {
		name := strings.ToUpper(p.substitute(p.token.text))
		if p.token.kind != word {
			p.expected("a format such as TEXTFILE, or INPUTFORMAT")
		}
		if _, known := fileFormats[name]; !known {
			p.fail(p.token, "unknown file format %s; %s", p.token, proposeFormat(name))
		}
		s.choose(name, Offset(p.take().offset))
		return
	}
	s.input = p.class()
	p.expect("outputformat")
	s.output = p.class()
	if p.accept("serde") {
		s.serde = p.class()
	}
	for p.accept("inputdriver") || p.accept("outputdriver") {
		p.class()
	}
}

func (p *scriptParser) class() Text {
	start := p.token
	name := strings.TrimSpace(p.substitute(p.stringValue()))
	if name == "" {
		p.fail(start, "the class's name is empty")
	}
	return Text{name, Offset(start.offset)}
}

// A delimiterClause is a part of ROW FORMAT DELIMITED, and the properties that it sets.
type delimiterClause struct {
	keywords   string
	properties []string
}

var delimiterClauses = []delimiterClause{
	{"FIELDS TERMINATED BY", []string{"field.delim", "serialization.format"}},
	{"ESCAPED BY", []string{"escape.delim"}},
	{"COLLECTION ITEMS TERMINATED BY", []string{"collection.delim"}},
	{"MAP KEYS TERMINATED BY", []string{"mapkey.delim"}},
	{"LINES TERMINATED BY", []string{lineDelimiter}},
	{"NULL DEFINED AS", []string{"serialization.null.format"}},
}

func (p *scriptParser) rowFormat(t *Table, s *storageClauses) {
	if p.accept("serde") {
		s.serde = p.class()
		return
	}
	p.require("delimited", "DELIMITED or SERDE")
	for seen := map[int]bool{}; ; {
		i := slices.IndexFunc(delimiterClauses, func(c delimiterClause) bool { return p.token.is(strings.Fields(c.keywords)[0]) })
		if i < 0 {
			return
		}
		c := delimiterClauses[i]
		if seen[i] {
			p.fail(p.token, "this table already has %s; remove one", c.keywords)
		}
		seen[i] = true
		p.expect(strings.Fields(c.keywords)...)
		value := p.propertyValue(c.properties[0])
		if c.properties[0] == lineDelimiter && value.Value == "10" {
			value.Value = "\n"
		}
		for _, key := range c.properties {
			t.serdeProperties[key] = value
			value.Warning = "" // warn only once
		}
	}
}
