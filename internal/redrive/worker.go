package redrive

import (
	"cmp"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/pipeline"
	"github.com/streamserde/streamserde/internal/sink"
)

// sinks are those of one consumer.
type sinks struct {
	outputs   map[string]pipeline.Sink // by source topic
	letters   map[string]pipeline.Sink // by dead-letter topic
	bookmarks *bookmarks               // nil where none can be kept
	bookmark  pipeline.Sink
}

func (j *job) newSinks(client *kgo.Client, marks *bookmarks) *sinks {
	s := &sinks{outputs: map[string]pipeline.Sink{}, letters: map[string]pipeline.Sink{}, bookmarks: marks}
	for source, route := range j.routes {
		s.outputs[source] = sink.NewTopic(client, route.Output, route.SourcePartitions, j.Log)
	}
	for name, topic := range j.letters {
		s.letters[name] = sink.NewTopic(client, sink.TargetOf(topic), topic.Partitions, j.Log) // so a letter stays in its partition
	}
	if marks != nil {
		s.bookmark = sink.NewTopic(client, sink.TargetOf(marks.topic), 1, j.Log)
	}
	return s
}

// A worker writes what comes of the letters that the group's offset is to pass.
type worker struct {
	*trial
	*sinks
}

// Process implements [consumer.Worker].
func (w *worker) Process(batch []pipeline.Message, done func(error)) (n int, tally pipeline.Tally, err error) {
	writes := map[pipeline.Sink][]pipeline.Message{}
	for ; n < len(batch); n++ {
		m := &batch[n]
		var v verdict
		if v, err = w.try(m); err != nil {
			break
		}
		letters := w.sinks.letters[m.Origin.Topic]
		if v.fate.isKeptWhole() {
			writes[letters] = append(writes[letters], *m)
		}
		if len(v.outputs) > 0 {
			output := w.sinks.outputs[v.letter.source.Topic]
			writes[output] = append(writes[output], v.outputs...)
		}
		for _, rejected := range v.rejected {
			again := *m
			again.Value, again.Headers = rejected.Value, v.letter.headersFor(&rejected)
			if letters.Admit(&again) != nil {
				again.Headers = m.Headers // better the old reason than a cut value
			}
			writes[letters] = append(writes[letters], again)
		}
		tally = append(tally, v.tally...)
	}
	if n > 0 && w.bookmarks != nil {
		writes[w.bookmark] = []pipeline.Message{w.bookmarks.past(batch[n-1].Origin)}
	}
	writeAll(writes, done)
	return n, tally, err
}

// writeAll calls done when every sink has answered, with the first failure.
func writeAll(writes map[pipeline.Sink][]pipeline.Message, done func(error)) {
	var mu sync.Mutex
	var failure error
	pending := len(writes) + 1
	settle := func(err error) {
		mu.Lock()
		defer mu.Unlock()
		failure = cmp.Or(failure, err)
		if pending--; pending == 0 {
			done(failure)
		}
	}
	for to, messages := range writes {
		to.Write(messages, settle)
	}
	settle(nil)
}
