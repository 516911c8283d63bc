package csv

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/streamserde/streamserde/serde"
)

// noCharacter as the quote or the escape makes Hive write none.
const noCharacter = "\x00"

// A hiveCodec is a table compiled as Hive's OpenCSVSerde. Its syntax is the one
// for reading, as the default escape differs by direction.
type hiveCodec struct {
	syntax
	columns       []serde.Field
	writtenEscape string
	quoteAll      bool
	maxValues     int
}

func compileHive(table *serde.Table, s syntax) (serde.Codec, error) {
	_, set := table.Properties[quoteAll]
	c := &hiveCodec{syntax: s, columns: slices.Clone(table.Columns), writtenEscape: cmp.Or(s.escape, doubleQuote), quoteAll: !set || table.Flag(quoteAll)}
	c.maxValues = table.Limits.WithDefaults().Values
	if c.writtenEscape == doubleQuote {
		c.escape = backslash
	}
	for i := range c.columns {
		c.columns[i].Type = &serde.Type{Kind: serde.String}
	}
	if table.Timezone != nil {
		c.warnings = append(c.warnings, &serde.SettingError{Key: "timezone", Problem: "has no effect on a csv table in hive mode, where every column is a string"})
	}
	if c.separator == noCharacter {
		return nil, serde.Setting(separatorChar, "Hive does not take NUL as a separator")
	}
	return c, c.checkDistinct()
}

func (c *hiveCodec) Traits() serde.Traits {
	t := c.traits(c.Describe, c.Continues)
	t.Columns = c.columns
	return t
}

func (c *hiveCodec) NewDecoder() serde.Decoder {
	return &hiveDecoder{hiveCodec: c, parser: openCSVParser{syntax: &c.syntax}}
}

func (c *hiveCodec) NewEncoder() (serde.Encoder, error) {
	return &hiveEncoder{hiveCodec: c, parser: openCSVParser{syntax: &c.syntax}}, nil
}

// Continues joins only lines that Hive could not read by themselves.
func (c *hiveCodec) Continues(line []byte, open bool) bool {
	if !c.endsInQuotes(line, open, c.escape) {
		return false
	}
	parser := openCSVParser{syntax: &c.syntax, quoted: open}
	parser.line(line)
	return parser.quoted
}

func (c *hiveCodec) Describe() serde.Description {
	d := c.describe()
	d.Detail("escape on writing", strconv.Quote(c.writtenEscape))
	d.Detail("types", "every column is a string")
	return d.Description
}

type hiveDecoder struct {
	*hiveCodec
	parser openCSVParser
}

func (d *hiveDecoder) Decode(record []byte, rows *serde.Rows) error {
	row := rows.Add()
	unread, err := d.parser.parse(serde.ValidText(row, "", record), len(d.columns))
	if err != nil {
		return err
	}
	if d.parser.surplus > d.maxValues {
		return serde.TooManyValues(d.maxValues)
	}
	for i, column := range d.columns {
		text, altered, found := d.parser.field(i)
		if !found {
			row.AppendNull()
			row.Note(serde.Change{Column: column.Name, Kind: serde.Nulled})
			continue
		}
		row.AppendText(text)
		if altered {
			row.Note(serde.Change{Column: column.Name, Kind: serde.Altered})
		}
	}
	for range d.parser.surplus + min(len(unread), 1) {
		row.Note(serde.Change{Kind: serde.Dropped})
	}
	return nil
}

type hiveEncoder struct {
	*hiveCodec
	parser openCSVParser
}

func (e *hiveEncoder) Encode(dst []byte, row *serde.Row) ([]byte, error) {
	start, cells := len(dst), row.Cells()
	for i := range cells {
		if i > 0 {
			dst = append(dst, e.separator...)
		}
		if !cells[i].IsNull() {
			dst = e.appendValue(dst, cells[i].Text())
		}
	}
	// Hive's writer and reader disagree in too many ways to foresee.
	if _, err := e.parser.parse(dst[start:], len(cells)); err != nil {
		row.Note(serde.Change{Kind: serde.Altered})
		return dst, nil //nolint:nilerr // Hive writes it all the same
	}
	for i := range cells {
		if text, _, found := e.parser.field(i); found == cells[i].IsNull() || !bytes.Equal(text, cells[i].Text()) {
			row.Note(serde.Change{Column: e.columns[i].Name, Kind: serde.Altered})
		}
	}
	return dst, nil
}

func (e *hiveEncoder) appendValue(dst, text []byte) []byte {
	quote, escape := e.quote, e.writtenEscape
	if quote == noCharacter || !e.quoteAll && !e.breaksField(text) && !holds(text, escape) {
		quote = ""
	}
	dst = append(dst, quote...)
	for i, b := range text {
		rest := text[i:]
		special := starts(rest, e.quote) || starts(rest, escape) || e.quote == noCharacter && (b == '\n' || starts(rest, e.separator))
		if special && escape != noCharacter {
			dst = append(dst, escape...)
		}
		dst = append(dst, b)
	}
	return append(dst, quote...)
}

func (*hiveEncoder) Flush(dst []byte) ([]byte, error) { return dst, nil }
