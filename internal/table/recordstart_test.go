package table_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/internal/testkit/convtest"
	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/regex"
)

// logTable has records that begin with a number and a bar.
func logTable(tb testing.TB) table.Definition {
	tb.Helper()
	def := convtest.Define(tb, "n int, s string")
	def.RecordStart = `\d+\|`
	return def
}

// entries returns the rows of logTable for texts, numbered from 1.
func entries(texts ...string) string {
	var all strings.Builder
	for i, text := range texts {
		quoted, _ := json.Marshal(text)
		fmt.Fprintf(&all, `{"n":%d,"s":%s}`+"\n", i+1, quoted)
	}
	return all.String()
}

func TestReadingByRecordStart(t *testing.T) {
	log := logTable(t)
	small, pattern, stalling := log, convtest.With(log, "input.regex", `(\d+)\|(?-s)(.*)`), log
	small.Limits.RecordBytes, pattern.SerDe = 20, "regex"
	stalling.RecordStart, stalling.Limits.RegexSteps = `\d\||(a+)+\1b`, 1000
	footer, long := convtest.With(log, table.FooterCount, "1"), strings.Repeat("x", 300_000)
	convtest.CheckFiles(t, []convtest.FileCase{
		{"trace", log, convtest.Rows, "\uFEFF1|a\n\tat b\n\nc\n2|d\ne\n", entries("a\n\tat b\n\nc", "d\ne"), ""},
		{"blank lines around", log, convtest.Rows, "\n1|a\n\n\r\n2|b\n\n", entries("a", "b"), ""},
		{"CRLF", log, convtest.Rows, "1|a\r\nb\r\n2|c\r\n", entries("a\r\nb", "c"), ""},
		{"another line end", convtest.With(log, "line.delim", "~"), convtest.Rows, "1|a~b\n3~2|c~", entries("a~b\n3", "c"), ""},
		{"above the first start", log, convtest.Rows, "\nx\ny\n1|a\n", entries("a"), `2: "x\ny" does not begin as record_start says`},
		{"above it, in hive mode", convtest.InHiveMode(log), convtest.Rows, "x\n1|a\n", entries("a"), `1: "x" does not begin`},
		{"line numbers", log, convtest.Rows, "1|a\nb\n\n9|c\n|d\n\n2|e\n", entries("a\nb", "e"), "(the record runs on to line 5)"},
		{"column names", log, convtest.Rows, "n|s\n1|a\n", entries("a"), "1: passed over as a header"},
		{"header", convtest.With(log, table.HeaderCount, "2"), convtest.Rows, "Log\nof today\n1|a\nb\n", entries("a\nb"), ""},
		{"footer", footer, convtest.Rows, "1|a\r\n\n\r\n\r\nb\n2|c\nd\nEND\n\n", entries("a\r\n\n\r\n\r\nb", "c\nd"), ""},
		{"footer that is a row", footer, convtest.Rows, "1|a\nb\n2|c\n", entries("a\nb"), "3: skipped by skip.footer.line.count"},
		{"UTF-16", convtest.With(log, charset.Property, "UTF-16"), convtest.Rows, "\xff\xfe1\x00|\x00\n\x00a\x00\n\x002\x00|\x00", entries("\na", ""), ""},
		{"EBCDIC", convtest.With(log, charset.Property, "cp037"), convtest.Rows, "\xf1\x4f\x25\x81\x15\xf2\x4f", entries("\na", ""), ""},
		{"invalid text", log, convtest.Rows, "1|a\n9|\xff\nb\n2|c\n", entries("a", "c"), "2: column s"},

		{"too many lines", small, convtest.Rows, "1|a\n9|" + strings.Repeat("line\n", 1000) + "2|b\n", entries("a", "b"), "2: the record is longer than limits.record_bytes, which is 20 (the record runs on to line 1001)"},
		{"a long first line", small, convtest.Rows, "1|a\n9|" + long + "\nb\n2|c\n", entries("a", "c"), "2: the record is longer"},
		{"long further lines", small, convtest.Rows, "1|a\n9|b\n" + long + "\n" + long[:30] + "\n2|c\n", entries("a", "c"), "2: the record is longer"},
		{"a long line above the footer", convtest.With(small, table.FooterCount, "1"), convtest.Rows, "1|a\n9|" + long + "\nb\nEND\n", entries("a"), "2: the record is longer"},
		{"many blank lines", small, convtest.Rows, "1|a" + strings.Repeat("\n", 100) + "2|b", entries("a", "b"), ""},
		{"too many steps", stalling, convtest.Rows, "9|x\n" + strings.Repeat("a", 50) + "\n1|a\n", entries("a"), "1: record_start took more than limits.regex_steps"},

		{"a dot that stops", pattern, convtest.Rows, "1|a\n2|b\nc\n", entries("a"), "end the pattern with (?s)(.*)"},
		{"a start that is too narrow", log, convtest.Rows, "1|a\n-2|b\n", "", "widen record_start"},
	})
}

func TestAHugeRecordIsNotHeld(t *testing.T) {
	def := logTable(t)
	def.Limits.RecordBytes = 1000
	cutter := convtest.Compile(t, def).NewFileCutter()
	joiner := cutter.NewJoiner(def.Limits.RecordBytes, func() table.Line {
		text, err := cutter.Next()
		return table.Line{Lines: cutter.Lines, Text: text, End: cutter.End, Err: err}
	})
	cutter.Reset(strings.NewReader("1|" + strings.Repeat("line\n", 200_000) + "2|a"))
	_, _, first := joiner.Next()
	second, _, err := joiner.Next()
	if held := joiner.Held(); !table.IsBadRecord(first) || string(second) != "2|a" || err != nil || held > 4000 {
		t.Errorf("held %d bytes, and gave %v, then %q and %v", held, first, second, err)
	}
}

func TestRecordsStayWholeInALongFile(t *testing.T) {
	var input strings.Builder
	texts := slices.Repeat([]string{"a\n\tb\n\tc"}, 30_000)
	for i, text := range texts {
		fmt.Fprintf(&input, "%d|%s\n", i+1, text)
	}
	output, reports, stats := convtest.ConvertFile(t, convtest.Conversion(t, logTable(t), convtest.Rows), input.String()+"\n0|x|y")
	if output != entries(texts...) || len(reports) != 1 || !strings.HasPrefix(reports[0], "90002: ") || stats.Empty != 1 {
		t.Errorf("got %v and reports %.200q", stats, reports)
	}
}

func TestWritingByRecordStart(t *testing.T) {
	log := logTable(t)
	takesRest := convtest.With(log, "serialization.last.column.takes.rest", "true")
	convtest.CheckFiles(t, []convtest.FileCase{
		{"line breaks", convtest.Rows, log, entries("a\r\n\nb", "c"), "1|a\r\n\nb\n2|c\n", ""},
		{"no start", convtest.Rows, log, `{"n":-1,"s":"a"}`, "", "does not begin as record_start says"},
		{"a second start", convtest.Rows, takesRest, entries("a\n7|b"), "", "column s: a line after the first begins as record_start says"},
		{"a line break at the end", convtest.Rows, log, entries("a\n"), "", "column s: a line break at the record's end"},
		{"CR at the end", convtest.Rows, log, entries("a\r"), "", "column s: a line break at the record's end"},
		{"hive mode", convtest.Rows, convtest.InHiveMode(log), entries("a\n"), "1|a\n\n", ""},
	})
}

// A row is written exactly when its plain text would read back as that row.
func TestJoinedRecordsReadBackOrAreRefused(t *testing.T) {
	source, written := random.New(1), 0
	def := convtest.Define(t, "s string")
	def.RecordStart = `a|b$`
	for _, def := range []table.Definition{def, convtest.With(def, "line.delim", "\r\n"), convtest.With(def, "line.delim", "~~"), convtest.With(def, charset.Property, "cp1047"), convtest.With(def, charset.Property, "UTF-16LE")} {
		writing, reading := convtest.Conversion(t, convtest.Rows, def), convtest.Conversion(t, def, convtest.Rows)
		for range 150 {
			text := random.Pick(source, "a", "a", "b", "")
			for range source.IntN(5) {
				text += random.Pick(source, "a", "b", "c", "c", "\n", "\n", "\r", "~", "~~", "\u0085")
			}
			quoted, _ := json.Marshal(text)
			twice := strings.Repeat(`{"s":`+string(quoted)+"}\n", 2)
			plain, _ := writing.To.Charset().Bytes(strings.Repeat(text+cmp.Or(def.Properties["line.delim"], "\n"), 2))
			back, _, _ := convtest.ConvertFile(t, reading, string(plain))
			want := ""
			if back == twice {
				want, written = string(plain), written+1
			}
			if got, reports, _ := convtest.ConvertFile(t, writing, twice); got != want {
				t.Fatalf("with %q, %q was written as %q, want %q; reports: %q", def.Properties, text, got, want, reports)
			}
		}
	}
	if written < 150 {
		t.Errorf("only %d rows were written", written)
	}
}

func TestRecordStartMistakes(t *testing.T) {
	for want, change := range map[string]func(*table.Definition){
		"at character 1":             func(def *table.Definition) { def.RecordStart = `[0-9` },
		"framing: message does not":  func(def *table.Definition) { def.Framing = "message" },
		"finds the ends of its reco": func(def *table.Definition) { def.SerDe = "csv" },
	} {
		def := logTable(t)
		change(&def)
		_, err := table.Compile(def)
		if setting, ok := errors.AsType[*serde.SettingError](err); !ok || setting.Key != "record_start" || !strings.Contains(setting.Problem, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
