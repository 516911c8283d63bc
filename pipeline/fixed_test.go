package pipeline

import (
	"fmt"
	"testing"

	_ "github.com/streamserde/streamserde/serde/fixed"
)

func fixedLength(t *testing.T) Definition {
	t.Helper()
	def := with(define(t, "id int, name string"), "field.widths", "2,4")
	def.SerDe, def.Framing = "fixed", "fixed"
	return def
}

func TestFilesOfFixedLengthRecords(t *testing.T) {
	users := fixedLength(t)
	ebcdic := with(users, encoding, "cp037", "number.sign", "overpunch", "number.padding", "0")
	framed := with(users, headerCount, "1", footerCount, "1")
	const stored = "\xf0\xc1\x81\x95\x95\x40\xf0\xc2\x82\x96\x82\x40"
	checkFiles(t, []fileCase{
		{"read", users, rows, " 1ann  2bob ", ann + bob, ""},
		{"cut short", users, rows, " 1ann  2bob", ann, `2: the last record, " 2bob", is cut short`},
		{"EBCDIC", ebcdic, rows, stored, ann + bob, ""},
		{"EBCDIC, written", rows, ebcdic, ann + bob, stored, ""},
		{"a line break is data", rows, users, `{"id":1,"name":"a\nb"}`, " 1a\nb ", ""},
		{"header and footer, written", rows, framed, ann, "idname 1ann #     ", ""},
		{"header and footer", framed, rows, "idname 1ann #     ", ann, ""},
		{"another length", rows, with(users, "record.length", "7"), ann, "", "the record would have 6 bytes"},
	})
}

func TestMessagesOfFixedLengthRecords(t *testing.T) {
	p, output, letters := newPipeline(t, fixedLength(t), fixedLength(t), DeadLetter)
	process(t, p, batchOf("01ann xxbad 02bob ", "03cy  04"), func(error) {})
	output.want(t, "0 k  1ann ", "0 k  2bob ")
	letters.want(t, "0 k xxbad  @id", "1 k 03cy  04 @")
}

func TestAMessageSetAsideWholeCountsOnlyAsOneBadRecord(t *testing.T) {
	for want, from := range map[string]Definition{
		"1 3 map[{ fields}:1 {id value}:2] map[]":        fixedLength(t),
		"3 1 map[{ fields}:1] map[{id values nulled}:2]": inHiveMode(fixedLength(t)),
	} {
		p, _, _ := newPipeline(t, from, rows, DeadLetter)
		process(t, p, batchOf("xxann 01bob ", "yycy  02dee 03", "zzeve "), func(error) {})
		s := p.Meter.Stats()
		if got := fmt.Sprint(s.Rows, s.Bad, s.Causes, s.Changes); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTablesCutAlikeByTheirLengths(t *testing.T) {
	users := fixedLength(t)
	for widths, want := range map[string]bool{"3,3": true, "3,4": false} {
		if got := conversion(t, users, rows).CutsLike(conversion(t, with(users, "field.widths", widths), rows)); got != want {
			t.Errorf("with the widths %s, got %v", widths, got)
		}
	}
}
