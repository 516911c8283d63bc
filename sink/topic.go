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
	producer         *producer
	target           Target
	sourcePartitions int32
	log              *slog.Logger

	writes    sync.Pool // of *write
	safeTimes safeTimes
}

// NewTopic returns a sink for messages that come from a topic of sourcePartitions
// partitions. The client must have [ClientOptions], or be nil if nothing is written.
func NewTopic(client *kgo.Client, target Target, sourcePartitions int32, log *slog.Logger) *Topic {
	t := &Topic{target: target, sourcePartitions: sourcePartitions, log: log}
	if client != nil {
		t.producer = producerOf(client, target.Topic)
	}
	t.writes.New = func() any {
		w := &write{sink: t}
		w.promise = w.settle
		return w
	}
	return t
}

// NewTopicForFiles returns a sink for messages that come from files. Their origin's
// topic is the file's name, its partition the file's number, and its offset the line.
func NewTopicForFiles(client *kgo.Client, target Target, log *slog.Logger) *Topic {
	return NewTopic(client, target, fromFiles, log)
}

// fromFiles is the partition count of a source that is no topic.
const fromFiles = 0

// Write implements [pipeline.Sink].
func (t *Topic) Write(batch []pipeline.Message, done func(error)) { t.write(batch, nil, done) }

// write is Write for a caller that may change a refused message. If amend returns
// true, the message is sent again in its place.
func (t *Topic) write(batch []pipeline.Message, amend func(i int, refusal error) bool, done func(error)) {
	if len(batch) == 0 {
		done(nil)
		return
	}
	w := t.writes.Get().(*write)
	w.batch, w.amend, w.done = batch, amend, done
	w.records = slices.Grow(w.records[:0], len(batch))[:len(batch)]
	for i := range batch {
		w.fill(i)
		w.records[i].Partition = t.target.place(&w.records[i], &batch[i], t.sourcePartitions)
	}
	t.producer.produce(w)
}

// A write is one batch on its way to the broker. The client does not copy
// records, so their room is reused only when the last has been answered.
type write struct {
	sink     *Topic
	batch    []pipeline.Message
	records  []kgo.Record // one for each message
	headers  []kgo.RecordHeader
	oversize map[*kgo.Record]*compressed // nil where it cannot be made to fit
	promise  func(*kgo.Record, error)    // settle, bound once

	pending atomic.Int64 // records that await their first answer
	retries int64        // the client's count when the write began
	// interrupted says that a record has failed, and refused that one is left out.
	interrupted, refused bool

	amend func(i int, refusal error) bool
	done  func(error)
}

func (w *write) fill(i int) {
	m, r, target := &w.batch[i], &w.records[i], &w.sink.target
	first := len(w.headers)
	for _, h := range m.Headers {
		w.headers = append(w.headers, kgo.RecordHeader(h))
	}
	r.Topic, r.Key, r.Value, r.Headers, r.Timestamp = target.Topic, m.Key, m.Value, w.headers[first:], m.Time
	if target.isOversize(m) {
		if w.oversize == nil {
			w.oversize = map[*kgo.Record]*compressed{}
		}
		w.oversize[r] = target.compress(m)
	}
}

func (w *write) indexOf(r *kgo.Record) int {
	i := 0
	for &w.records[i] != r {
		i++
	}
	return i
}

// finish reports the write's outcome, unless it is reported already.
func (w *write) finish(err error) {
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
