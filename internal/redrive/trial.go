package redrive

import (
	"github.com/streamserde/streamserde/internal/pipeline"
	"github.com/streamserde/streamserde/internal/sink"
	"github.com/streamserde/streamserde/serde"
)

// A fate is what becomes of a message of a dead-letter topic.
type fate uint8

const (
	notALetter fate = iota
	ofAnother       // pipeline
	truncated
	sourceless // it came from a topic that the pipeline does not read
	unmatched  // the pipeline that it is diverted through does not take it
	failing    // nothing comes of it yet
	mended     // perhaps only some of its lines
)

// A verdict is the result of trying one message. Its slices last until the next.
type verdict struct {
	fate              fate
	letter            letter
	outputs, rejected []pipeline.Message
	tally             pipeline.Tally
}

// A trial converts letters and writes nothing. Both passes go by its verdicts, so
// a dry run says what a real one does. It is for one goroutine at a time.
type trial struct {
	pipeline          string
	diverted          bool
	worker            *pipeline.Worker
	admitters         map[string]pipeline.Sink // by source topic
	outputs, rejected tray
}

func (j *job) newTrial(meter *pipeline.Meter) *trial {
	t := &trial{pipeline: j.Pipeline, diverted: j.Diverted, admitters: map[string]pipeline.Sink{}}
	for source, route := range j.Routes {
		t.admitters[source] = sink.NewTopic(nil, route.Output, route.SourcePartitions, j.Log)
	}
	// Whatever on_error says today, a dead letter is not dropped and stops nothing.
	t.worker = pipeline.NewWorker([]*pipeline.Pipeline{{
		Name: j.Pipeline, Conversion: j.Conversion, OnError: pipeline.DeadLetter,
		Output: &t.outputs, DeadLetters: &t.rejected, Meter: meter, Disclosure: j.Disclosure,
	}})
	return t
}

func (t *trial) try(m *pipeline.Message) (v verdict, err error) {
	var isLetter bool
	v.letter, isLetter = open(m)
	switch {
	case !isLetter:
		v.fate = notALetter
	case v.letter.header(atPipeline) != t.pipeline:
		v.fate = ofAnother
	case v.letter.truncated:
		v.fate = truncated
	case t.admitters[v.letter.source.Topic] == nil:
		v.fate = sourceless
	default:
		t.outputs = tray{Sink: t.admitters[v.letter.source.Topic], messages: t.outputs.messages[:0]}
		t.rejected.messages = t.rejected.messages[:0]
		_, v.tally, err = t.worker.Process([]pipeline.Message{v.letter.original()}, func(error) {})
		v.fate, v.outputs, v.rejected = mended, t.outputs.messages, t.rejected.messages
		isClaimed := len(v.outputs) > 0 || len(v.rejected) > 0 && v.rejected[0].Rejected.Fault != serde.FaultUnclaimed
		switch {
		case t.diverted && !isClaimed:
			v = verdict{fate: unmatched, letter: v.letter}
		case len(v.outputs) == 0 && len(v.rejected) > 0:
			v.fate = failing
		}
	}
	return v, err
}

// A tray is a sink that admits what another does, and keeps what it is given.
type tray struct {
	pipeline.Sink
	messages []pipeline.Message
}

func (t *tray) Write(batch []pipeline.Message, done func(error)) {
	for _, m := range batch {
		t.messages = append(t.messages, m.Clone()) // the worker reuses its buffers after done
	}
	done(nil)
}
