package pipeline

import (
	"errors"
	"io"
	"maps"
	"sync"

	"github.com/streamserde/streamserde/serde"
)

// A lane is a worker's share of one pipeline.
type lane struct {
	*Pipeline
	converter *converter
	outbox    *outbox
	counts    Stats
	before    savepoint      // of the message being cut
	refused   refusedRecords // as the meter remembers them
}

// A savepoint is what a lane held before a message. Its maps are reused.
type savepoint struct {
	outputs, rejected int
	counts            Stats
	causes            map[Cause]int64
	changes           map[serde.Change]int64
}

// newLane takes the pipeline's conversion as it stands beside the others of its topic.
func newLane(p *Pipeline, c *Conversion) lane {
	if p.Files != nil {
		return lane{Pipeline: p, converter: c.newStagingConverter()}
	}
	return lane{Pipeline: p, converter: c.newConverter(inMessages, inMessages)}
}

// fill fills the outbox afresh, until it holds pieceBytes. An error is for batch[n], and must stop the stream.
func (l *lane) fill(batch []Message) (n int, err error) {
	if l.outbox == nil {
		l.outbox = outboxes.Get().(*outbox)
	}
	l.outbox.reset()
	clear(l.converter.changes)
	l.counts = Stats{Messages: int64(len(batch))}
	if l.Transactional {
		l.refused = l.Meter.recall()
	}
	defer func() {
		if value := recover(); value != nil {
			l.converter, err = newLane(l.Pipeline, l.converter.Conversion).converter, l.panicError(value)
		}
	}()
	for n = range batch {
		if len(l.outbox.buffer) >= pieceBytes {
			l.counts.Messages = int64(n)
			return n, nil
		}
		m := &batch[n]
		l.counts.BytesIn += int64(len(m.Value))
		switch l.converter.beginMessage(m); {
		case m.Value == nil:
			err = l.addTombstone(m)
		case l.converter.isMessage:
			if err = l.addRecord(m, m.Value, 0); err != nil {
				err = l.setAside(m, m.Value, err)
			}
		default:
			err = l.addRecords(m)
		}
		if err != nil {
			return n, err
		}
	}
	return len(batch), nil
}

// tombstonesDropped counts those that would delete nothing, as their rows have other keys.
var tombstonesDropped = serde.Change{Kind: "tombstones dropped"}

// addTombstone passes one on to a topic. Files have no place for it.
func (l *lane) addTombstone(m *Message) error {
	switch {
	case l.Files != nil:
	case l.Conversion.options.Key != "":
		// A sink that relies on deletes refuses a tombstone whose key should be a column's.
		if err := l.Output.Admit(&Message{Key: m.Key, Rekeyed: true, Origin: m.Origin}); err != nil {
			return l.setAside(m, nil, err)
		}
		l.converter.changes[tombstonesDropped]++
		return nil
	default:
		box := l.outbox
		box.outputs = append(box.outputs, *m)
		if err := l.admit(box.outputs[len(box.outputs)-1:], 0, 0); err != nil {
			box.outputs = box.outputs[:len(box.outputs)-1]
			return l.setAside(m, nil, err)
		}
	}
	l.counts.Tombstones++
	return nil
}

// addRecords converts a message that holds several.
func (l *lane) addRecords(m *Message) error {
	text, err := l.converter.cutMessage(m.Value)
	if err != nil {
		return l.setAside(m, m.Value, err)
	}
	if len(text) == 0 {
		l.counts.Empty++
	}
	l.save()
	wrapper := rewrapper{envelope: l.Conversion.envelope, message: m.Value, text: text}
	for number := 1; ; number++ {
		record, err := l.converter.cutter.next()
		if errors.Is(err, io.EOF) {
			if err = l.admitTogether(l.outbox.outputs[l.before.outputs:]); err == nil {
				return nil
			}
		}
		var letter []byte
		if err == nil {
			if err = l.addRecord(m, record, number); err == nil {
				continue
			}
			letter = l.letterOf(record, &wrapper)
		}
		if letter == nil {
			// The bad record cannot be had alone, so the whole message is set aside,
			// and nothing else may come of it.
			l.rollBack()
			return l.setAside(m, m.Value, err)
		}
		if err := l.setAside(m, letter, err); err != nil {
			return err
		}
		l.outbox.rejected[len(l.outbox.rejected)-1].Record = number
	}
}

// letterOf returns what a dead letter holds for one of a message's records, or nil if
// the record cannot be had alone.
func (l *lane) letterOf(record []byte, wrapper *rewrapper) []byte {
	letter := l.converter.reader.standalone(record)
	if wrapper.envelope != nil && l.OnError == DeadLetter {
		return wrapper.wrap(letter)
	}
	return letter
}

func (l *lane) save() {
	s := &l.before
	s.outputs, s.rejected, s.counts = len(l.outbox.outputs), len(l.outbox.rejected), l.counts
	clear(s.causes)
	clear(s.changes)
	s.causes, s.changes = addCounts(s.causes, l.counts.Causes), addCounts(s.changes, l.converter.changes)
}

func (l *lane) rollBack() {
	s, box := &l.before, l.outbox
	box.outputs, box.rejected, l.counts = box.outputs[:s.outputs], box.rejected[:s.rejected], s.counts
	l.counts.Causes = maps.Clone(s.causes)
	clear(l.converter.changes)
	maps.Copy(l.converter.changes, s.changes)
}

// addRecord adds a record's outputs to the outbox: all of them, or after an error none.
func (l *lane) addRecord(m *Message, record []byte, number int) (err error) {
	box := l.outbox
	first := len(box.outputs)
	var rows int
	if l.Files != nil {
		rows, err = l.stageRecord(m, record)
	} else {
		box.outputs, rows, err = l.converter.appendMessages(box.outputs, m, record, &box.output)
		if err == nil {
			err = l.admit(box.outputs[first:], number, rows)
		}
	}
	if err != nil {
		box.outputs = box.outputs[:first]
		return err
	}
	l.converter.count(&l.counts, rows)
	l.counts.BytesOut += int64(len(box.buffer) - box.start)
	return nil
}

// admit asks the sink about all the outputs of one record, and readies them for it.
func (l *lane) admit(outputs []Message, number, rows int) error {
	if err := l.admitTogether(outputs); err != nil {
		return err
	}
	var expired int64
	for i := range outputs {
		m := &outputs[i]
		if len(l.refused) > 0 {
			if bad := l.refused[recordID{m.Origin, number}]; bad != nil {
				return bad
			}
		}
		if err := l.Output.Admit(m); err != nil {
			return err
		}
		m.Record, m.rows, m.Refusable = number, rows, l.OnError != Stop
		if m.Expired {
			expired++
		}
	}
	l.counts.Expired += expired
	return nil
}

// admitTogether asks the sink whether it would keep all of one message's outputs.
func (l *lane) admitTogether(outputs []Message) error {
	if len(outputs) < 2 || l.Files != nil || outputs[0].Rekeyed {
		return nil
	}
	first := &outputs[0]
	first.SharesKey = true
	return l.Output.Admit(first)
}

// setAside deals with a bad record as the pipeline says, and returns any error
// that must stop the stream.
func (l *lane) setAside(m *Message, record []byte, err error) error {
	bad, isBad := errors.AsType[*serde.BadRecord](err)
	if !isBad || l.OnError == Stop {
		return err
	}
	letter := l.reject(m, record, 0, bad)
	if l.Files != nil && (m.MayHaveTurnedBad || errors.Is(err, serde.ErrUnknownSchema)) {
		// The first reading may have given a row, as when the registry still had the schema,
		// and that was discarded with its file. A repeated letter is better than none.
		letter.Resent = false
	}
	return nil
}

// reject counts a bad record, and adds its dead letter to the outbox.
func (l *lane) reject(m *Message, record []byte, number int, bad *serde.BadRecord) (letter *Message) {
	if l.counts.Bad++; l.counts.Causes == nil {
		l.counts.Causes = map[Cause]int64{}
	}
	l.counts.Causes[Cause{l.Conversion.DeclaredColumn(bad.Column), bad.Fault}]++
	l.outbox.rejected = append(l.outbox.rejected, *m)
	letter = &l.outbox.rejected[len(l.outbox.rejected)-1]
	letter.Value, letter.Record, letter.Rejected = record, number, bad
	return letter
}

// An outbox holds what one pipeline made of one batch, until it is stored.
type outbox struct {
	output
	outputs, rejected []Message
}

// The buffer is never nil, as an empty value cut from it would be a tombstone.
var outboxes = sync.Pool{New: func() any { return &outbox{output: output{buffer: make([]byte, 0, 4096)}} }}

func (b *outbox) reset() {
	// Stale messages would keep their inputs' bytes alive.
	clear(b.outputs)
	clear(b.rejected)
	b.outputs, b.rejected = b.outputs[:0], b.rejected[:0]
	b.output.reset()
}

func (b *outbox) release() {
	b.reset()
	outboxes.Put(b)
}
