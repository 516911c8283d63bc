package sink

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/pipeline"
)

// A Topic is a [pipeline.Sink] that writes a Kafka topic. Messages keep their
// key, headers and timestamp, and those of one input partition their order. Once
// a message has failed, so do all that are not yet sent, which would overtake it.
type Topic struct {
	client           *kgo.Client
	target           Target
	sourcePartitions int32
	log              *slog.Logger

	// sound ends at the first failure, which is its cause.
	sound context.Context
	fail  context.CancelCauseFunc

	writes    sync.Pool // of *write
	safeTimes safeTimes
}

// NewTopic returns a sink for messages that come from a topic of
// sourcePartitions partitions. The client must have [ClientOptions].
func NewTopic(client *kgo.Client, target Target, sourcePartitions int32, log *slog.Logger) *Topic {
	t := &Topic{client: client, target: target, sourcePartitions: sourcePartitions, log: log}
	t.sound, t.fail = context.WithCancelCause(context.Background())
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
func (t *Topic) Write(batch []pipeline.Message, done func(error)) {
	if len(batch) == 0 {
		done(nil)
		return
	}
	if err := context.Cause(t.sound); err != nil {
		done(err)
		return
	}

	w := t.writes.Get().(*write)
	w.batch, w.done, w.err = batch, done, nil
	w.pending.Store(int64(len(batch)))
	records, promise := w.fill(batch), w.promise // w may be reused as soon as the last record is produced
	for i := range records {
		t.client.Produce(t.sound, &records[i], promise)
	}
}

// A write is one batch on its way to the broker. The client does not copy
// records, so their room is reused only when the last has been answered.
type write struct {
	sink    *Topic
	batch   []pipeline.Message
	records []kgo.Record // one for each message
	headers []kgo.RecordHeader
	promise func(*kgo.Record, error) // settle, bound once

	pending atomic.Int64
	err     error // the client runs promises one after another
	done    func(error)
}

func (w *write) fill(batch []pipeline.Message) []kgo.Record {
	target := &w.sink.target
	w.records = slices.Grow(w.records[:0], len(batch))[:len(batch)]
	w.headers = w.headers[:0]
	for i := range batch {
		m, r := &batch[i], &w.records[i]
		first := len(w.headers)
		for _, h := range m.Headers {
			w.headers = append(w.headers, kgo.RecordHeader(h))
		}
		r.Topic, r.Key, r.Value, r.Headers, r.Timestamp = target.Topic, m.Key, m.Value, w.headers[first:], m.Time
		r.Partition = target.place(r, m, w.sink.sourcePartitions)
	}
	return w.records
}

func (w *write) originOf(r *kgo.Record) pipeline.Origin {
	i := 0
	for &w.records[i] != r {
		i++
	}
	return w.batch[i].Origin
}

// settle takes the answer for one record. It is the only place where a failure
// to produce shows.
func (w *write) settle(r *kgo.Record, err error) {
	if err != nil && w.err == nil {
		w.sink.fail(w.sink.explain(err, r.Partition, w.originOf(r)))
		w.err = context.Cause(w.sink.sound)
	}
	if w.pending.Add(-1) > 0 {
		return
	}
	done, err := w.done, w.err
	if err == nil {
		clear(w.records)
		clear(w.headers)
		w.batch, w.done = nil, nil
		w.sink.writes.Put(w)
	}
	done(err)
}
