package pipeline

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/streamserde/streamserde/serde"
)

// tableOf returns nil for the side that is JSON rows.
func tableOf(t *testing.T, def Definition) *Table {
	t.Helper()
	if def.Columns == nil {
		return nil
	}
	table, err := Compile(def)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func pipelineWith(t *testing.T, from, to Definition, opts Options) (p *Pipeline, output, letters *heldSink) {
	t.Helper()
	c, err := NewConversion(tableOf(t, from), tableOf(t, to), opts)
	if err != nil {
		t.Fatal(err)
	}
	output, letters = &heldSink{}, &heldSink{}
	return &Pipeline{Name: "p", Meter: new(Meter), Conversion: c, Output: output, DeadLetters: letters}, output, letters
}

func inLines(def Definition) Definition {
	def.Framing = "lines"
	return def
}

func TestEachRecordIsClaimedIgnoredOrADeadLetterOnce(t *testing.T) {
	detail, details, detailLetters := pipelineWith(t, inLines(define(t, "kind string, n int")), rows,
		Options{Match: []Test{{Prefix: "D"}}, Ignore: []Test{{Prefix: "D|0"}}})
	trailer, trailers, trailerLetters := pipelineWith(t, inLines(define(t, "kind string")), rows,
		Options{Match: []Test{{Prefix: "T"}}, Ignore: []Test{{Pattern: regexp.MustCompile(`^\s*#`)}}})
	detail.OnError = Skip // so the other must answer for what is unclaimed
	_, tally, err := NewWorker([]*Pipeline{detail, trailer}).Process(batchOf("D|1\n # note\nD|0\n\nX|2\nT", "D|x", "tombstone"), func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	tally.Count()
	details.want(t, `0 k {"kind":"D","n":1}`, "2 k tombstone")
	trailers.want(t, `0 k {"kind":"T"}`, "2 k tombstone")
	detailLetters.want(t)
	trailerLetters.want(t, "0 k X|2 @")
	for p, want := range map[*Pipeline]string{detail: "1 3 1 1", trailer: "1 3 1 1"} {
		if s := p.Meter.Stats(); fmt.Sprint(s.Ignored, s.Unmatched, s.Empty, s.Bad) != want {
			t.Errorf("got %+v, want ignored, unmatched, empty and bad to be %s", s, want)
		}
	}
}

func TestAPipelineThatCutsOtherwiseClaimsNothingForItsNeighbour(t *testing.T) {
	byLine, _, letters := pipelineWith(t, inLines(define(t, "s string")), rows, Options{Match: []Test{{Prefix: "D"}}})
	whole, _, _ := pipelineWith(t, define(t, "s string"), rows, Options{Match: []Test{{Prefix: "H"}}})
	if _, _, err := NewWorker([]*Pipeline{whole, byLine}).Process(batchOf("D\nH"), func(error) {}); err != nil {
		t.Fatal(err)
	}
	letters.want(t, "0 k H @")
}

func TestOnlyAClaimedRecordMustFitTheCharsetAndTheLimit(t *testing.T) {
	def := with(define(t, "s string"), "serialization.encoding", "windows-1252")
	def.Limits.RecordBytes = 20
	p, output, letters := pipelineWith(t, def, rows, Options{Match: []Test{{Prefix: "é"}}, Ignore: []Test{{Prefix: "#"}}})
	long := strings.Repeat("a", 20)
	process(t, p, batchOf("\xe9a\n", "#\x81", "#"+long, "\xe9\x81", "\xe9\x81"+long), func(error) {})
	output.want(t, `0 k {"s":"éa"}`)
	letters.want(t, "3 k \xe9\x81 @", "4 k \xe9\x81"+long+" @")
	if s := p.Meter.Stats(); fmt.Sprint(s.Ignored, s.Causes) != "2 map[{ charset}:1 { limit}:1]" {
		t.Errorf("got %+v", s)
	}
}

func TestEnvelopes(t *testing.T) {
	tags := define(t, "tags array<string>").Columns[0].Type
	p, output, letters := pipelineWith(t, inLines(define(t, "n int")), rows, Options{
		Field: "event.original", Ignore: []Test{{Prefix: "#"}},
		Shape: Shape{Add: []Addition{{Name: "host", Source: FromField, Text: `host\.name`}, {Name: "tags", Source: FromField, Text: "event.tags", Type: tags}}},
	})
	bad := []string{`{"a":1.0, "Event":{"original" : "3\n<\"x" },"z":"3"}`, `{"event":null}`, `4`, `{"event":{"original":"\u0078\n"}}`}
	process(t, p, batchOf(append([]string{`{"x":[{}],"event":{"tags":["a"],"original":"1\n#\n\u0032\n"},"host.name":"w"}`}, bad...)...), func(error) {})
	output.want(t, `0 k {"n":1,"host":"w","tags":["a"]}`, `0 k {"n":2,"host":"w","tags":["a"]}`, `1 k {"n":3,"host":null,"tags":null}`)
	letters.want(t, `1 k {"a":1.0, "Event":{"original" : "<\"x" },"z":"3"} @n`, "2 k "+bad[1]+" @", "3 k 4 @", "4 k "+bad[3]+" @n")
	if s := p.Meter.Stats(); s.Rows != 3 || s.Ignored != 1 || len(s.Changes) > 0 {
		t.Errorf("got %+v", s)
	}
}

func TestTheViewerShowsEachRecordOfAnEnvelope(t *testing.T) {
	p, _, _ := pipelineWith(t, inLines(define(t, "s string, n int")), rows, Options{Field: "log"})
	viewer, err := NewViewer(p.Conversion.from, p.Conversion)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for view := range viewer.Views(&Message{Value: []byte(`{"log":"a|x\nb|2"}`)}) {
		got = append(got, fmt.Sprintf("%s%s %d", view.Row, view.Text, view.Place))
	}
	if want := `a|x 2, {"s":"b","n":2} 0`; strings.Join(got, ", ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnEnvelopeTooLargeToCopyIsSetAsideWhole(t *testing.T) {
	def := inLines(define(t, "n int"))
	def.Limits.RecordBytes = 100
	p, output, letters := pipelineWith(t, def, rows, Options{Field: "log"})
	message := `{"log":"1\nx\ny\n2","other":"` + strings.Repeat("o", 50) + `"}`
	process(t, p, batchOf(message), func(error) {})
	output.want(t)
	letters.want(t, "0 k "+message+" @n")
}

func TestAStrayQuoteInARecordPassedOverHidesNoLines(t *testing.T) {
	for _, mode := range []serde.Mode{serde.Strict, serde.Hive} {
		def := inLines(define(t, "kind string, note string"))
		def.SerDe, def.Properties, def.Mode = "csv", nil, mode
		p, output, letters := pipelineWith(t, def, rows, Options{Ignore: []Test{{Prefix: "#"}}})
		open, closed := "#,\"a\nD,1", "#,\"a\r\nD,2\r\nD,\"3\",4,\"5\""
		process(t, p, batchOf(open, closed, "#,\"whole\nnote\"\nD,6"), func(error) {})
		output.want(t, `2 k {"kind":"D","note":"6"}`)
		letters.want(t, "0 k "+open+" @", "1 k "+closed+" @")
	}
}

// A keptSink keeps whole messages.
type keptSink struct{ messages []Message }

func (*keptSink) Admit(*Message) error { return nil }

func (s *keptSink) Write(batch []Message, done func(error)) {
	for _, m := range batch {
		s.messages = append(s.messages, m.Clone())
	}
	done(nil)
}

func TestShapeKeyAndTimestamp(t *testing.T) {
	p, _, letters := pipelineWith(t, inLines(define(t, "id string, tags array<int>, at timestamp, secret string")), rows, Options{
		Key: "user", Timestamp: "at",
		Shape: Shape{
			Rename: []Rename{{"id", "user"}},
			Keep:   []string{"offset", "tags"},
			Add: []Addition{
				{Name: "v", Text: "07", Type: &serde.Type{Kind: serde.Int}}, {Name: "topic", Source: FromTopic}, {Name: "part", Source: FromPartition},
				{Name: "offset", Source: FromOffset}, {Name: "sent", Source: FromTimestamp}, {Name: "key", Source: FromKey, Type: &serde.Type{Kind: serde.Binary}},
				{Name: "trace", Source: FromHeader, Text: "t"}, {Name: "none", Source: FromHeader, Text: "u"},
			},
		},
	})
	var output keptSink
	p.Output = &output
	sent := time.UnixMilli(1500).In(time.FixedZone("", 3600))
	process(t, p, []Message{{
		Key: []byte{0xff}, Time: sent, Origin: Origin{"in", 3, 9}, Headers: []Header{{"t", []byte("old")}, {"t", []byte("new")}},
		Value: []byte("ann|1|2024-02-29 13:05:00.2509|x\nbob|2|1969-12-31|x\n\\N|3|\\N|x\n|4|1970-01-01|x"),
	}}, func(error) {})
	var got []string
	for _, m := range output.messages {
		got = append(got, fmt.Sprintf("%q %t %t %d", m.Key, m.Key == nil, m.Rekeyed, m.Time.UnixMilli()))
	}
	if want := `"ann" false true 1709211900250, "" true true 1500, "" false true 0`; strings.Join(got, ", ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
	const want = `{"offset":9,"tags":[1],"v":7,"topic":"in","part":3,"sent":"1970-01-01T00:00:01.5","key":"/w==","trace":"new","none":null}`
	if got := string(output.messages[0].Value); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	letters.want(t, "9 \xff bob|2|1969-12-31|x @at")
}

func TestATimeWithNoYearIsWrittenForItsNewTimestamp(t *testing.T) {
	from, to := define(t, "at timestamp, sent timestamp"), define(t, "at timestamp")
	to.SerDe = "regex"
	to.Properties = map[string]string{"input.regex": "(.*)", "output.format.string": "%1$s", "timestamp.formats": "MMM dd HH:mm:ss", "timestamp.year": "recent"}
	p, output, letters := pipelineWith(t, from, to, Options{Timestamp: "sent"})
	batch := batchOf("2020-05-01 00:00:00|2020-05-02", "2024-05-01 00:00:00|2020-05-02", "2024-05-01 00:00:00|")
	for i := range batch {
		batch[i].Time = time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)
	}
	process(t, p, batch, func(error) {})
	output.want(t, "0 k May 01 00:00:00", "2 k May 01 00:00:00")
	letters.want(t, "1 k "+string(batch[1].Value)+" @at")
}

func TestShapingJSONRowsForATable(t *testing.T) {
	p, output, _ := pipelineWith(t, rows, define(t, "feed string, a bigint, b int, at bigint"), Options{Key: "a", Shape: Shape{
		Rename: []Rename{{"b", "a"}, {"a", "b"}},
		Add:    []Addition{{Name: "feed", Text: "f"}, {Name: "at", Source: FromPartition}},
	}})
	process(t, p, batchOf(`{"a":1,"b":2}`), func(error) {})
	output.want(t, "0 2 f|2|1|0")
}

func TestMistakesInOptions(t *testing.T) {
	from := tableOf(t, define(t, "id int, name string, tags array<int>"))
	for want, opts := range map[string]Options{
		`shape.add.Name: there is a column named`: {Shape: Shape{Add: []Addition{{Name: "Name"}}}},
		`shape.rename.id: two columns`:            {Shape: Shape{Rename: []Rename{{"id", "NAME"}}}},
		`did you mean "name"`:                     {Shape: Shape{Drop: []string{"nane"}}},
		`call it "n" here`:                        {Shape: Shape{Rename: []Rename{{"id", "n"}}, Keep: []string{"id"}}},
		`listed twice`:                            {Shape: Shape{Keep: []string{"id", "ID"}}},
		`no column would be left`:                 {Shape: Shape{Drop: []string{"id", "name", "tags"}}},
		`shape.add.v: "x"`:                        {Shape: Shape{Add: []Addition{{Name: "v", Text: "x", Type: &serde.Type{Kind: serde.Int}}}}},
		`set from.field`:                          {Shape: Shape{Add: []Addition{{Name: "v", Source: FromField, Text: "x"}}}},
		`part of another field`:                   {Field: "log", Shape: Shape{Add: []Addition{{Name: "v", Source: FromField, Text: "log.x"}}}},
		`is not a path`:                           {Field: "log."},
		`to.key: column "tags"`:                   {Key: "tags"},
		`to.timestamp: column "id"`:               {Timestamp: "id"},
	} {
		if _, err := NewConversion(from, nil, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestOptionsAllocateNothing(t *testing.T) {
	p, _, _ := pipelineWith(t, define(t, "id string, at timestamp"), rows, Options{
		Field: "log", Match: []Test{{Prefix: "a"}}, Key: "id", Timestamp: "at",
		Shape: Shape{Drop: []string{"at"}, Add: []Addition{{Name: "o", Source: FromOffset}, {Name: "t", Source: FromTimestamp}}},
	})
	c, record := p.Conversion.newConverter(inMessages, inMessages), []byte(`{"stream":"out","log":"ann|2024-02-29 13:05:00.25"}`)
	c.message = &Message{Time: time.Unix(1, 0)}
	var out output
	allocations := testing.AllocsPerRun(100, func() {
		out.reset()
		if rows, err := c.convert(record, &out); rows != 1 {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations for a record", allocations)
	}
}
