package redrive

import (
	"cmp"
	"slices"

	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/sink"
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

	repeated   // an earlier letter is the same
	superseded // a later message has taken each of its keys in a compacted target
	outlived   // the source has lost the messages that would show whether it is superseded
	forbidden  // this user may not read them
)

// isKeptWhole reports whether a letter must be written again as it is, for the mark to pass it.
func (f fate) isKeptWhole() bool {
	return f == truncated || f == sourceless || f == unmatched || f == outlived || f == forbidden
}

// A verdict is the result of trying one message. Its slices last until the next.
type verdict struct {
	fate              fate
	letter            letter
	outputs, rejected []pipeline.Message
	tally             pipeline.Tally
	withheld          int // rows of a mended letter that are superseded
}

// A trial converts letters and writes nothing. Both passes go by its verdicts, so
// a dry run says what a real one does. It is for one goroutine at a time.
type trial struct {
	*redrive
	worker            *pipeline.Worker
	admitters         map[string]pipeline.Sink // by source topic
	outputs, rejected tray
}

func (r *redrive) newTrial(meter *pipeline.Meter) *trial {
	t := &trial{redrive: r, admitters: map[string]pipeline.Sink{}}
	for source, route := range r.routes {
		t.admitters[source] = sink.NewTopic(nil, route.Output, route.source.Partitions, r.Log)
	}
	// Whatever on_error says today, a dead letter is not dropped and stops nothing.
	t.worker = pipeline.NewWorker([]*pipeline.Pipeline{{
		Name: r.writer().Name, Conversion: r.conversion, OnError: pipeline.DeadLetter,
		Output: &t.outputs, DeadLetters: &t.rejected, Meter: meter, Disclosure: r.Disclosure,
	}})
	return t
}

// try converts a message, and leaves out what must not reach a compacted target.
func (t *trial) try(m *pipeline.Message) (verdict, error) {
	v, err := t.convert(m)
	if why := t.refusals.of(refusal{letter: m.Origin}); why != nil {
		whole := v.letter.original()
		whole.Rejected = why
		return verdict{fate: failing, letter: v.letter, rejected: []pipeline.Message{whole}}, err
	}
	if err != nil || len(v.outputs) == 0 || !t.routes[v.letter.source.Topic].Output.Compacted {
		return v, err
	}
	switch ruling := t.rulings.fateOf(m.Origin); ruling {
	case mended:
		for _, i := range slices.Backward(t.rulings.withheld[m.Origin]) {
			v.outputs, v.withheld = slices.Delete(v.outputs, i, i+1), v.withheld+1
		}
		return v, nil
	case superseded:
		return verdict{fate: superseded, letter: v.letter, rejected: v.rejected}, nil
	default: // one that has no ruling has only just begun to convert
		return verdict{fate: cmp.Or(ruling, outlived), letter: v.letter}, nil
	}
}

func (t *trial) convert(m *pipeline.Message) (v verdict, err error) {
	var isLetter bool
	v.letter, isLetter = open(m)
	switch {
	case !isLetter:
		v.fate = notALetter
	case v.letter.header(atPipeline) != t.name:
		v.fate = ofAnother
	case t.rulings.fateOf(m.Origin) == repeated:
		v.fate = repeated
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
		case t.Through != nil && !isClaimed:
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
		m.Refusable = false
		t.messages = append(t.messages, m.Clone()) // the worker reuses its buffers after done
	}
	done(nil)
}
