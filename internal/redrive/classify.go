package redrive

import (
	"cmp"
	"slices"

	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/sink"
)

// An outcome is what becomes of a message of a dead-letter topic.
type outcome uint8

const (
	notALetter      outcome = iota
	ofOtherPipeline         // pipeline
	truncated
	unknownSource // it came from a topic that the pipeline does not read
	unmatched     // the pipeline that it is diverted through does not take it
	failing       // nothing comes of it yet
	converted     // perhaps only some of its lines

	duplicate     // an earlier letter is the same
	superseded    // a later message has taken each of its keys in a compacted target
	sourceExpired // the source has lost the messages that would show whether it is superseded
	sourceDenied  // this user may not read them
)

// isRequeuedWhole reports whether a letter must be written again as it is, for the mark to pass it.
func (f outcome) isRequeuedWhole() bool {
	return f == truncated || f == unknownSource || f == unmatched || f == sourceExpired || f == sourceDenied
}

// A classification is the result of trying one message. Its slices last until the next.
type classification struct {
	outcome           outcome
	letter            deadLetter
	outputs, rejected []pipeline.Message
	tally             pipeline.Tally
	withheld          int // rows of a mended letter that are superseded
}

// A classifier converts letters and writes nothing. Both passes go by its verdicts, so
// a dry run says what a real one does. It is for one goroutine at a time.
type classifier struct {
	*redrive
	worker            *pipeline.Worker
	targets           map[string]pipeline.Sink // by source topic
	outputs, rejected captureSink
}

func (r *redrive) newClassifier(meter *pipeline.Meter) *classifier {
	t := &classifier{redrive: r, targets: map[string]pipeline.Sink{}}
	for source, route := range r.routes {
		t.targets[source] = sink.NewTopic(nil, route.Output, route.source.Partitions, r.Log)
	}
	// Whatever on_error says today, a dead letter is not dropped and stops nothing.
	t.worker = pipeline.NewWorker([]*pipeline.Pipeline{{
		Name: r.writer().Name, Conversion: r.conversion, OnError: pipeline.DeadLetter,
		Output: &t.outputs, DeadLetters: &t.rejected, Meter: meter, Disclosure: r.Disclosure,
	}})
	return t
}

// classify converts a message, and leaves out what must not reach a compacted target.
func (t *classifier) classify(m *pipeline.Message) (classification, error) {
	v, err := t.convert(m)
	if why := t.rejections.get(rejection{letter: m.Origin}); why != nil {
		whole := v.letter.original()
		whole.Rejected = why
		return classification{outcome: failing, letter: v.letter, rejected: []pipeline.Message{whole}}, err
	}
	if err != nil || len(v.outputs) == 0 || !t.routes[v.letter.source.Topic].Output.Compacted {
		return v, err
	}
	switch decided := t.decisions.outcomeOf(m.Origin); decided {
	case converted:
		for _, i := range slices.Backward(t.decisions.withheld[m.Origin]) {
			v.outputs, v.withheld = slices.Delete(v.outputs, i, i+1), v.withheld+1
		}
		return v, nil
	case superseded:
		return classification{outcome: superseded, letter: v.letter, rejected: v.rejected}, nil
	default: // one that has no ruling has only just begun to convert
		return classification{outcome: cmp.Or(decided, sourceExpired), letter: v.letter}, nil
	}
}

func (t *classifier) convert(m *pipeline.Message) (v classification, err error) {
	var isLetter bool
	v.letter, isLetter = parseDeadLetter(m)
	switch {
	case !isLetter:
		v.outcome = notALetter
	case v.letter.header(pipelineHeader) != t.name:
		v.outcome = ofOtherPipeline
	case t.decisions.outcomeOf(m.Origin) == duplicate:
		v.outcome = duplicate
	case v.letter.truncated:
		v.outcome = truncated
	case t.targets[v.letter.source.Topic] == nil:
		v.outcome = unknownSource
	default:
		t.outputs = captureSink{Sink: t.targets[v.letter.source.Topic], messages: t.outputs.messages[:0]}
		t.rejected.messages = t.rejected.messages[:0]
		_, v.tally, err = t.worker.Process([]pipeline.Message{v.letter.original()}, func(error) {})
		v.outcome, v.outputs, v.rejected = converted, t.outputs.messages, t.rejected.messages
		isClaimed := len(v.outputs) > 0 || len(v.rejected) > 0 && v.rejected[0].Rejected.Fault != serde.FaultUnclaimed
		switch {
		case t.Through != nil && !isClaimed:
			v = classification{outcome: unmatched, letter: v.letter}
		case len(v.outputs) == 0 && len(v.rejected) > 0:
			v.outcome = failing
		}
	}
	return v, err
}

// A captureSink is a sink that admits what another does, and keeps what it is given.
type captureSink struct {
	pipeline.Sink
	messages []pipeline.Message
}

func (t *captureSink) Write(batch []pipeline.Message, done func(error)) {
	for _, m := range batch {
		m.Refusable = false
		t.messages = append(t.messages, m.Clone()) // the worker reuses its buffers after done
	}
	done(nil)
}
