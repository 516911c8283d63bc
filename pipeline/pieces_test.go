package pipeline_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/internal/testkit/convtest"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/serdetest"
)

// A slowSink answers from another goroutine, and notes what each write held.
type slowSink struct {
	heldSink
	offsets []int64
	largest int
}

func (s *slowSink) Write(batch []pipeline.Message, done func(error)) {
	size := 0
	for _, m := range batch {
		s.offsets, size = append(s.offsets, m.Origin.Offset), size+len(m.Value)
	}
	s.largest = max(s.largest, size)
	go done(nil)
}

func TestRowsThatExpandAreWrittenInPieces(t *testing.T) {
	const width, good = 100_000, 300
	wide := table.Definition{Table: serde.Table{SerDe: "fixed", Columns: serdetest.Columns(t, "n int"), Properties: map[string]string{"field.widths": strconv.Itoa(width)}}}
	narrow, _, _ := newPipeline(t, convtest.Define(t, "n int"), convtest.Rows, pipeline.Stop)
	expanding, _, _ := newPipeline(t, convtest.Define(t, "n int"), wide, pipeline.Stop)
	pipelines := []*pipeline.Pipeline{narrow, expanding}
	narrow.Output, expanding.Output = new(slowSink), new(slowSink)

	done := make(chan error, 1)
	batch := batchOf(append(slices.Repeat([]string{"1"}, good), "x", "1")...)
	n, tally, err := pipeline.NewWorker(pipelines).Process(batch, func(err error) { done <- err })
	if failure := <-done; n != good || failure != nil || err == nil || !strings.Contains(err.Error(), "offset 300") {
		t.Fatalf("took %d messages, with %v and %v", n, err, failure)
	}
	tally.Count()
	for _, p := range pipelines {
		sink, stats := p.Output.(*slowSink), p.Meter.Stats()
		if sink.largest > pipeline.PieceBytes+width {
			t.Errorf("one write held %d bytes", sink.largest)
		}
		if !slices.IsSorted(sink.offsets) || len(sink.offsets) != good || len(slices.Compact(sink.offsets)) != good || stats.Messages != good || stats.Rows != good {
			t.Errorf("wrote %v, and counted %+v", sink.offsets, stats)
		}
	}
}
