package pipeline

import (
	"errors"

	"github.com/streamserde/streamserde/serde"
)

// A medium is what a converter reads or writes.
type medium uint8

const (
	inMessages medium = iota
	inFiles
)

// A converter runs a conversion on one goroutine.
type converter struct {
	*Conversion
	unwrapper *unwrapper     // nil for bare records
	cutter    *messageCutter // nil where a message, or an envelope's text, is one record
	reader    *reader
	writer    *writer
	stager    *stager // nil unless rows go to a [FileSink]
	projected serde.Row
	scratch   []byte

	// These say what convert is given: a whole message or else a part that was cut from
	// a file or a message, and an envelope or else a bare record.
	isMessage, isWrapped bool

	message *Message // that the record is from; nil for a file's
	topic   string   // the message's

	folderValues []serde.Cell // the file's, by adder; nil without [Options.FolderColumns]

	changes map[serde.Change]int64 // of the records that were counted
	noted   []serde.Change         // of the last one converted
	passed  struct{ ignored, unmatched int64 }
}

func (c *Conversion) newConverter(from, to medium) *converter {
	conv := &converter{Conversion: c, reader: newReader(c.from), writer: newWriter(c.to, to), changes: map[serde.Change]int64{}}
	if framer := c.from.framing.messages; framer != nil && (from == inMessages || c.envelope != nil) {
		conv.cutter = newMessageCutter(framer, conv.reader)
	}
	conv.isMessage = from == inMessages && conv.cutter == nil
	if c.envelope != nil {
		conv.unwrapper = &unwrapper{envelope: c.envelope, reader: newReader(c.envelope.table)}
		conv.isWrapped = conv.isMessage || from == inFiles // else cutMessage has opened it
	}
	return conv
}

// outermost returns the reader that first meets a file's or a message's bytes.
func (c *converter) outermost() *reader {
	if c.unwrapper != nil {
		return c.unwrapper.reader
	}
	return c.reader
}

// beginMessage says which message the next records are from.
func (c *converter) beginMessage(m *Message) {
	if c.message = m; m.Origin.Topic != c.topic {
		c.setTopic(m.Origin.Topic)
	}
	if c.isMessage {
		c.reader.begin(m.Value)
	}
	if c.reader.headed != nil {
		c.reader.headed.SetSchemaHeader(schemaHeader(m.Headers))
	}
	c.reader.setTime(m.Time)
	c.writer.setTime(m.Time) // the output will be read by that time too
}

// setTopic tells the formats that ask which topics the next records are between.
func (c *converter) setTopic(source string) {
	c.topic = source
	if decoder, asks := c.reader.decoder.(serde.Addressed); asks {
		decoder.SetTopic(source)
	}
	if encoder, asks := c.writer.encoder.(serde.Addressed); asks && c.targetOf != nil {
		encoder.SetTopic(c.targetOf(source))
	}
}

// cutMessage starts the cutter on a message that holds several records. It returns
// what is being cut: all of the message, or its envelope's text.
func (c *converter) cutMessage(message []byte) (text []byte, err error) {
	if text = message; c.unwrapper != nil {
		text, _, err = c.unwrapper.open(message, true)
	}
	c.cutter.reset(text)
	return text, err
}

// convert adds what one record gives to out: all of it, or after an error none.
// It returns the number of rows.
func (c *converter) convert(record []byte, out *output) (rows int, err error) {
	out.begin()
	c.noted, c.passed.ignored, c.passed.unmatched = c.noted[:0], 0, 0
	if c.isWrapped {
		rows, err = c.convertEnvelope(record, out)
	} else {
		rows, err = c.convertRecord(record, c.isMessage, out)
	}
	if err != nil {
		if !c.writer.isContainer { // whose bytes hold earlier rows too
			out.undo()
		}
		return 0, err
	}
	return rows, nil
}

// convertRecord reads a bare record, and writes its rows in the target's shape.
func (c *converter) convertRecord(record []byte, isMessage bool, out *output) (_ int, err error) {
	var rows []*serde.Row
	switch r := c.reader; {
	case !c.claim.takesAll():
		rows, err = c.readClaimed(record, isMessage)
	case r.isPlain(record): // as most are, which spares them a call
		rows, err = r.parse(r.trim(record, isMessage), false)
	default:
		rows, err = r.read(record, isMessage)
	}
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		shaped := row
		if len(c.adders) > 0 || c.projection != nil {
			if shaped, err = c.shape(row); err != nil {
				return 0, err
			}
		}
		switch {
		case c.stager != nil:
			err = c.stage(shaped, out)
		case c.stamper != nil:
			err = c.writeStamped(row, shaped, out)
		default:
			err = c.writer.write(shaped, out)
		}
		if err != nil {
			return 0, err
		}
		if changes := shaped.Changes(); len(changes) > 0 {
			c.noted = append(c.noted, changes...)
		}
	}
	return len(rows), nil
}

// shape appends the added columns to row, and returns the target's columns of it.
func (c *converter) shape(row *serde.Row) (*serde.Row, error) {
	if err := c.add(row); err != nil || c.projection == nil {
		return row, err
	}
	c.noted = append(c.noted, row.Changes()...)
	c.projected.Reset()
	return &c.projected, c.projection.members(&c.projected, row.Cells())
}

// appendMessages converts a record, and appends a copy of like for each message that
// comes of it. Their keys and values lie in out.
func (c *converter) appendMessages(messages []Message, like *Message, record []byte, out *output) (_ []Message, rows int, err error) {
	rows, err = c.convert(record, out)
	if !c.to.format.Text {
		err = errors.Join(err, c.writer.flush(out))
	}
	if err != nil {
		return messages, 0, err
	}
	for i := range out.ends {
		messages = append(messages, *like)
		m := &messages[len(messages)-1]
		if m.Value = out.record(i); c.stamper != nil {
			c.stamper.apply(m, out.stamps[i])
		}
		if len(m.Headers) > 0 {
			m.dropSchemaHeaders()
		}
	}
	return messages, rows, nil
}

// count adds the outcome of the last convert to stats and to c.changes, once its rows are accepted.
func (c *converter) count(stats *Stats, rows int) {
	for _, change := range c.noted {
		c.changes[change]++
	}
	stats.Rows += int64(rows)
	stats.Ignored += c.passed.ignored
	stats.Unmatched += c.passed.unmatched
	if rows == 0 && c.passed.ignored+c.passed.unmatched == 0 {
		stats.Empty++
	}
}
