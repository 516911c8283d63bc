package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/internal/testkit/convtest"
	"github.com/streamserde/streamserde/pipeline"
	_ "github.com/streamserde/streamserde/serde/fixed"
)

func TestMessagesOfSeveralLines(t *testing.T) {
	def := convtest.With(convtest.Define(t, "n int"), table.HeaderCount, "1")
	def.Framing, def.Limits.RecordBytes = "lines", 10
	p, output, letters := newPipeline(t, def, convtest.Rows, pipeline.DeadLetter)
	process(t, p, batchOf("1\r\nx\n\n12345678901\n2", "tombstone", ""), func(error) {})
	output.want(t, `0 k {"n":1}`, `0 k {"n":2}`, "1 k tombstone")
	letters.want(t, "0 k x @n", "0 k 12345678901 @")
	if empty := p.Meter.Stats().Empty; empty != 2 {
		t.Errorf("counted %d empty records, want 2", empty)
	}

	def = convtest.Define(t, "s string")
	def.Framing = "lines"
	p, output, letters = newPipeline(t, convtest.Rows, def, pipeline.DeadLetter)
	process(t, p, batchOf(`{"s":"a"}`, `{"s":""}`, `{"s":"a\nb"}`), func(error) {})
	output.want(t, "0 k a", "1 k \n")
	letters.want(t, `2 k {"s":"a\nb"} @s`)
}

func TestMessageInAnotherCharset(t *testing.T) {
	def := convtest.With(convtest.Define(t, "n int"), charset.Property, "UTF-16")
	p, output, _ := newPipeline(t, def, def, pipeline.DeadLetter)
	process(t, p, batchOf("\xff\xfe1\x00\n\x00", "\x002"), func(error) {})
	output.want(t, "0 k \xfe\xff\x001", "1 k \xfe\xff\x002")

	// As in Java, empty text gets no mark.
	def = convtest.With(convtest.Define(t, "s string"), charset.Property, "UTF-16")
	p, output, _ = newPipeline(t, def, def, pipeline.DeadLetter)
	process(t, p, batchOf("\xfe\xff"), func(error) {})
	output.want(t, "0 k ")
}

func TestDeadLetterOfALineKeepsItsByteOrder(t *testing.T) {
	def := convtest.With(convtest.Define(t, "n int"), charset.Property, "UTF-16")
	def.Framing = "lines"
	p, _, letters := newPipeline(t, def, convtest.Rows, pipeline.DeadLetter)
	process(t, p, batchOf("\xff\xfex\x00\n\x00y\x00"), func(error) {})
	letters.want(t, "0 k \xff\xfex\x00 @n", "0 k \xff\xfey\x00 @n")
}

func fixedLength(t *testing.T) table.Definition {
	t.Helper()
	def := convtest.With(convtest.Define(t, "id int, name string"), "field.widths", "2,4")
	def.SerDe, def.Framing = "fixed", "fixed"
	return def
}

func TestMessagesOfFixedLengthRecords(t *testing.T) {
	p, output, letters := newPipeline(t, fixedLength(t), fixedLength(t), pipeline.DeadLetter)
	process(t, p, batchOf("01ann xxbad 02bob ", "03cy  04"), func(error) {})
	output.want(t, "0 k  1ann ", "0 k  2bob ")
	letters.want(t, "0 k xxbad  @id", "1 k 03cy  04 @")
}

func TestAMessageSetAsideWholeCountsOnlyAsOneBadRecord(t *testing.T) {
	for want, from := range map[string]table.Definition{
		"1 3 map[{ fields}:1 {id value}:2] map[]":        fixedLength(t),
		"3 1 map[{ fields}:1] map[{id values nulled}:2]": convtest.InHiveMode(fixedLength(t)),
	} {
		p, _, _ := newPipeline(t, from, convtest.Rows, pipeline.DeadLetter)
		process(t, p, batchOf("xxann 01bob ", "yycy  02dee 03", "zzeve "), func(error) {})
		s := p.Meter.Stats()
		if got := fmt.Sprint(s.Rows, s.Bad, s.Causes, s.Changes); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRecordStartInMessages(t *testing.T) {
	def := convtest.Define(t, "n int, s string")
	def.RecordStart = `\d+\|`
	def.Limits.RecordBytes = 30
	long := "5|" + strings.Repeat("long\n", 10) + "end"
	p, output, letters := newPipeline(t, def, def, pipeline.DeadLetter)
	process(t, p, batchOf("1|a\nb\n\n2|c\n", "of the last\nmessage\n3|d\ne|f\n4|g", long+"\n6|h"), func(error) {})
	output.want(t, "0 k 1|a\nb", "0 k 2|c", "1 k 4|g", "2 k 6|h")
	letters.want(t, "1 k of the last\nmessage @", "1 k 3|d\ne|f @", "2 k "+long+" @")
}
