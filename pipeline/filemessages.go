package pipeline

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/streamserde/streamserde/serde"
)

// A Payload says what the messages made from a file hold.
type Payload uint8

const (
	// Converted is a message for each row, as the conversion writes it.
	Converted Payload = iota
	// Checked is each record as it stands, if its table can read it.
	Checked
	// Unchecked is each record as its table's framing cuts it.
	Unchecked
)

// FileMessages turns the records of one file after another into messages.
type FileMessages struct {
	payload   Payload
	converter *converter
	source    *fileSource
	tape      *tape
	written   time.Time

	out    output
	record FileRecord
}

// A FileRecord is what came of one record: messages, a fault, or for a blank line neither.
type FileRecord struct {
	Line     int
	Messages []Message // whose zero Time stands for when they are sent
	Bad      *serde.BadRecord
	Changes  []serde.Change
}

// NewFileMessages returns a reader that must be opened on a file.
func (c *Conversion) NewFileMessages(payload Payload) *FileMessages {
	f := &FileMessages{payload: payload, converter: c.newConverter(inFiles, inMessages)}
	f.converter.setTopic("")
	f.source = newFileSource(f.converter.outermost())
	f.tape = &tape{Splitter: f.source.splitter, room: (2 + c.from.framing.footer) * (c.from.def.Limits.RecordBytes + 16)}
	f.source.splitter = f.tape
	f.out.buffer = []byte{} // an empty value cut from nil would be a tombstone
	return f
}

// FileMagic is that of the [Conversion].
func (f *FileMessages) FileMagic() string { return f.converter.FileMagic() }

// SetsTimes reports whether messages can have an earlier time than that of their sending.
func (f *FileMessages) SetsTimes() bool {
	return f.converter.options.Timestamp != "" || f.carriesFileTime()
}

// carriesFileTime reports whether a record leaves its year to the message. With the time
// of its sending, whoever reads it from the topic would find another year than we did.
func (f *FileMessages) carriesFileTime() bool {
	year := f.converter.from.def.Properties[serde.YearProperty.Name]
	return f.payload != Converted && f.converter.options.Timestamp == "" && year == "recent"
}

// SetPath says where the next file lies, for [Options.FolderColumns].
func (f *FileMessages) SetPath(path string) error { return f.converter.setPath(path) }

// Open starts on a file, given when it was written or the zero time for a live feed.
// Notice hears of the lines that are passed over with good reason.
func (f *FileMessages) Open(in io.Reader, written time.Time, notice func(line int, text string)) {
	f.source.reset(in, notices(notice))
	f.converter.reader.setTime(written)
	if f.written = (time.Time{}); f.carriesFileTime() && written.Unix() >= 0 {
		f.written = written
	}
	if f.payload == Unchecked {
		f.source.top = passed
	}
}

// notices is a [Reporter] for a caller that learns of bad records in another way.
type notices func(line int, text string)

func (n notices) Notice(line int, text string)  { n(line, text) }
func (notices) BadRecord(int, *serde.BadRecord) {}

// Next returns the next record, which lasts until the call after, or [io.EOF].
func (f *FileMessages) Next() (*FileRecord, error) {
	record, err := f.cut()
	r := &f.record
	*r = FileRecord{Line: f.source.current.first, Messages: r.Messages[:0]}
	if err == nil {
		err = f.read(record)
	}
	if err == nil {
		return r, nil
	}
	if r.Bad, _ = errors.AsType[*serde.BadRecord](err); r.Bad == nil {
		return nil, err
	}
	r.Messages, r.Changes = r.Messages[:0], nil
	f.source.reject(r.Bad)
	return r, nil
}

// Skip passes over what Next would return, at less cost.
func (f *FileMessages) Skip() error {
	var err error
	if f.source.top != passed { // what counts as a header depends on the records above it
		_, err = f.Next()
	} else {
		_, err = f.cut()
	}
	if isBadRecord(err) {
		return nil
	}
	return err
}

// Stored returns the last record as its file has it, with a line end if the table has
// those. It returns nil for one that the framing could not give whole, and for a container's row.
func (f *FileMessages) Stored() []byte {
	if f.source.reader.table.container() != nil {
		return nil
	}
	stored, framing := slices.Clone(f.tape.lines(f.source.current)), &f.source.reader.table.framing
	if stored != nil && framing.isLines && len(f.tape.lineEnd) == 0 { // the file is one line, with no end
		stored, _ = framing.files.Append(stored, nil)
	}
	return stored
}

// SkippedLines returns a header and a footer for a file of stored records. Without them,
// the table would skip records in their place.
func (f *FileMessages) SkippedLines() (header, footer []byte) {
	table := f.source.reader.table
	if table.framing.headed() != nil { // a stored record lacks what such a file puts around it
		return nil, nil
	}
	w := &writer{table: table, framer: table.framing.files, inverter: table.newRewriter()} // a table may have no encoder
	if table.framing.header > 0 {
		header = w.appendHeader(nil)
	}
	return header, w.appendFiller(nil, table.framing.footer)
}

// Offset returns about how many of the file's bytes have been dealt with.
// Of a container, that is all that it has read.
func (f *FileMessages) Offset() int64 {
	if f.source.reader.table.container() != nil {
		return math.MaxInt64
	}
	return f.tape.cut
}

func (f *FileMessages) cut() ([]byte, error) {
	f.tape.forget(f.source.current.last)
	return f.source.next()
}

func (f *FileMessages) read(record []byte) (err error) {
	f.out.reset()
	var rows int
	switch f.payload {
	case Converted:
		f.record.Messages, rows, err = f.converter.appendMessages(f.record.Messages, &Message{}, record, &f.out)
		f.record.Changes = f.converter.noted
	case Checked:
		rows, err = f.check(record)
	default:
		return f.pass(record)
	}
	if err == nil && rows > 0 {
		f.source.accept(record)
	}
	return err
}

func (f *FileMessages) check(record []byte) (int, error) {
	c := f.converter
	rows, err := c.reader.read(record, false)
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	m := f.add(f.standalone(record))
	if c.stamper == nil {
		return len(rows), nil
	}
	if len(rows) > 1 {
		return 0, serde.Bad(serde.FaultUnwritable, "the record holds %d rows, and so no one key or timestamp; send its rows in place of the record", len(rows))
	}
	var found stamp
	found, f.out.keys, err = c.stamper.read(rows[0], f.out.keys)
	c.stamper.apply(m, found)
	f.record.Changes = rows[0].Changes() // the record is as it was, but its key or time may not be
	return 1, err
}

func (f *FileMessages) pass(record []byte) error {
	r := f.source.reader
	if err := r.checkLength(record); err != nil {
		return err
	}
	if record = f.standalone(record); len(record) > 0 || r.takesEmpty {
		f.add(record)
	}
	return nil
}

// standalone returns a record in a form that reads the same away from its file.
func (f *FileMessages) standalone(record []byte) []byte {
	switch r := f.source.reader; {
	case len(record) == 0:
		return []byte{}
	case r.charset != r.table.charset:
		return r.standalone(record)
	case r.charset == nil && r.table.format.Text && f.source.current.first == 1:
		return bytes.TrimPrefix(record, []byte(byteOrderMark)) // which is the file's, and not the record's
	default:
		return record
	}
}

func (f *FileMessages) add(value []byte) *Message {
	f.record.Messages = append(f.record.Messages, Message{Value: value, Time: f.written})
	return &f.record.Messages[len(f.record.Messages)-1]
}
