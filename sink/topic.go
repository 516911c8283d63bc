package sink

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// A Topic is a [pipeline.Sink] that writes a Kafka topic. Messages keep their
// key, headers and timestamp, and those of one input partition their order. Once
// a write has failed, so do all that are not yet sent, which would overtake it.
type Topic struct {
	writer           *topicWriter
	target           Target
	sourcePartitions int32
	log              *slog.Logger

	writes     sync.Pool // of *pendingWrite
	timeWindow timeWindow
}

// NewTopic returns a sink for messages that come from a topic of sourcePartitions
// partitions. The target must be one of the producer's, which may be nil if nothing is written.
func NewTopic(producer *Producer, target Target, sourcePartitions int32, log *slog.Logger) *Topic {
	t := &Topic{target: target, sourcePartitions: sourcePartitions, log: log}
	if producer != nil {
		t.writer = producer.writers[target.Topic]
	}
	t.writes.New = func() any {
		w := &pendingWrite{sink: t}
		w.promise = w.onAnswer
		return w
	}
	return t
}

// FromFiles is the sourcePartitions of messages that come from files. Their origin's
// topic is the file's name, its partition the file's number, and its offset the line.
const FromFiles = 0

// Write implements [pipeline.Sink].
func (t *Topic) Write(batch []pipeline.Message, done func(error)) { t.write(batch, nil, done) }

// write is Write for a caller that may change a refused message. If amend returns
// true, the message is sent again in its place.
func (t *Topic) write(batch []pipeline.Message, amend func(i int, refusal error) bool, done func(error)) {
	if len(batch) == 0 {
		done(nil)
		return
	}
	w := t.writes.Get().(*pendingWrite)
	w.batch, w.amend, w.done = batch, amend, done
	w.records = slices.Grow(w.records[:0], len(batch))[:len(batch)]
	for i := range batch {
		w.fill(i)
		w.records[i].Partition = t.target.partitionFor(&w.records[i], &batch[i], t.sourcePartitions)
	}
	t.writer.produce(w)
}

// A pendingWrite is one batch on its way to the broker. The client does not copy
// records, so their memory is reused only when the last has been answered.
type pendingWrite struct {
	sink     *Topic
	batch    []pipeline.Message
	records  []kgo.Record // one for each message
	headers  []kgo.RecordHeader
	oversize map[*kgo.Record]*compressedRecord // nil where it cannot be made to fit
	promise  func(*kgo.Record, error)          // onAnswer, bound once

	pending atomic.Int64 // records that await their first answer
	retries int64        // the producer's count when the write began
	// interrupted says that a record has failed, and refused that one is left out.
	interrupted, refused bool

	amend func(i int, refusal error) bool
	done  func(error)
}

func (w *pendingWrite) fill(i int) {
	m, r, target := &w.batch[i], &w.records[i], &w.sink.target
	first := len(w.headers)
	for _, h := range m.Headers {
		w.headers = append(w.headers, kgo.RecordHeader(h))
	}
	r.Topic, r.Key, r.Value, r.Headers, r.Timestamp = target.Topic, m.Key, m.Value, w.headers[first:], m.Time
	if target.isOversize(m) {
		if w.oversize == nil {
			w.oversize = map[*kgo.Record]*compressedRecord{}
		}
		w.oversize[r] = target.compress(m)
	}
}

func (w *pendingWrite) indexOf(r *kgo.Record) int {
	i := 0
	for &w.records[i] != r {
		i++
	}
	return i
}

// finish reports the write's outcome, unless it is reported already.
func (w *pendingWrite) finish(err error) {
	done := w.done
	if done == nil {
		return
	}
	w.done = nil
	switch {
	case err != nil:
	case w.refused:
		err = pipeline.ErrRefused
	case !w.interrupted:
		clear(w.records)
		clear(w.headers)
		w.batch, w.headers, w.oversize, w.amend = nil, w.headers[:0], nil, nil
		w.sink.writes.Put(w)
	}
	done(err)
}
