package pipeline

import (
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/csv"
)

const encoding = "serialization.encoding"

// with returns def with more properties, given as names and values.
func with(def Definition, more ...string) Definition {
	def.Properties = maps.Clone(def.Properties)
	for i := 0; i < len(more); i += 2 {
		def.Properties[more[i]] = more[i+1]
	}
	return def
}

func inHiveMode(def Definition) Definition {
	def.Mode = serde.Hive
	return def
}

const ann, bob = `{"id":1,"name":"ann"}` + "\n", `{"id":2,"name":"bob"}` + "\n"

func TestHeadersAndFooters(t *testing.T) {
	users := define(t, "id int, name string")
	header, footer, footers := with(users, headerCount, "2"), with(users, footerCount, "1"), with(users, footerCount, "2")
	checkFiles(t, []fileCase{
		{"header", header, rows, "Users\nno|who\n1|ann\n", ann, ""},
		{"header that is missing", header, rows, "\n2|bob\n1|ann\n", ann, "2: skipped by skip.header.line.count"},
		{"title", users, rows, "Users\n1|ann\n", ann, "set skip.header.line.count to 1"},
		{"title filled up with separators", define(t, "name string, id int"), rows, "Users|\n", `{"name":"Users","id":null}` + "\n", "1: read as a row, though only"},
		{"line of spaces", users, rows, "1|ann\n  \n", ann, ""},
		{"footer", footer, rows, "1|ann\n\n\n2|bob\nTRL\n", ann + bob, ""},
		{"blank lines after the footer", footer, rows, "1|ann\nTRL\r\n\r\n\n", ann, ""},
		{"blank lines within the footer", with(users, footerCount, "3"), rows, "1|ann\n\n\nTRL\n", ann, ""},
		{"blank line as the footer's last", footers, rows, "1|ann\nTRL\n\n", ann, ""},
		{"cut short", footer, rows, "1|ann\n2|bob\n", ann, "2: skipped by skip.footer.line.count, though it reads as a row"},
		{"a total with a blank line after it", footer, rows, "1|ann\n1|total\n\n", ann, "2: skipped by skip.footer.line.count"},
		{"bad record above the footer", footer, rows, "1|ann\nx|bob\nTRL\n", ann, "2: column id"},
		{"written", rows, with(header, footerCount, "1"), ann, "#\nid|name\n1|ann\n#\n", ""},
		{"written with no rows", rows, header, "", "#\nid|name\n", ""},
		{"our own footer", with(define(t, "line string"), footerCount, "1"), rows, "#\n", "", ""},
		{"hive mode reads header and blank", inHiveMode(users), rows, "id|name\n\n", `{"id":null,"name":"name"}` + "\n" + `{"id":null,"name":null}` + "\n", ""},
	})
}

func TestHeaderBelowARowIsAnError(t *testing.T) {
	_, reports, stats := convertFile(t, conversion(t, define(t, "name string, id int"), rows), "Users|\nname|id\nann|1\n")
	if stats.Bad != 1 || !strings.Contains(reports[1], "set skip.header.line.count to 2") {
		t.Errorf("got %q", reports)
	}
}

func TestCharsets(t *testing.T) {
	users := define(t, "id int, name string")
	latin, utf16 := with(users, encoding, "latin1"), with(users, encoding, "UTF-16")
	const zoe = `{"id":1,"name":"Zoë"}` + "\n"
	checkFiles(t, []fileCase{
		{"read", latin, rows, "1|Zo\xeb\n", zoe, ""},
		{"write", rows, latin, zoe, "1|Zo\xeb\n", ""},
		{"lacking", rows, latin, `{"name":"€"}`, "", "column name: ISO-8859-1 has no U+20AC"},
		{"lacking in hive mode", rows, inHiveMode(latin), `{"id":1,"name":"€"}`, "1|?\n", ""},
		{"invalid", with(users, encoding, "SJIS"), rows, "1|\x87\x40\n", "", "may need to be windows-31j"},
		{"not declared", users, rows, "1|Zo\xeb\n", "", "name its charset in serialization.encoding"},
		{"declared wrongly", latin, rows, "\uFEFF1|Zoë\n", "", "UTF-8's byte-order mark"},
		{"byte order from the mark", utf16, rows, "\xff\xfe1\x00|\x00a\x00n\x00n\x00\n\x002\x00|\x00b\x00o\x00b\x00", ann + bob, ""},
		{"one mark written", rows, utf16, "{\"id\":1,\"name\":\"\"}\n{\"id\":2,\"name\":\"\"}", "\xfe\xff\x001\x00|\x00\n\x002\x00|\x00\n", ""},
		{"EBCDIC", with(users, encoding, "cp037"), rows, "\xf1\x4f\x81\x95\x95\x25\xf2\x4f\x82\x96\x82\x15", ann + bob, ""},
	})
}

func TestLineEnds(t *testing.T) {
	users := define(t, "id int, name string")
	csv := Definition{Table: serde.Table{SerDe: "csv", Columns: users.Columns}}
	const broken = `{"id":1,"name":"a\r\n\nb"}` + "\n"
	checkFiles(t, []fileCase{
		{"read", with(users, "line.delim", "~"), rows, "1|ann~2|bob~", ann + bob, ""},
		{"CRLF written", rows, with(users, "line.delim", "\r\n"), ann, "1|ann\r\n", ""},
		{"in a value", rows, with(users, "line.delim", "~"), `{"name":"~"}`, "", "column name: a line break"},
		{"lone CR", users, rows, "1|ann\r2|bob\r", "", "set line.delim"},
		{"quoted", csv, rows, "1,\"a\r\n\nb\"\r\n2,bob", broken + bob, ""},
		{"quoted, written", rows, csv, broken, "1,\"a\r\n\nb\"\n", ""},
		{"never closed", csv, rows, "1,ann\n2,\"bob\n3,cy\n", ann, "runs on to line 3"},
	})
}

func TestFileOfAnotherKindIsNamed(t *testing.T) {
	for input, want := range map[string]string{
		"B|a\n1|2\n":                       "list the table's columns as b, a",
		"PK\x03\x04":                       "zip archive",
		"\xff\xfea\x00\n\x00":              "serialization.encoding: UTF-16",
		"a\x00b\x00c\x00\n\x00d\x00\n\x00": "serialization.encoding: UTF-16LE",
	} {
		err := conversion(t, define(t, "a string, b string"), rows).NewFileConverter(io.Discard).Convert(strings.NewReader(input), new(transcript))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", input, err, want)
		}
	}
}

func TestMessagesOfSeveralLines(t *testing.T) {
	def := with(define(t, "n int"), headerCount, "1")
	def.Framing, def.Limits.RecordBytes = "lines", 10
	p, output, letters := newPipeline(t, def, rows, DeadLetter)
	process(t, p, batchOf("1\r\nx\n\n12345678901\n2", "tombstone", ""), func(error) {})
	output.want(t, `0 k {"n":1}`, `0 k {"n":2}`, "1 k tombstone")
	letters.want(t, "0 k x @n", "0 k 12345678901 @")
	if empty := p.Meter.Stats().Empty; empty != 2 {
		t.Errorf("counted %d empty records, want 2", empty)
	}

	def = define(t, "s string")
	def.Framing = "lines"
	p, output, letters = newPipeline(t, rows, def, DeadLetter)
	process(t, p, batchOf(`{"s":"a"}`, `{"s":""}`, `{"s":"a\nb"}`), func(error) {})
	output.want(t, "0 k a", "1 k \n")
	letters.want(t, `2 k {"s":"a\nb"} @s`)
}

func TestMessageInAnotherCharset(t *testing.T) {
	def := with(define(t, "n int"), encoding, "UTF-16")
	p, output, _ := newPipeline(t, def, def, DeadLetter)
	process(t, p, batchOf("\xff\xfe1\x00\n\x00", "\x002"), func(error) {})
	output.want(t, "0 k \xfe\xff\x001", "1 k \xfe\xff\x002")

	// As in Java, empty text gets no mark.
	def = with(define(t, "s string"), encoding, "UTF-16")
	p, output, _ = newPipeline(t, def, def, DeadLetter)
	process(t, p, batchOf("\xfe\xff"), func(error) {})
	output.want(t, "0 k ")
}

func TestDeadLetterOfALineKeepsItsByteOrder(t *testing.T) {
	def := with(define(t, "n int"), encoding, "UTF-16")
	def.Framing = "lines"
	p, _, letters := newPipeline(t, def, rows, DeadLetter)
	process(t, p, batchOf("\xff\xfex\x00\n\x00y\x00"), func(error) {})
	letters.want(t, "0 k \xff\xfex\x00 @n", "0 k \xff\xfey\x00 @n")
}
