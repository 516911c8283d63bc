package pipeline

import (
	"errors"
	"time"

	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/serde"
)

// A Target takes the rows of a [Converter], and hears what becomes of each record.
// A record's rows stand or fall together.
type Target interface {
	// Write takes one of the current record's rows, and copies what it keeps.
	Write(r *expr.Record) error
	// Accept keeps what Write was given, unless it finds a reason to refuse the record after all.
	Accept(record []byte, rows int) error
	// Undo takes back what Write was given.
	Undo()
	// Reject sets a bad record aside, or returns an error to stop. The record is nil if it could not
	// be had alone. Cause is the whole error, which may wrap bad.
	Reject(record []byte, bad *serde.BadRecord, cause error) error
}

// A Converter runs a conversion on one goroutine.
type Converter struct {
	// Stats counts the records and their rows. Its Changes are never nil.
	Stats Stats

	target   Target
	reader   *table.Reader
	envelope *table.EnvelopeReader // nil for bare records
	cutter   *table.MessageCutter  // of the envelopes in a file

	// These are the way of a record, which is chosen once.
	rows rowReader
	emit func(*expr.Record) error
	// open is set where Convert is given envelopes, and takes those to the records within them.
	open func(envelope []byte) error

	record  expr.Record
	message expr.Message
	counts  recordCounts
	changes []serde.Change // noted on the current record's rows
}

type rowReader interface {
	Read(record []byte) ([]*serde.Row, error)
}

// recordCounts are those of the current record, which count only once it is accepted.
type recordCounts struct{ rows, filtered, ignored, unmatched int64 }

// NewConverter returns a converter of records from messages or from files.
func (c *Conversion) NewConverter(from table.Medium, target Target) *Converter {
	conv := &Converter{target: target, Stats: Stats{Changes: map[serde.Change]int64{}}}
	if c.Envelope == nil {
		conv.reader = c.From.NewReader(from)
	} else {
		conv.reader, conv.envelope = c.From.NewReader(table.InMessages), c.Envelope.NewReader(from)
		conv.record.Envelope = conv.envelope
		// The records of a message are given one by one, after OpenMessage.
		if from == table.InFiles || !c.From.CutsMessages() {
			conv.open, conv.cutter = conv.convertEnvelope, c.From.NewMessageCutter()
		}
	}
	conv.rows = conv.reader
	if !c.claim.takesAll() {
		conv.rows = &claimReader{&c.claim, conv.reader, &conv.counts}
	}
	conv.emit = conv.write
	if len(c.steps) > 0 {
		conv.emit = conv.countingFiltered(chain(c.steps, conv.write))
	}
	return conv
}

// Reader returns the reader that first meets what Convert is given.
func (c *Converter) Reader() *table.Reader {
	if c.open != nil {
		return c.envelope.Reader
	}
	return c.reader
}

// BeginFile says when the next file was written, or gives the zero time for a live feed. Folders
// has a value for each of [expr.Options.FolderColumns].
func (c *Converter) BeginFile(written time.Time, folders []serde.Cell) {
	c.reader.SetTime(written)
	c.record.Folders = folders
}

// OpenMessage says which message the next records are from. It returns what the table's framing is
// to cut, or to take as one record. An error is for the whole message, and must go to Convert.
func (c *Converter) OpenMessage(m *Message) (text []byte, err error) {
	if m.Origin.Topic != c.message.Topic {
		c.reader.SetTopic(m.Origin.Topic)
	}
	c.message = expr.Message{Topic: m.Origin.Topic, Partition: m.Origin.Partition, Offset: m.Origin.Offset, Time: m.Time, Key: m.Key, Headers: m}
	c.record.Message = &c.message
	c.reader.Begin(m.Value)
	c.reader.SetTime(m.Time)
	c.reader.SetSchemaHeader(m.Header(valueSchemaHeader))
	if c.envelope == nil || c.open != nil {
		return m.Value, nil
	}
	text, _, err = c.envelope.Open(m.Value)
	return text, err
}

// Convert takes a record to the target, or sets it aside if it is bad. It is given the results of
// whatever cut the record, and deals alike with an error from there. It returns nil if the
// stream can go on, and otherwise the error, as [io.EOF] at the end of a file.
func (c *Converter) Convert(record []byte, err error) error {
	c.counts, c.changes = recordCounts{}, c.changes[:0]
	if err != nil {
		return c.fail(nil, err)
	}
	if c.open != nil {
		return c.settle(record, c.open(record))
	}
	return c.settle(record, c.emitAll(c.rows.Read(record)))
}

// ConvertRow is Convert for a row of a container, which has no record.
func (c *Converter) ConvertRow(row *serde.Row, err error) error {
	c.counts, c.changes = recordCounts{}, c.changes[:0]
	return c.settle(nil, c.emitAll([]*serde.Row{row}, err))
}

// Changes returns those that were noted on the last record's rows.
func (c *Converter) Changes() []serde.Change { return c.changes }

// convertEnvelope converts the records in an envelope, which stand or fall together.
func (c *Converter) convertEnvelope(envelope []byte) error {
	text, found, err := c.envelope.Open(envelope)
	if !found {
		return err
	}
	if c.cutter == nil {
		return c.emitAll(c.rows.Read(text))
	}
	for record, err := range c.cutter.Records(text) {
		if err == nil {
			err = c.emitAll(c.rows.Read(record))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Converter) emitAll(rows []*serde.Row, err error) error {
	for i := 0; i < len(rows) && err == nil; i++ {
		c.record.Row = rows[i]
		err = c.emit(&c.record)
	}
	return err
}

// countingFiltered wraps the steps, so that no row is dropped without a trace.
func (c *Converter) countingFiltered(steps func(*expr.Record) error) func(*expr.Record) error {
	return func(r *expr.Record) error {
		before := c.counts.rows
		err := steps(r)
		if c.counts.rows == before {
			c.counts.filtered++
		}
		return err
	}
}

func (c *Converter) write(r *expr.Record) error {
	c.counts.rows++
	err := c.target.Write(r)
	if changes := r.Row.Changes(); len(changes) > 0 {
		c.changes = append(c.changes, changes...)
	}
	return err
}

// settle counts a record once the target has accepted it.
func (c *Converter) settle(record []byte, err error) error {
	counts, stats := &c.counts, &c.Stats
	if err == nil {
		err = c.target.Accept(record, int(counts.rows))
	}
	if err != nil {
		if record == nil {
			record = []byte{}
		}
		return c.fail(record, err)
	}
	for _, change := range c.changes {
		stats.Changes[change]++
	}
	stats.Rows += counts.rows
	stats.Filtered += counts.filtered
	stats.Ignored += counts.ignored
	stats.Unmatched += counts.unmatched
	if *counts == (recordCounts{}) {
		stats.Empty++
	}
	return nil
}

// fail is the one place that tells a bad record from a failure that stops the stream.
func (c *Converter) fail(record []byte, err error) error {
	c.target.Undo()
	bad, isBad := errors.AsType[*serde.BadRecord](err)
	if !isBad {
		return err
	}
	if err := c.target.Reject(record, bad, err); err != nil {
		return err
	}
	c.Stats.Bad++
	return nil
}
