package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/regex"
)

// logTable has records that begin with a number and a bar.
func logTable(tb testing.TB) Definition {
	tb.Helper()
	def := define(tb, "n int, s string")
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
	small, pattern, stalling := log, with(log, "input.regex", `(\d+)\|(?-s)(.*)`), log
	small.Limits.RecordBytes, pattern.SerDe = 20, "regex"
	stalling.RecordStart, stalling.Limits.RegexSteps = `\d\||(a+)+\1b`, 1000
	footer, long := with(log, footerCount, "1"), strings.Repeat("x", 300_000)
	checkFiles(t, []fileCase{
		{"trace", log, rows, "\uFEFF1|a\n\tat b\n\nc\n2|d\ne\n", entries("a\n\tat b\n\nc", "d\ne"), ""},
		{"blank lines around", log, rows, "\n1|a\n\n\r\n2|b\n\n", entries("a", "b"), ""},
		{"CRLF", log, rows, "1|a\r\nb\r\n2|c\r\n", entries("a\r\nb", "c"), ""},
		{"another line end", with(log, "line.delim", "~"), rows, "1|a~b\n3~2|c~", entries("a~b\n3", "c"), ""},
		{"above the first start", log, rows, "\nx\ny\n1|a\n", entries("a"), `2: "x\ny" does not begin as record_start says`},
		{"above it, in hive mode", inHiveMode(log), rows, "x\n1|a\n", entries("a"), `1: "x" does not begin`},
		{"line numbers", log, rows, "1|a\nb\n\n9|c\n|d\n\n2|e\n", entries("a\nb", "e"), "(the record runs on to line 5)"},
		{"column names", log, rows, "n|s\n1|a\n", entries("a"), "1: passed over as a header"},
		{"header", with(log, headerCount, "2"), rows, "Log\nof today\n1|a\nb\n", entries("a\nb"), ""},
		{"footer", footer, rows, "1|a\r\n\n\r\n\r\nb\n2|c\nd\nEND\n\n", entries("a\r\n\n\r\n\r\nb", "c\nd"), ""},
		{"footer that is a row", footer, rows, "1|a\nb\n2|c\n", entries("a\nb"), "3: skipped by skip.footer.line.count"},
		{"UTF-16", with(log, encoding, "UTF-16"), rows, "\xff\xfe1\x00|\x00\n\x00a\x00\n\x002\x00|\x00", entries("\na", ""), ""},
		{"EBCDIC", with(log, encoding, "cp037"), rows, "\xf1\x4f\x25\x81\x15\xf2\x4f", entries("\na", ""), ""},
		{"invalid text", log, rows, "1|a\n9|\xff\nb\n2|c\n", entries("a", "c"), "2: column s"},

		{"too many lines", small, rows, "1|a\n9|" + strings.Repeat("line\n", 1000) + "2|b\n", entries("a", "b"), "2: the record is longer than limits.record_bytes, which is 20 (the record runs on to line 1001)"},
		{"a long first line", small, rows, "1|a\n9|" + long + "\nb\n2|c\n", entries("a", "c"), "2: the record is longer"},
		{"long further lines", small, rows, "1|a\n9|b\n" + long + "\n" + long[:30] + "\n2|c\n", entries("a", "c"), "2: the record is longer"},
		{"a long line above the footer", with(small, footerCount, "1"), rows, "1|a\n9|" + long + "\nb\nEND\n", entries("a"), "2: the record is longer"},
		{"many blank lines", small, rows, "1|a" + strings.Repeat("\n", 100) + "2|b", entries("a", "b"), ""},
		{"too many steps", stalling, rows, "9|x\n" + strings.Repeat("a", 50) + "\n1|a\n", entries("a"), "1: record_start took more than limits.regex_steps"},

		{"a dot that stops", pattern, rows, "1|a\n2|b\nc\n", entries("a"), "end the pattern with (?s)(.*)"},
		{"a start that is too narrow", log, rows, "1|a\n-2|b\n", "", "widen record_start"},
	})
}

func TestAHugeRecordIsNotHeld(t *testing.T) {
	def := logTable(t)
	def.Limits.RecordBytes = 1000
	f, reports := conversion(t, def, rows).NewFileConverter(io.Discard), new(transcript)
	err := f.Convert(strings.NewReader("1|"+strings.Repeat("line\n", 200_000)+"2|a"), reports)
	if held := cap(f.source.records.joined); err != nil || held > 4000 || len(*reports) != 1 || f.Stats().Rows != 1 {
		t.Errorf("held %d bytes, with reports %q and error %v", held, *reports, err)
	}
}

func TestAFailedReadGivesNoPartOfARecord(t *testing.T) {
	var out strings.Builder
	f := conversion(t, logTable(t), rows).NewFileConverter(&out)
	err := f.Convert(io.MultiReader(strings.NewReader("1|a\n2|b\nc\n"), iotest.ErrReader(io.ErrUnexpectedEOF)), new(transcript))
	if err := errors.Join(err, f.Close()); !errors.Is(err, io.ErrUnexpectedEOF) || out.String() != entries("a") {
		t.Errorf("got %q and error %v", &out, err)
	}
}

func TestRecordsStayWholeInALongFile(t *testing.T) {
	var input strings.Builder
	texts := slices.Repeat([]string{"a\n\tb\n\tc"}, 30_000)
	for i, text := range texts {
		fmt.Fprintf(&input, "%d|%s\n", i+1, text)
	}
	output, reports, stats := convertFile(t, conversion(t, logTable(t), rows), input.String()+"\n0|x|y")
	if output != entries(texts...) || len(reports) != 1 || !strings.HasPrefix(reports[0], "90002: ") || stats.Empty != 1 {
		t.Errorf("got %v and reports %.200q", stats, reports)
	}
}

func TestWritingByRecordStart(t *testing.T) {
	log := logTable(t)
	takesRest := with(log, "serialization.last.column.takes.rest", "true")
	checkFiles(t, []fileCase{
		{"line breaks", rows, log, entries("a\r\n\nb", "c"), "1|a\r\n\nb\n2|c\n", ""},
		{"no start", rows, log, `{"n":-1,"s":"a"}`, "", "does not begin as record_start says"},
		{"a second start", rows, takesRest, entries("a\n7|b"), "", "column s: a line after the first begins as record_start says"},
		{"a line break at the end", rows, log, entries("a\n"), "", "column s: a line break at the record's end"},
		{"CR at the end", rows, log, entries("a\r"), "", "column s: a line break at the record's end"},
		{"hive mode", rows, inHiveMode(log), entries("a\n"), "1|a\n\n", ""},
	})
}

// A row is written exactly when its plain text would read back as that row.
func TestJoinedRecordsReadBackOrAreRefused(t *testing.T) {
	source, written := random.New(1), 0
	def := define(t, "s string")
	def.RecordStart = `a|b$`
	for _, def := range []Definition{def, with(def, "line.delim", "\r\n"), with(def, "line.delim", "~~"), with(def, encoding, "cp1047"), with(def, encoding, "UTF-16LE")} {
		writing, reading := conversion(t, rows, def), conversion(t, def, rows)
		for range 150 {
			text := random.Pick(source, "a", "a", "b", "")
			for range source.IntN(5) {
				text += random.Pick(source, "a", "b", "c", "c", "\n", "\n", "\r", "~", "~~", "\u0085")
			}
			quoted, _ := json.Marshal(text)
			twice := strings.Repeat(`{"s":`+string(quoted)+"}\n", 2)
			plain, _ := writing.to.charset.Bytes(strings.Repeat(text+writing.to.framing.lineEnd, 2))
			back, _, _ := convertFile(t, reading, string(plain))
			want := ""
			if back == twice {
				want, written = string(plain), written+1
			}
			if got, reports, _ := convertFile(t, writing, twice); got != want {
				t.Fatalf("with %q, %q was written as %q, want %q; reports: %q", def.Properties, text, got, want, reports)
			}
		}
	}
	if written < 150 {
		t.Errorf("only %d rows were written", written)
	}
}

func TestRecordStartInMessages(t *testing.T) {
	def := logTable(t)
	def.Limits.RecordBytes = 30
	long := "5|" + strings.Repeat("long\n", 10) + "end"
	p, output, letters := newPipeline(t, def, def, DeadLetter)
	process(t, p, batchOf("1|a\nb\n\n2|c\n", "of the last\nmessage\n3|d\ne|f\n4|g", long+"\n6|h"), func(error) {})
	output.want(t, "0 k 1|a\nb", "0 k 2|c", "1 k 4|g", "2 k 6|h")
	letters.want(t, "1 k of the last\nmessage @", "1 k 3|d\ne|f @", "2 k "+long+" @")
}

func TestJoiningDoesNotAllocate(t *testing.T) {
	def := logTable(t)
	c := conversion(t, def, def).newConverter(inMessages, inMessages)
	records, message := c.cutter, []byte("1|a\n\tb\n2|c")
	var out output
	allocations := testing.AllocsPerRun(20, func() {
		records.reset(message)
		out.reset()
		for record, err := records.next(); err == nil; record, err = records.next() {
			_, _ = c.convert(record, &out)
		}
	})
	if allocations > 0 || string(out.buffer) != "1|a\n\tb2|c" {
		t.Errorf("%v allocations, for %q", allocations, out.buffer)
	}
}

func TestRecordStartMistakes(t *testing.T) {
	for want, change := range map[string]func(*Definition){
		"at character 1":             func(def *Definition) { def.RecordStart = `[0-9` },
		"framing: message does not":  func(def *Definition) { def.Framing = "message" },
		"finds the ends of its reco": func(def *Definition) { def.SerDe = "csv" },
	} {
		def := logTable(t)
		change(&def)
		_, err := Compile(def)
		if setting, ok := errors.AsType[*serde.SettingError](err); !ok || setting.Key != recordStart || !strings.Contains(setting.Problem, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
