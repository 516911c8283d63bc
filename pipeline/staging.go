package pipeline

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"unicode"

	"github.com/streamserde/streamserde/serde"
)

// Rows reach files in two steps. Converting, which may run out of turn and be
// thrown away, stages each in the outbox: as its finished record, or for a container as
// a packed row. Storing then adds them to their files, in turn and for good.
//
// A container can refuse a row only when it is given one, and cannot take one back.
// That will do for a row that is all of its message. Any other is first tried on a
// file that is never written.

// trialBytes is how much that file takes before it is replaced.
const trialBytes = 2 << 20

// A stager is the working room of a lane that writes files.
type stager struct {
	isContainer bool
	// titles holds the column names, folded, of a table whose rows could be taken for a header.
	titles map[string]bool
	folded []byte
	// lineEnd is set where a CR before it would make two rows of one, as Hadoop ends a line there.
	lineEnd string

	row   serde.Row
	trial *FileEncoder
	tried int // bytes of packed rows
}

// newStagingConverter returns a converter that reads messages, and stages rows for files.
func (c *Conversion) newStagingConverter() *converter {
	to, isContainer := inFiles, c.to.container() != nil
	if isContainer {
		to = inMessages // its rows are packed, so the writer must not begin a file
	}
	conv := c.newConverter(inMessages, to)
	conv.stager = &stager{isContainer: isContainer}
	if t := c.to; t.hasHadoopLines() && !t.isJSON() && conv.writer.multiline == nil && t.framing.start == nil {
		conv.stager.lineEnd = t.framing.lineEnd
	}
	if t := c.to; t.format.Text && !t.isJSON() && !t.isHive() && !t.hasTypedColumn() {
		conv.stager.titles = map[string]bool{}
		for _, column := range t.columns {
			conv.stager.titles[string(appendWords(nil, []byte(column.Name)))] = true
			conv.stager.titles[string(appendWords(nil, []byte(t.def.Name+column.Name)))] = true
		}
	}
	return conv
}

// appendWords appends the letters and digits of text, in lower case.
func appendWords(dst, text []byte) []byte {
	for _, c := range string(text) {
		if isWord(c) {
			dst = append(dst, string(unicode.ToLower(c))...)
		}
	}
	return dst
}

// stage adds a row to out, with its folder as the key of its stamp.
func (c *converter) stage(row *serde.Row, out *output) (err error) {
	folder, start := len(out.keys), len(out.buffer)
	if out.keys, err = c.folders.cut(out.keys, row); err != nil {
		return err
	}
	if c.stager.isContainer {
		out.buffer = packRow(out.buffer, row)
		out.ends = append(out.ends, len(out.buffer))
	} else if err := c.writer.write(row, out); err != nil {
		return err
	} else if !c.to.format.Text {
		if err := c.writer.flush(out); err != nil {
			return err
		}
	}
	if err := c.checkReturns(out.buffer[start:], row); err != nil {
		return err
	}
	// Where in a file it would stand is left to chance, which must not decide what is bad.
	if c.stager.mayBeHeader(row) && c.writer.looksLikeHeader(out.buffer[start:]) {
		return serde.Bad(serde.FaultUnwritable, "the row repeats the column names, and could be read back as a file's header")
	}
	out.stamp(stamp{key: slices.Clip(out.keys[folder:])})
	return nil
}

// checkReturns refuses a line that holds a CR, or in hive mode counts it.
func (c *converter) checkReturns(line []byte, row *serde.Row) error {
	end := c.stager.lineEnd
	if end == "" || bytes.IndexByte(line[:max(len(line)-len(end), 0)], '\r') < 0 {
		return nil
	}
	err := c.writer.blame(row, holds("\r"), serde.FaultUnwritable, "Hive and Athena would end the row at the carriage return in this value"+escapeLineBreaks)
	if bad, isBad := errors.AsType[*serde.BadRecord](err); isBad && c.to.isHive() {
		if change := (serde.Change{Column: bad.Column, Kind: serde.Altered}); !slices.Contains(row.Changes(), change) {
			row.Note(change)
		}
		return nil
	}
	return err
}

// mayBeHeader is a quick test that few rows pass: that the first value is a column's name.
func (s *stager) mayBeHeader(row *serde.Row) bool {
	const longestTitle = 256
	if s.titles == nil {
		return false
	}
	cells := row.Cells()
	first := cells[cells[0].Size()-1].Text()
	s.folded = appendWords(s.folded[:0], bytes.TrimSpace(first[:min(len(first), longestTitle)]))
	return s.titles[string(s.folded)]
}

// try returns the error that a container would give for a packed row.
func (s *stager) try(c *Conversion, packed []byte) error {
	if s.tried += len(packed); s.trial == nil || s.tried > trialBytes {
		s.trial, s.tried = c.NewFileEncoder(), 0
	}
	return s.trial.add(packed, &s.row)
}

// stageRecord converts a record, and adds its rows to the outbox for as long as their files would take them.
func (l *lane) stageRecord(m *Message, record []byte) (rows int, err error) {
	box, conv := l.outbox, l.converter
	if rows, err = conv.convert(record, &box.output); err != nil {
		return 0, err
	}
	needsTrial := conv.stager.isContainer && (rows > 1 || !conv.isMessage || l.OnError == Stop || len(conv.noted) > 0)
	for i := range box.ends {
		box.outputs = append(box.outputs, Message{Key: box.stamps[i].key, Value: box.record(i), Origin: m.Origin})
		row := &box.outputs[len(box.outputs)-1]
		if needsTrial {
			err = conv.stager.try(l.Conversion, row.Value)
		}
		if err == nil {
			err = l.Files.Admit(row)
		}
		if err != nil {
			return 0, err
		}
	}
	return rows, nil
}

// store moves the outbox's rows, which came of batch, into their files.
func (l *lane) store(batch []Message) error {
	box, stager := l.outbox, l.converter.stager
	if len(box.outputs) == 0 {
		return nil
	}
	rejected := len(box.rejected)
	err := l.Files.Store(box.outputs, func(file *FileEncoder, row *Message) error {
		err := l.placePanic(row, func() error { return file.add(row.Value, &stager.row) })
		if err == nil {
			for _, change := range stager.row.Changes() {
				l.converter.changes[change]++
			}
			return nil
		}
		if !isBadRecord(err) {
			return err
		}
		l.counts.Rows--
		l.counts.BytesOut -= int64(len(row.Value))
		i, _ := slices.BinarySearchFunc(batch, row.Origin.Offset, func(m Message, offset int64) int { return cmp.Compare(m.Origin.Offset, offset) })
		return l.setAside(&batch[i], batch[i].Value, err)
	})
	if len(box.rejected) > rejected {
		slices.SortStableFunc(box.rejected, func(a, b Message) int { return cmp.Compare(a.Origin.Offset, b.Origin.Offset) })
	}
	clear(box.outputs)
	box.outputs = box.outputs[:0]
	return err
}
