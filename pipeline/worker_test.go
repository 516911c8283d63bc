package pipeline_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/internal/testkit/convtest"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// A heldSink keeps what it is given, and acknowledges at once unless it holds.
type heldSink struct {
	limit    int
	holds    bool
	messages []string
	waiting  []func(error)
}

func (s *heldSink) Admit(m *pipeline.Message) error {
	if s.limit > 0 && len(m.Value) > s.limit {
		return serde.Bad(serde.FaultLimit, "too large")
	}
	return nil
}

func (s *heldSink) Write(batch []pipeline.Message, done func(error)) {
	for _, m := range batch {
		text := fmt.Sprintf("%d %s %s", m.Origin.Offset, m.Key, m.Value)
		if m.Value == nil {
			text += "tombstone"
		}
		if m.Rejected != nil {
			text += " @" + m.Rejected.Column
		}
		s.messages = append(s.messages, text)
	}
	if s.holds {
		s.waiting = append(s.waiting, done)
	} else {
		done(nil)
	}
}

func (s *heldSink) want(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(s.messages, want) {
		t.Errorf("got %q, want %q", s.messages, want)
	}
}

func batchOf(values ...string) (batch []pipeline.Message) {
	for i, value := range values {
		m := pipeline.Message{Key: []byte("k"), Value: []byte(value), Origin: pipeline.Origin{Topic: "in", Offset: int64(i)}}
		if value == "tombstone" {
			m.Value = nil
		}
		batch = append(batch, m)
	}
	return batch
}

func newPipeline(t *testing.T, from, to table.Definition, onError pipeline.OnError) (p *pipeline.Pipeline, output, letters *heldSink) {
	t.Helper()
	output, letters = &heldSink{}, &heldSink{}
	return &pipeline.Pipeline{Name: "p", Meter: new(pipeline.Meter), Conversion: convtest.Conversion(t, from, to), OnError: onError, Output: output, DeadLetters: letters}, output, letters
}

func process(t *testing.T, p *pipeline.Pipeline, batch []pipeline.Message, done func(error)) {
	t.Helper()
	n, tally, err := pipeline.NewWorker([]*pipeline.Pipeline{p}).Process(batch, done)
	if n != len(batch) || err != nil {
		t.Fatalf("took %d of %d messages: %v", n, len(batch), err)
	}
	tally.Count()
}

func TestMessages(t *testing.T) {
	p, output, letters := newPipeline(t, convtest.Define(t, "n int, s string"), convtest.Rows, pipeline.DeadLetter)
	output.limit = 30
	process(t, p, batchOf("1|a\r\n", "tombstone", "", "x|b\n", "2|c\nd\n\n", "3|"+strings.Repeat("e", 20)), func(error) {})
	output.want(t, `0 k {"n":1,"s":"a"}`, "1 k tombstone", `4 k {"n":2,"s":"c\nd\n"}`)
	letters.want(t, "3 k x|b\n @n", "5 k 3|"+strings.Repeat("e", 20)+" @")
	if got := fmt.Sprint(p.Meter.Stats()); got != fmt.Sprint(pipeline.Stats{
		Messages: 6, Rows: 2, Tombstones: 1, Empty: 1, Bad: 2, BytesIn: 38, BytesOut: 35,
		Causes: map[pipeline.Cause]int64{{Column: "n", Fault: serde.FaultValue}: 1, {Fault: serde.FaultLimit}: 1},
	}) {
		t.Errorf("got stats %s", got)
	}
}

func TestARefusedRowChangesNothing(t *testing.T) {
	p, output, letters := newPipeline(t, convtest.InHiveMode(convtest.Define(t, "n int, s string")), convtest.Rows, pipeline.DeadLetter)
	output.limit = 30
	process(t, p, batchOf("x|a", "y|"+strings.Repeat("e", 20)), func(error) {})
	letters.want(t, "1 k y|"+strings.Repeat("e", 20)+" @")
	if got := fmt.Sprint(p.Meter.Stats().Changes); got != "map[{n values nulled}:1]" {
		t.Errorf("got the changes %s", got)
	}
}

func TestWritingMessages(t *testing.T) {
	p, output, letters := newPipeline(t, convtest.Rows, convtest.Define(t, "s string"), pipeline.DeadLetter)
	process(t, p, batchOf(`{"s":""}`, `{"s":"a\nb"}`, `{"s":"a\n"}`, `{"s":"s"}`), func(error) {})
	output.want(t, "0 k ", "1 k a\nb", "3 k s")
	letters.want(t, `2 k {"s":"a\n"} @s`)
}

func TestSkip(t *testing.T) {
	p, output, letters := newPipeline(t, convtest.Define(t, "n int"), convtest.Rows, pipeline.Skip)
	process(t, p, batchOf("x", "1"), func(error) {})
	output.want(t, `1 k {"n":1}`)
	letters.want(t)
}

func TestDoneWaitsForDeadLetters(t *testing.T) {
	p, _, letters := newPipeline(t, convtest.Define(t, "n int"), convtest.Rows, pipeline.DeadLetter)
	letters.holds = true
	var results []error
	process(t, p, batchOf("1", "x"), func(err error) { results = append(results, err) })
	refused := errors.New("refused")
	if letters.waiting[0](refused); len(results) != 1 || !errors.Is(results[0], refused) {
		t.Errorf("got %v, want the dead letter's failure", results)
	}
}

func TestNoDeadLetterOvertakesThoseOfAFailedBatch(t *testing.T) {
	p, output, letters := newPipeline(t, convtest.Define(t, "n int"), convtest.Rows, pipeline.DeadLetter)
	output.holds = true
	results, refused := make(chan error, 2), errors.New("refused")
	for _, batch := range [][]pipeline.Message{batchOf("1", "x"), batchOf("y")} {
		if _, _, err := pipeline.NewWorker([]*pipeline.Pipeline{p}).Process(batch, func(err error) { results <- err }); err != nil {
			t.Fatal(err)
		}
	}
	output.waiting[0](refused)
	if first, second := <-results, <-results; !errors.Is(first, refused) || !errors.Is(second, refused) {
		t.Errorf("got %v and %v, want the output's failure", first, second)
	}
	letters.want(t)
}

// A panickySink stands for any step of a conversion.
type panickySink struct{ heldSink }

func (s *panickySink) Admit(m *pipeline.Message) error {
	if string(m.Value) == `{"n":4111}` {
		panic(string(m.Value))
	}
	return nil
}

func TestAPanicStopsTheStreamAtItsMessage(t *testing.T) {
	p, _, _ := newPipeline(t, convtest.Define(t, "n int"), convtest.Rows, pipeline.DeadLetter)
	output := new(panickySink)
	p.Output = output
	n, _, err := pipeline.NewWorker([]*pipeline.Pipeline{p}).Process(batchOf("1", "4111", "2"), func(error) {})
	if text := fmt.Sprint(err); n != 1 || !strings.Contains(text, "offset 1: ") || !strings.Contains(text, "panickySink") || strings.Contains(text, ":4111}") {
		t.Errorf("took %d messages, with error %v", n, err)
	}
	output.want(t, `0 k {"n":1}`)
}

func TestAllPipelinesStopAtOnePlace(t *testing.T) {
	lenient, lenientOutput, letters := newPipeline(t, convtest.Define(t, "n tinyint"), convtest.Rows, pipeline.DeadLetter)
	stopping, stoppingOutput, _ := newPipeline(t, convtest.Define(t, "n int"), convtest.Rows, pipeline.Stop)
	n, _, err := pipeline.NewWorker([]*pipeline.Pipeline{lenient, stopping}).Process(batchOf("1", "300", "x", "2"), func(error) {})
	if n != 2 || err == nil || !strings.Contains(err.Error(), "offset 2: column n") {
		t.Errorf("took %d messages, with error %v", n, err)
	}
	lenientOutput.want(t, `0 k {"n":1}`)
	letters.want(t, "1 k 300 @n")
	stoppingOutput.want(t, `0 k {"n":1}`, `1 k {"n":300}`)
}

func init() { convtest.RegisterTagged() }

func TestTheFirstRecordsMarkChoosesTheByteOrder(t *testing.T) {
	from := convtest.With(convtest.Define(t, "s string"), "serialization.encoding", "UTF-16")
	from.Framing = "tagged"
	p, output, _ := newPipeline(t, from, convtest.Rows, pipeline.DeadLetter)
	process(t, p, batchOf(">\xff\xfea\x00", ">\x00b"), func(error) {})
	output.want(t, `0 k {"s":"a"}`, `1 k {"s":"b"}`)
}
