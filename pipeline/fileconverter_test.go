package pipeline

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/lazysimple"
	"github.com/streamserde/streamserde/serde/serdetest"
)

// define returns a lazysimple table with | between its columns.
func define(tb testing.TB, columns string, rewrites ...Rewrite) Definition {
	tb.Helper()
	return Definition{
		Table:   serde.Table{Columns: serdetest.Columns(tb, columns), Properties: map[string]string{"field.delim": "|"}},
		Rewrite: rewrites,
	}
}

// conversion takes a zero definition for JSON rows.
func conversion(tb testing.TB, from, to Definition) *Conversion {
	tb.Helper()
	c, err := tryConversion(from, to)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func tryConversion(from, to Definition) (_ *Conversion, err error) {
	var tables [2]*Table
	for i, def := range []Definition{from, to} {
		if def.Columns != nil {
			if tables[i], err = Compile(def); err != nil {
				return nil, err
			}
		}
	}
	return NewConversion(tables[0], tables[1], Options{})
}

var rows Definition

type transcript []string

func (t *transcript) BadRecord(line int, bad *serde.BadRecord) { t.Notice(line, bad.Error()) }
func (t *transcript) Notice(line int, text string) {
	*t = append(*t, fmt.Sprintf("%d: %s", line, text))
}

func convertFile(tb testing.TB, c *Conversion, input string) (output string, reports transcript, stats Stats) {
	tb.Helper()
	var out strings.Builder
	f := c.NewFileConverter(&out)
	if err := errors.Join(f.Convert(strings.NewReader(input), &reports), f.Close()); err != nil {
		tb.Fatal(err)
	}
	return out.String(), reports, f.Stats()
}

type fileCase struct {
	name          string
	from, to      Definition
	input, output string
	report        string // part of the only report, if there is one
}

func checkFiles(t *testing.T, cases []fileCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			output, reports, _ := convertFile(t, conversion(t, c.from, c.to), c.input)
			if output != c.output {
				t.Errorf("got %q, want %q", output, c.output)
			}
			if len(reports) != min(len(c.report), 1) || !strings.Contains(strings.Join(reports, ""), c.report) {
				t.Errorf("got reports %q, want %q", reports, c.report)
			}
		})
	}
}

func TestReadingFiles(t *testing.T) {
	users, line := define(t, "id int, name string"), define(t, "line string")
	small := users
	small.Limits.RecordBytes = 30
	checkFiles(t, []fileCase{
		{"mark, CRLF, blanks, no last line end", users, rows, "\uFEFF1|ann\r\n\r\n\n1|ann", ann + ann, ""},
		{"lone CR", users, rows, "1|a\rb\r", `{"id":1,"name":"a\rb\r"}` + "\n", ""},
		{"blank as a row", line, rows, "\n", `{"line":""}` + "\n", ""},
		{"header", users, rows, "\uFEFF\nID|Name\n1|ann\n", ann, "2: passed over as a header"},
		{"header only at the top", users, rows, "1|ann\nid|name\n", ann, "2: column id"},
		{"punctuation that is data", line, rows, "line!\n", `{"line":"line!"}` + "\n", ""},
		{"past the limit", small, rows, strings.Repeat("x", 1<<20) + "\n1|ann\n", ann, "1: the record is longer than limits.record_bytes"},
		{"longer than the buffer", line, rows, strings.Repeat("x", 1<<20) + "\r\n", `{"line":"` + strings.Repeat("x", 1<<20) + `"}` + "\n", ""},
	})
}

func TestWritingFiles(t *testing.T) {
	pair := define(t, "a string, b string")
	checkFiles(t, []fileCase{
		{"line break", rows, pair, `{"a":"x","b":"y\nz"}`, "", "column b: a line break"},
		{"CR at the end", rows, pair, `{"a":"x","b":"y\r"}`, "", "column b: a line break at the record's end"},
		{"CR inside", rows, pair, `{"a":"x\r","b":"y"}`, "x\r|y\n", ""},
		{"mark at the start", rows, pair, `{"a":"\ufeffx"}`, "", "column a: the record would begin with U+FEFF"},
		{"empty record", rows, define(t, "a array<int>"), `{"a":[]}`, "", "column a: the row would be written as an empty record"},
		{"row like a header", rows, pair, `{"a":"A","b":"b"}`, "", "read back as a header"},
		{"later row like a header", rows, pair, strings.Repeat("{}\n", topLines) + `{"a":"a","b":"b"}`, strings.Repeat("\\N|\\N\n", topLines) + "a|b\n", ""},
	})
}

func TestRewrites(t *testing.T) {
	pipes := define(t, "a string, b string", Rewrite{"||", "|"})
	strip := define(t, "n int, s string", Rewrite{"!", ""})
	chain := define(t, "a string, b string", Rewrite{"<>", "#"}, Rewrite{"#", "|"})
	escaped := define(t, "a string, b string", Rewrite{"||", "|"})
	escaped.Properties["escape.delim"] = `\`
	growing := define(t, "a string", Rewrite{"x", "0123456789"})
	growing.Limits.RecordBytes = 50
	const row = `{"a":"x","b":"y"}` + "\n"
	checkFiles(t, []fileCase{
		{"read", pipes, rows, "x||y\n", row, ""},
		{"write", rows, pipes, row, "x||y\n", ""},
		{"stray delimiter", pipes, rows, "x|y\n", "", `set field.delim: "||"`},
		{"stray beside a real one", pipes, rows, "x||y|\n", "", `set field.delim: "||"`},
		{"escaped delimiter is no stray", escaped, rows, `x\|x||y`, `{"a":"x|x","b":"y"}` + "\n", ""},
		{"strip", strip, rows, "3!5|!a\n", `{"n":35,"s":"a"}` + "\n", ""},
		{"would be stripped", rows, strip, `{"n":1,"s":"hi!"}`, "", "column s: the table's rewrite would alter"},
		{"in order", chain, rows, "x<>y\n", row, ""},
		{"inverted in reverse", rows, chain, row, "x<>y\n", ""},
		{"grown past the limit", growing, rows, "xxxxxx\n", "", "limits.record_bytes"},
	})
}

func TestTableToTable(t *testing.T) {
	from := define(t, "id int, extra string, price decimal(5,2), day date, tags map<int,struct<x:tinyint,y:float>>")
	to := define(t, "DAY timestamp, id string, price decimal(9,3), tags map<bigint,struct<y:double>>")
	c := conversion(t, from, to)
	if got, want := c.LeftOut(), []string{"tags.x", "extra"}; !slices.Equal(got, want) {
		t.Errorf("left out %q, want %q", got, want)
	}
	checkFiles(t, []fileCase{{"widened", from, to, "07|e|1.5|2024-02-29|1\x032\x040.1\x022\x03\\N\n", "2024-02-29 00:00:00|7|1.500|1\x030.1\x022\x03\\N\n", ""}})

	for _, narrower := range []string{"id smallint", "id float", "price decimal(5,1)", "extra varchar(9)", "day int", "tags array<int>", "other int"} {
		if _, err := tryConversion(from, define(t, narrower)); err == nil || !strings.Contains(err.Error(), strings.Fields(narrower)[0]) {
			t.Errorf("to %s: got %v, want an error that names the column", narrower, err)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	written := int64(0)
	for seed := range uint64(300) {
		source, def := random.New(seed), define(t, "c int")
		def.Columns = source.Columns(1)
		for range source.IntN(3) {
			def.Rewrite = append(def.Rewrite, random.Pick(source, Rewrite{"||", "|"}, Rewrite{"!", ""}, Rewrite{";", "|"}, Rewrite{"a", "7"}, Rewrite{"\n", ","}))
		}
		asJSON := def
		asJSON.SerDe, asJSON.Rewrite = "json", nil
		normalize, encode, decode := conversion(t, rows, asJSON), conversion(t, rows, def), conversion(t, def, rows)
		for range 10 {
			row := source.Row(def.Columns)
			text, _, stats := convertFile(t, encode, row)
			want, _, _ := convertFile(t, normalize, row)
			if got, reports, _ := convertFile(t, decode, text); stats.Rows == 1 && got != want {
				t.Fatalf("with %q, %s was written as %q and read back as %s %q", def.Rewrite, want, text, got, reports)
			}
			written += stats.Rows
		}
	}
	if written < 1500 {
		t.Errorf("only %d of 3000 rows could be written", written)
	}
}

func TestFailedReadGivesNoPartOfALine(t *testing.T) {
	var out strings.Builder
	f := conversion(t, define(t, "n int"), rows).NewFileConverter(&out)
	broken := errors.New("disk gone")
	err := f.Convert(io.MultiReader(strings.NewReader("1\n23"), iotest.ErrReader(broken)), new(transcript))
	if !errors.Is(err, broken) || f.Close() != nil || out.String() != `{"n":1}`+"\n" {
		t.Errorf("got %q and %v", out.String(), err)
	}
}

func TestFusionGivesWhatTheRewriteDoes(t *testing.T) {
	fused := 0
	for seed := range uint64(400) {
		source := random.New(seed)
		def := define(t, "c int", Rewrite{random.Pick(source, "||", "|||", "::", "|,", "a"), "|"})
		def.Columns = source.Columns(1)
		table, err := Compile(def)
		if err != nil {
			t.Fatal(err)
		}
		long := *table
		if long.fusion = nil; table.fusion != nil {
			fused++
		}
		same := func(from, to, longFrom, longTo *Table, input string) string {
			quick, _ := NewConversion(from, to, Options{})
			plain, _ := NewConversion(longFrom, longTo, Options{})
			got, gotReports, _ := convertFile(t, quick, input)
			if want, reports, _ := convertFile(t, plain, input); got != want || !slices.Equal(gotReports, reports) {
				t.Fatalf("with %q, %q gives %q %q, want %q %q", def.Rewrite, input, got, gotReports, want, reports)
			}
			return got
		}
		for range 3 {
			text := same(nil, table, nil, &long, source.Row(def.Columns))
			at := source.IntN(len(text) + 1)
			same(table, nil, &long, nil, text+text[:at]+random.Pick(source, "|", "||", ":", ",")+text[at:])
		}
	}
	if fused < 400 {
		t.Errorf("only %d of 400 tables were fused", fused)
	}
}
