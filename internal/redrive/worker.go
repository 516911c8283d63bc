package redrive

import (
	"fmt"
	"sync"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/support/ack"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/sink"
)

// sinks holds the sinks that write through one consumer's client.
type sinks struct {
	outputs   map[string]pipeline.Sink // by source topic
	letters   map[string]pipeline.Sink // by dead-letter topic
	bookmarks pipeline.Sink            // nil if there is no topic for them
}

func (r *redrive) newSinks(producer *sink.Producer, bookmarks *kafka.Topic) *sinks {
	s := &sinks{outputs: map[string]pipeline.Sink{}, letters: map[string]pipeline.Sink{}}
	for source, route := range r.routes {
		s.outputs[source] = sink.NewTopic(producer, route.Output, route.source.Partitions, r.Log)
	}
	for name, topic := range r.letters {
		s.letters[name] = sink.NewTopic(producer, sink.TargetOf(topic), topic.Partitions, r.Log) // so a letter stays in its partition
	}
	if bookmarks != nil {
		s.bookmarks = sink.NewTopic(producer, sink.TargetOf(bookmarks), 1, r.Log)
	}
	return s
}

// A worker writes the rows of the letters that the group's offset is to pass, and requeues those that still fail.
type worker struct {
	*classifier
	*sinks
}

// chunkBytes bounds the rows in memory, as a batch of small letters can give large rows.
const chunkBytes = 1 << 20

// ProcessInTurn implements [consumer.Worker]. It waits for the acknowledgement of each chunk but the last.
func (w *worker) ProcessInTurn(batch []pipeline.Message, turn func() bool, done func(error)) (n int, tally pipeline.Tally, err error) {
	if !turn() {
		done(nil)
		return 0, nil, nil
	}
	for {
		answer := make(chan error, 1)
		taken, more, err := w.processChunk(batch[n:], func(failure error) { answer <- failure })
		n, tally = n+taken, append(tally, more...)
		if n == len(batch) || err != nil {
			go func() { done(<-answer) }()
			return n, tally, err
		}
		if failure := <-answer; failure != nil {
			done(failure)
			return n, tally, nil
		}
	}
}

// processChunk is Process for as many of the letters as give chunkBytes of rows.
func (w *worker) processChunk(batch []pipeline.Message, done func(error)) (n int, tally pipeline.Tally, err error) {
	writes := map[pipeline.Sink][]pipeline.Message{}
	letterOf := map[pipeline.Sink][]pipeline.Origin{} // for each message of writes
	add := func(to pipeline.Sink, m pipeline.Message, letter pipeline.Origin) {
		writes[to], letterOf[to] = append(writes[to], m), append(letterOf[to], letter)
	}
	for size := 0; n < len(batch) && size < chunkBytes; n++ {
		m := &batch[n]
		var result classification
		if result, err = w.classify(m); err != nil {
			break
		}
		letters := w.letters[m.Origin.Topic]
		if result.outcome.isRequeuedWhole() {
			add(letters, w.requeue(result.letter, nil), m.Origin)
		}
		for _, row := range result.outputs {
			row.Refusable, size = true, size+len(row.Value)
			add(w.sinks.outputs[result.letter.source.Topic], row, m.Origin)
		}
		for i := range result.rejected {
			add(letters, w.requeue(result.letter, &result.rejected[i]), m.Origin)
		}
		tally = tally.Add(result.tally)
	}
	if n > 0 && w.bookmarks != nil {
		writes[w.bookmarks] = []pipeline.Message{w.bookmarkAfter(batch[n-1].Origin)}
	}
	writeAll(writes, func(failure error) {
		for to, origins := range letterOf {
			for i, at := range origins {
				if bad := writes[to][i].Rejected; bad != nil {
					w.rejections.add(rejection{at, to == w.letters[at.Topic]}, bad)
					failure = fmt.Errorf("a broker refused what came of a letter: %w", pipeline.ErrMustAbort)
				}
			}
		}
		done(failure)
	})
	return n, tally, err
}

// requeue returns a letter to write again, for one of its records that still fails or else for all of it.
func (w *worker) requeue(l deadLetter, rejected *pipeline.Message) pipeline.Message {
	letters := w.letters[l.Origin.Topic]
	// The letter must survive this write, even if its topic would by now refuse or expire its timestamp.
	if probe := (pipeline.Message{Time: l.Time}); letters.Admit(&probe) != nil || probe.Expired {
		l = l.withCurrentTime()
	}
	again := *l.Message
	if rejected == nil {
		return again
	}
	again.Value = rejected.Value
	explained := again
	explained.Headers, explained.Refusable = l.headersFor(rejected), true
	if letters.Admit(&explained) != nil || w.rejections.get(rejection{l.Origin, true}) != nil {
		return again // the old reason is better than a truncated value
	}
	return explained
}

// writeAll calls done when every sink has answered, with the first failure.
func writeAll(writes map[pipeline.Sink][]pipeline.Message, done func(error)) {
	acks := ack.NewGroup(done)
	for to, messages := range writes {
		acks.Add()
		to.Write(messages, acks.Done)
	}
	acks.Done(nil)
}

// A rejection identifies a write that a broker rejected, by the letter that it came from.
type rejection struct {
	letter pipeline.Origin
	// isOfLetter is set if the write was the requeued letter with its new reason, and not one of its rows.
	isOfLetter bool
}

// rejections holds the brokers' reasons, which a dry run cannot foresee. Each rejection aborts its transaction,
// which is then repeated without that write. The zero value is ready, and is safe for concurrent use.
type rejections struct {
	mu      sync.RWMutex
	reasons map[rejection]*serde.BadRecord
}

func (r *rejections) add(what rejection, why *serde.BadRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reasons == nil {
		r.reasons = map[rejection]*serde.BadRecord{}
	}
	r.reasons[what] = why
}

func (r *rejections) get(what rejection) *serde.BadRecord {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.reasons[what]
}

func (r *rejections) count() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.reasons)
}
