package redrive

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/sink"
)

// A replayer is all that the config's pipelines read for one compacted target. A row there
// does not say where it came from, so which row of a key is the last is found by converting again.
type replayer struct {
	*redrive
	target sink.Target
	// spans are the sources' partitions as they were when they were first needed.
	spans          []kafka.Span
	spanIndexes    map[partitionID]int32 // of each in spans
	pendingOffsets map[partitionID][]int64

	workers           map[string]*pipeline.Worker // by source topic
	keepsKeys         map[string]bool
	outputs, rejected captureSink

	writtenKeys []uint64 // the start of the digest of each key that the redrive writes
}

func (r *redrive) newReplayer(target sink.Target, pendingOffsets map[partitionID][]int64) *replayer {
	h := &replayer{
		redrive: r, target: target, pendingOffsets: pendingOffsets,
		spanIndexes: map[partitionID]int32{}, workers: map[string]*pipeline.Worker{}, keepsKeys: map[string]bool{},
	}
	// A row that is too old for the target by now was written in its day.
	target.AllowsExpired, target.MaxBehind = true, 0
	h.outputs.Sink = sink.NewTopic(nil, target, 0, r.Log)
	bySource := map[string][]*pipeline.Pipeline{}
	for _, p := range r.writers[target.Topic] {
		bySource[p.From] = append(bySource[p.From], &pipeline.Pipeline{
			Name: p.Name, Conversion: p.Conversion, OnError: pipeline.DeadLetter, Output: &h.outputs, DeadLetters: &h.rejected, Meter: new(pipeline.Meter), Disclosure: r.Disclosure,
		})
	}
	for source, pipelines := range bySource {
		h.workers[source] = pipeline.NewWorker(pipelines)
		h.keepsKeys[source] = !slices.ContainsFunc(r.writers[target.Topic], func(p config.Pipeline) bool { return p.From == source && p.Conversion.Rekeys() })
	}
	return h
}

// refreshSpans brings the spans up to date. Each partition keeps its number.
func (h *replayer) refreshSpans(ctx context.Context) error {
	var found []kafka.Span
	for _, source := range slices.Sorted(maps.Keys(h.workers)) {
		spans, _, err := h.spansOf(ctx, source)
		if err != nil {
			return err
		}
		found = append(found, spans...)
	}
	for _, span := range found {
		id := partitionID{span.Topic, span.Partition}
		if number, isKnown := h.spanIndexes[id]; isKnown {
			h.spans[number] = span
		} else {
			h.spanIndexes[id], h.spans = int32(len(h.spans)), append(h.spans, span)
		}
	}
	return nil
}

func (h *replayer) partitionsOf(source string) (partitions []int32) {
	for _, span := range h.spans {
		if span.Topic == source {
			partitions = append(partitions, span.Partition)
		}
	}
	return partitions
}

// replay returns the rows that a message gives the target. They last until the next call.
func (h *replayer) replay(m pipeline.Message) ([]pipeline.Message, error) {
	h.outputs.messages, h.rejected.messages = h.outputs.messages[:0], h.rejected.messages[:0]
	_, _, err := h.workers[m.Origin.Topic].Process([]pipeline.Message{m}, func(error) {})
	return h.outputs.messages, err
}

// wasLikelyWritten reports whether the message last replayed fails today, though it left no
// letter. Most likely an earlier table converted it, and its row has its key.
func (h *replayer) wasLikelyWritten(m *pipeline.Message) bool {
	fails := slices.ContainsFunc(h.rejected.messages, func(bad pipeline.Message) bool { return bad.Rejected.Fault != serde.FaultUnclaimed })
	return fails && m.Key != nil && h.keepsKeys[m.Origin.Topic] && !h.hasPendingLetter(m.Origin)
}

func (h *replayer) hasPendingLetter(at pipeline.Origin) bool {
	_, found := slices.BinarySearch(h.pendingOffsets[partitionID{at.Topic, at.Partition}], at.Offset)
	return found
}

// A rowPosition is where a row came from.
type rowPosition struct {
	offset           int64
	span             int32 // its partition's number in the history
	hasPendingLetter bool  // its message has a pending letter
	millis           int64 // the message's timestamp
}

func (h *replayer) positionOf(m *pipeline.Message) rowPosition {
	at := m.Origin
	return rowPosition{at.Offset, h.spanIndexes[partitionID{at.Topic, at.Partition}], h.hasPendingLetter(at), m.Time.UnixMilli()}
}

// replaces reports whether a row is later than one that was met before it. Between partitions
// only the timestamps can tell, and at a tie the row that is already in the target stays.
func (p rowPosition) replaces(other rowPosition) bool {
	if p.span == other.span {
		return p.offset >= other.offset
	}
	return p.millis > other.millis || p.millis == other.millis && !p.hasPendingLetter
}

// lastRows holds the place of each key's last row.
type lastRows map[digest]rowPosition

// noRow is the place of a key that is looked for, until it has a row.
var noRow = rowPosition{span: -1, millis: math.MinInt64}

// update takes note of a row, if its key is looked for.
func (l lastRows) update(key digest, at rowPosition) {
	if last, isWanted := l[key]; isWanted && at.replaces(last) {
		l[key] = at
	}
}
