package csv_test

import (
	stdcsv "encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/csv"
	"github.com/streamserde/streamserde/serde/serdetest"
)

const (
	class   = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
	twoText = "a string, b string"
)

// newTable takes settings as name=value: properties, and a few of the table's keys.
func newTable(tb testing.TB, columns, settings string) serde.Table {
	tb.Helper()
	table := serde.Table{SerDe: "csv", Columns: serdetest.Columns(tb, columns), Properties: map[string]string{}}
	for setting := range strings.FieldsSeq(settings) {
		switch name, value, _ := strings.Cut(setting, "="); name {
		case "class":
			table.SerDe = class
		case "hive":
			table.Mode = serde.Hive
		case "missing":
			table.AllowMissingColumns = true
		case "always":
			table.TrailingDelimiter = serde.TrailingAlways
		case "never":
			table.TrailingDelimiter = serde.TrailingNever
		default:
			table.Properties[name] = value
		}
	}
	return table
}

func compile(table serde.Table) (serde.Codec, error) {
	format, _ := serde.Lookup(table.SerDe)
	return format.Compile(&table)
}

func mustCompile(tb testing.TB, columns, settings string) serde.Codec {
	tb.Helper()
	codec, err := compile(newTable(tb, columns, settings))
	if err != nil {
		tb.Fatal(err)
	}
	return codec
}

func TestDecode(t *testing.T) {
	for _, c := range []struct{ columns, settings, record, want string }{
		{"n int, s string, d date", "", `"007","a,""b""` + "\r\n\",", `{"n":7,"s":"a,\"b\"\r\n","d":null}`},
		{twoText, "", `\N,"\N"`, `{"a":null,"b":"\\N"}`},
		{twoText, "serialization.null.format=", `,""`, `{"a":null,"b":""}`},
		{twoText, "", `C:\\x,"y\"`, `{"a":"C:\\\\x","b":"y\\"}`},
		{twoText, "separatorChar=§ quoteChar='", `'it''s§'§"b"`, `{"a":"it's§","b":"\"b\""}`},
		{twoText, `escapeChar=\`, `a\,b,"\"\\"""`, `{"a":"a,b","b":"\"\\\""}`},
		{twoText, `escapeChar=\`, `C:\temp,b`, "bad: column a: the escape"},
		{twoText, "class", `C:\temp,\N`, `{"a":"C:\\temp","b":null}`},
		{twoText, "class", `a,b\\c`, "bad: column b: the backslash"},
		{twoText, "class", `"a\","b"`, "bad: set escapeChar"},
		{twoText, `class escapeChar="`, `"a\",b\\c`, `{"a":"a\\","b":"b\\\\c"}`},
		{twoText, "", `a,"b\"c"`, "bad: set escapeChar"},
		{twoText, "", `a,"b`, "bad: column b: the quote that opens"},
		{twoText, "", `"a"x,b`, "bad: follows a closing quote"},
		{twoText, "", `a, "b"`, "bad: column b: \" \\\"b\\\"\" has a quote"},
		{twoText, "", `a,b,`, `{"a":"a","b":"b"}`},
		{twoText, "", `a,b,""`, "bad: has 3 fields"},
		{twoText, "never", `a,b,`, "bad: trailing_delimiter"},
		{twoText, "always", `a,b`, "bad: trailing_delimiter"},
		{twoText, "always", `a,,`, `{"a":"a","b":""}`},
		{twoText, "", `a`, "bad: column b: missing"},
		{twoText, "missing", `a`, `{"a":"a","b":null}`},
		{"a int, b int", "", `1;2`, `bad: set separatorChar: ";"`},
		{twoText, "", `"a;b";"c"`, `bad: set separatorChar: ";"`},
		{twoText, "", `sep=,`, `bad: skip.header.line.count`},
		{twoText, "", "a,\xff", "bad: column b"},

		{twoText, "hive", `a\,b,\"c`, `{"a":"a,b","b":"\"c"}`},
		{twoText, "hive", `a"b"c,  "d"`, `{"a":"ab\"c","b":"d"}`},
		{twoText, "hive", `😀a"b",c`, `{"a":"😀a\"b","b":"c"}`},
		{twoText, "hive", "\"a\r\nb\",c\rd,e", `{"a":"a\nb","b":"c"}`},
		{twoText, "hive", "", `{"a":null,"b":null}`},
		{twoText, "hive", `a,b,"c`, "bad: never closed"},
	} {
		t.Run(c.settings+" "+c.record, func(t *testing.T) {
			row, err := serdetest.New(t, newTable(t, c.columns, c.settings)).Decode(c.record)
			serdetest.Check(t, row, err, c.want)
		})
	}
}

func TestEncode(t *testing.T) {
	for _, c := range []struct{ columns, settings, row, want string }{
		{"n int, s string, t string", "", `{"n":1,"s":" a\\b"}`, `1, a\b,\N`},
		{twoText, "", `{"a":"\\N","b":"x\r"}`, `"\N",` + "\"x\r\""},
		{twoText, `escapeChar=\`, `{"a":"\"","b":"\\"}`, `"\"","\\"`},
		{twoText, "applyQuotesToAll=true always", `{"a":"x"}`, `"x",\N,`},
		{twoText, "", `{"a":"sep=","b":""}`, `"sep=",""`},
		{"a string", "", `{"a":""}`, `""`},
		{"a string", "", `{"a":"\ufeffx"}`, "\"\ufeffx\""},
		{twoText, "class", `{"a":"x\\"}`, "bad: column a: a backslash"},
		{twoText, "hive quoteChar='", `{"a":"it's"}`, `'it"'s',`},
		{twoText, "hive applyQuotesToAll=false", `{"a":"x","b":"y,"}`, `x,"y,"`},
		{twoText, "hive quoteChar=\x00 escapeChar=^", `{"a":"x","b":"y,"}`, `x,y^,`},
	} {
		t.Run(c.settings+" "+c.row, func(t *testing.T) {
			record, err := serdetest.New(t, newTable(t, c.columns, c.settings)).Encode(c.row)
			serdetest.Check(t, record, err, c.want)
		})
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct{ columns, settings, want string }{
		{"a array<int>", "", `columns: "a" is of the nested type`},
		{twoText, "separatorChar=", "separatorChar: expected one character"},
		{twoText, "quoteChar=,", "quoteChar:"},
		{twoText, "serialization.null.format=a,b", "serialization.null.format:"},
		{twoText, "hive quoteChar=' escapeChar='", "escapeChar:"},
	} {
		if _, err := compile(newTable(t, c.columns, c.settings)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.settings, err, c.want)
		}
	}
}

func TestContinues(t *testing.T) {
	for _, c := range []struct {
		settings, line string
		open, want     bool
	}{
		{"", `a,"b""`, false, true},
		{"", ``, true, true},
		{"", `b","c`, true, true},
		{"", `b",c`, true, false},
		{"", `a 5" disc,b`, false, false},
		{"", `"a\"`, false, false},
		{`escapeChar=\`, `"a\"`, false, true},
		{"class", `"a\"",b`, false, false},
		{"hive", `a,"b\"`, false, true},
		{"hive", `abc"d,e`, false, false},
		{"hive", `"abc"d,e"f,"g`, false, false},
	} {
		if got := mustCompile(t, twoText, c.settings).(serde.Multiline).Continues([]byte(c.line), c.open); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestHiveModeRetypesAndCounts(t *testing.T) {
	codec := mustCompile(t, "a int, b array<int>", "hive")
	for _, column := range serde.TraitsOf(codec).Columns {
		if column.Type.Kind != serde.String {
			t.Errorf("%s is a %s", column.Name, column.Type)
		}
	}
	encoder, _ := codec.NewEncoder()
	for record, want := range map[string]string{
		`"a""\"",""`: "[]",
		`C:\x,b,c`:   "[{a values altered} { values dropped}]",
		`a`:          "[{b values nulled} {b values altered}]", // null is written as an empty string
		`"a\\b",c`:   "[{a values altered}]",                   // and a backslash with no escape
	} {
		var rows serde.Rows
		err := codec.NewDecoder().Decode([]byte(record), &rows)
		if err == nil {
			_, err = encoder.Encode(nil, rows.All()[0])
		}
		serdetest.Check(t, fmt.Sprint(rows.All()[0].Changes()), err, want)
	}
}

var variants = []string{
	"", `escapeChar=\`, "separatorChar=§ quoteChar=« escapeChar=é", "separatorChar=- serialization.null.format= always",
	"separatorChar=1 quoteChar=. serialization.null.format=0", "quoteChar=' applyQuotesToAll=true", "class",
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	for _, settings := range variants {
		written, table := 0, newTable(t, twoText, settings)
		for seed := range uint64(200) {
			table.Columns = random.New(seed).Columns(0)
			written += serdetest.New(t, table).RoundTrip(seed, 10)
		}
		if written < 2000 && settings != "class" || written < 1500 {
			t.Errorf("%s: only %d of 2000 rows could be written", settings, written)
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	for _, settings := range []string{"", "hive"} {
		codec := mustCompile(t, "n int, s string, t string", settings)
		decoder, record, out := codec.NewDecoder(), []byte(`1,"a ""b""","c,d"`), make([]byte, 0, 256)
		encoder, _ := codec.NewEncoder()
		var rows serde.Rows
		allocs := testing.AllocsPerRun(10, func() {
			rows.Reset()
			if err := decoder.Decode(record, &rows); err != nil {
				t.Fatal(err)
			}
			_, _ = encoder.Encode(out, rows.All()[0])
		})
		if allocs > 0 {
			t.Errorf("%q: %v allocations a record", settings, allocs)
		}
	}
}

// FuzzDecode takes the standard library as the judge of RFC 4180.
func FuzzDecode(f *testing.F) {
	for _, record := range []string{"a,b", `"a""",""`, "\"a\nb\",c", `a"b,c`, `"a"b,c`, `a,"b`, `\\,"\"`} {
		f.Add(record)
	}
	f.Fuzz(func(t *testing.T, record string) {
		_, _ = serdetest.New(t, newTable(t, twoText, "hive")).Decode(record) // it must not panic
		table := newTable(t, twoText, "never")
		row, err := serdetest.New(t, table).Decode(record)
		if !utf8.ValidString(record) || strings.Contains(record, "\r") || strings.Contains(record, `\N`) || strings.HasPrefix(record, "sep=") || !isOneRecord(t, table, record) {
			return
		}
		want, wantErr := stdcsv.NewReader(strings.NewReader(record)).Read()
		var got struct{ A, B string }
		if (err == nil) != (wantErr == nil && len(want) == 2) ||
			err == nil && (json.Unmarshal([]byte(row), &got) != nil || !slices.Equal(want, []string{got.A, got.B})) {
			t.Fatalf("%q gave %s, %v; want %q, %v", record, row, err, want, wantErr)
		}
	})
}

// isOneRecord reports whether a file would be cut at none of the line breaks in text.
func isOneRecord(tb testing.TB, table serde.Table, text string) bool {
	tb.Helper()
	codec, err := compile(table)
	if err != nil {
		tb.Fatal(err)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines[:len(lines)-1] {
		if !codec.(serde.Multiline).Continues([]byte(line), i > 0) {
			return false
		}
	}
	return true
}

func FuzzRoundTrip(f *testing.F) {
	for i := range variants {
		f.Add(uint8(i), "a\n\"§,", `«é\N`)
	}
	f.Fuzz(func(t *testing.T, variant uint8, a, b string) {
		settings := variants[int(variant)%len(variants)]
		table := newTable(t, twoText, settings)
		kit := serdetest.New(t, table)
		row, _ := json.Marshal(map[string]string{"a": a, "b": b})
		record, err := kit.Encode(string(row))
		if err != nil && settings == "class" {
			return
		}
		back, backErr := kit.Decode(record)
		var got map[string]string
		_ = json.Unmarshal([]byte(back), &got)
		if err != nil || backErr != nil || got["a"] != string([]rune(a)) || got["b"] != string([]rune(b)) || !isOneRecord(t, table, record) {
			t.Fatalf("%s was written as %q (%v) and read back as %s (%v)", row, record, err, back, backErr)
		}
	})
}
