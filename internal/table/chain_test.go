package table_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/internal/testkit/convtest"
	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/internal/textfile"
	"github.com/streamserde/streamserde/pipeline"
)

func TestWritingFiles(t *testing.T) {
	pair := convtest.Define(t, "a string, b string")
	convtest.CheckFiles(t, []convtest.FileCase{
		{"line break", convtest.Rows, pair, `{"a":"x","b":"y\nz"}`, "", "column b: a line break"},
		{"CR at the end", convtest.Rows, pair, `{"a":"x","b":"y\r"}`, "", "column b: a line break at the record's end"},
		{"CR inside", convtest.Rows, pair, `{"a":"x\r","b":"y"}`, "x\r|y\n", ""},
		{"mark at the start", convtest.Rows, pair, `{"a":"\ufeffx"}`, "", "column a: the record would begin with U+FEFF"},
		{"empty record", convtest.Rows, convtest.Define(t, "a array<int>"), `{"a":[]}`, "", "column a: the row would be written as an empty record"},
		{"row like a header", convtest.Rows, pair, `{"a":"A","b":"b"}`, "", "read back as a header"},
		{"later row like a header", convtest.Rows, pair, strings.Repeat("{}\n", textfile.TopLines) + `{"a":"a","b":"b"}`, strings.Repeat("\\N|\\N\n", textfile.TopLines) + "a|b\n", ""},
	})
}

func TestRewrites(t *testing.T) {
	pipes := convtest.Define(t, "a string, b string", table.Rewrite{From: "||", To: "|"})
	strip := convtest.Define(t, "n int, s string", table.Rewrite{From: "!", To: ""})
	chain := convtest.Define(t, "a string, b string", table.Rewrite{From: "<>", To: "#"}, table.Rewrite{From: "#", To: "|"})
	escaped := convtest.Define(t, "a string, b string", table.Rewrite{From: "||", To: "|"})
	escaped.Properties["escape.delim"] = `\`
	growing := convtest.Define(t, "a string", table.Rewrite{From: "x", To: "0123456789"})
	growing.Limits.RecordBytes = 50
	const row = `{"a":"x","b":"y"}` + "\n"
	convtest.CheckFiles(t, []convtest.FileCase{
		{"read", pipes, convtest.Rows, "x||y\n", row, ""},
		{"write", convtest.Rows, pipes, row, "x||y\n", ""},
		{"stray delimiter", pipes, convtest.Rows, "x|y\n", "", `set field.delim: "||"`},
		{"stray beside a real one", pipes, convtest.Rows, "x||y|\n", "", `set field.delim: "||"`},
		{"escaped delimiter is no stray", escaped, convtest.Rows, `x\|x||y`, `{"a":"x|x","b":"y"}` + "\n", ""},
		{"strip", strip, convtest.Rows, "3!5|!a\n", `{"n":35,"s":"a"}` + "\n", ""},
		{"would be stripped", convtest.Rows, strip, `{"n":1,"s":"hi!"}`, "", "column s: the table's rewrite would alter"},
		{"in order", chain, convtest.Rows, "x<>y\n", row, ""},
		{"inverted in reverse", convtest.Rows, chain, row, "x<>y\n", ""},
		{"grown past the limit", growing, convtest.Rows, "xxxxxx\n", "", "limits.record_bytes"},
	})
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	written := int64(0)
	for seed := range uint64(300) {
		source, def := random.New(seed), convtest.Define(t, "c int")
		def.Columns = source.Columns(1)
		for range source.IntN(3) {
			def.Rewrite = append(def.Rewrite, random.Pick(source, table.Rewrite{From: "||", To: "|"}, table.Rewrite{From: "!", To: ""}, table.Rewrite{From: ";", To: "|"}, table.Rewrite{From: "a", To: "7"}, table.Rewrite{From: "\n", To: ","}))
		}
		asJSON := def
		asJSON.SerDe, asJSON.Rewrite = "json", nil
		normalize, encode, decode := convtest.Conversion(t, convtest.Rows, asJSON), convtest.Conversion(t, convtest.Rows, def), convtest.Conversion(t, def, convtest.Rows)
		for range 10 {
			row := source.Row(def.Columns)
			text, _, stats := convtest.ConvertFile(t, encode, row)
			want, _, _ := convtest.ConvertFile(t, normalize, row)
			if got, reports, _ := convtest.ConvertFile(t, decode, text); stats.Rows == 1 && got != want {
				t.Fatalf("with %q, %s was written as %q and read back as %s %q", def.Rewrite, want, text, got, reports)
			}
			written += stats.Rows
		}
	}
	if written < 1500 {
		t.Errorf("only %d of 3000 rows could be written", written)
	}
}

func TestTheDirectCodecGivesWhatTheRewriteDoes(t *testing.T) {
	direct := 0
	for seed := range uint64(400) {
		source := random.New(seed)
		def := convtest.Define(t, "c int", table.Rewrite{From: random.Pick(source, "||", "|||", "::", "|,", "a"), To: "|"})
		def.Columns = source.Columns(1)
		compiled := convtest.Compile(t, def)
		long, isDirect := compiled.WithoutDirectCodec()
		if isDirect {
			direct++
		}
		same := func(from, to, longFrom, longTo *table.Table, input string) string {
			quick, _ := pipeline.NewConversion(from, to, expr.Options{})
			plain, _ := pipeline.NewConversion(longFrom, longTo, expr.Options{})
			got, gotReports, _ := convtest.ConvertFile(t, quick, input)
			if want, reports, _ := convtest.ConvertFile(t, plain, input); got != want || !slices.Equal(gotReports, reports) {
				t.Fatalf("with %q, %q gives %q %q, want %q %q", def.Rewrite, input, got, gotReports, want, reports)
			}
			return got
		}
		for range 3 {
			text := same(nil, compiled, nil, long, source.Row(def.Columns))
			at := source.IntN(len(text) + 1)
			same(compiled, nil, long, nil, text+text[:at]+random.Pick(source, "|", "||", ":", ",")+text[at:])
		}
	}
	if direct < 400 {
		t.Errorf("only %d of 400 tables have a direct codec", direct)
	}
}
