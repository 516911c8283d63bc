package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/serde"
)

// A writer is the writing half of a table's chain. A SerDe sees to it that its
// own text reads back; the writer does the same for the rest of the chain.
type writer struct {
	table       *Table
	encoder     serde.Encoder
	fused       serde.Encoder   // of the table's fusion
	dated       serde.Dated     // the encoder, if it is one
	multiline   serde.Multiline // nil for most formats
	toFile      bool
	isContainer bool         // the output is a file whose bytes are all the encoder's, and cannot be taken back
	framer      serde.Framer // nil where a record is a whole message

	isPlainLine bool // a record needs no charset, and no framing but a line feed
	isSafeLine  bool // it is a plain line that always reads back, as JSON does
	takesEmpty  bool

	record, encoded   []byte
	inverter, checker rewriter

	rereader *messageCutter // reads a record back, for a table with record_start
}

func newWriter(t *Table, to medium) *writer {
	toFile := to == inFiles
	encoder, _ := t.codec.NewEncoder() // NewConversion has seen this succeed
	w := &writer{
		table: t, encoder: encoder, toFile: toFile, framer: t.framing.messages,
		takesEmpty: t.takesEmptyRecords(), inverter: t.newRewriter(), checker: t.newRewriter(),
	}
	w.multiline, _ = t.codec.(serde.Multiline)
	if toFile {
		w.framer = t.framing.files
	}
	if container := t.container(); container != nil && toFile {
		w.encoder, _ = container.NewFileEncoder() // and this
		w.isContainer = true
	}
	w.dated, _ = w.encoder.(serde.Dated)
	if t.fusion != nil {
		w.fused, _ = t.fusion.codec.NewEncoder() // without one, rows go the long way
	}
	w.isPlainLine = t.format.Text && t.charset == nil && t.framing.isLines && t.framing.lineEnd == "\n" && t.framing.start == nil
	w.isSafeLine = w.isPlainLine && t.isJSON() && t.rewrites == nil
	return w
}

// setTime says by what time the records that follow will be read, for a table that asks.
func (w *writer) setTime(written time.Time) {
	if w.dated != nil {
		w.dated.SetTime(written)
	}
}

// write adds a row to out. After an error, out may hold a part of it.
func (w *writer) write(row *serde.Row, out *output) error {
	start := len(out.buffer)
	if w.fused != nil {
		if buffer, err := w.fused.Encode(out.buffer, row); err == nil && w.table.fusion.holds(buffer[start:]) {
			return w.placeText(out, buffer, row)
		}
	}
	buffer, err := w.encoder.Encode(out.buffer, row)
	switch {
	case err != nil:
		return err
	case w.table.format.Text && w.table.rewrites == nil:
		return w.placeText(out, buffer, row)
	case w.isContainer:
		out.buffer = buffer
		return nil
	case w.table.format.Text:
		w.takeBack(out, buffer)
		original, fault := w.invert(w.record, row)
		return w.writeText(out, original, row, fault)
	case w.framer == nil && len(buffer) > start: // a binary message, whole
		out.buffer = buffer
		return w.endRecord(out, len(buffer)-start)
	default:
		w.takeBack(out, buffer)
		return w.writeBinary(out)
	}
}

// placeText takes out's buffer after a text that needs no more rewriting was appended to
// it. Where the rest of the chain has nothing to change or refuse, the text stays there.
func (w *writer) placeText(out *output, buffer []byte, row *serde.Row) error {
	record := buffer[len(out.buffer):]
	// A line is unsafe if it is empty, may begin with a byte-order mark, or has a line end of its own.
	if w.isSafeLine || w.isPlainLine && len(record) > 0 && record[0] != byteOrderMark[0] && record[len(record)-1] != '\r' && bytes.IndexByte(record, '\n') < 0 {
		if w.toFile {
			buffer = append(buffer, '\n')
		}
		out.buffer = buffer
		return w.endRecord(out, len(record))
	}
	w.takeBack(out, buffer)
	return w.writeText(out, w.record, row, nil)
}

// takeBack moves what was appended to out's buffer into w.record.
func (w *writer) takeBack(out *output, buffer []byte) {
	w.record, out.buffer = append(w.record[:0], buffer[len(out.buffer):]...), buffer[:len(out.buffer)]
}

// flush adds what a format that gathers rows has held back.
func (w *writer) flush(out *output) (err error) {
	if w.isContainer {
		buffer, err := w.encoder.Flush(out.buffer)
		if err == nil {
			out.buffer = buffer
		}
		return err
	}
	if w.record, err = w.encoder.Flush(w.record[:0]); err != nil {
		return err
	}
	return w.writeBinary(out)
}

func (w *writer) writeBinary(out *output) (err error) {
	switch {
	case len(w.record) == 0:
		return nil
	case w.framer == nil:
		out.buffer = append(out.buffer, w.record...)
	default:
		framed, err := w.framer.Append(out.buffer, w.record)
		if err != nil {
			return err
		}
		out.buffer = framed
	}
	return w.endRecord(out, len(w.record))
}

func (w *writer) endRecord(out *output, size int) error {
	if limit := w.table.def.Limits.RecordBytes; size > limit {
		return tooLong("the written record", limit)
	}
	out.ends = append(out.ends, len(out.buffer))
	return nil
}

// writeText takes text that needs no more rewriting through the rest of the chain.
// Fault is the first reason so far that it would not read back.
func (w *writer) writeText(out *output, record []byte, row *serde.Row, fault error) error {
	note := func(err error) {
		if fault == nil {
			fault = err
		}
	}
	note(w.checkEnds(record, row))
	dst := out.buffer
	// The framer sees only the last line of a record that the SerDe carries over several.
	cut := w.continuedLines(record)
	head, tail := record[:cut], record[cut:]
	var err error
	if set := w.table.charset; set != nil {
		if !w.toFile && len(record) > 0 {
			dst = append(dst, set.Mark...)
		}
		dst, err = w.appendEncoded(dst, head, row)
		note(err)
		w.encoded, err = w.appendEncoded(w.encoded[:0], tail, row)
		note(err)
		head, tail = nil, w.encoded
	}
	dst, err = w.appendFramed(append(dst, head...), tail, row)
	if note(err); fault != nil {
		bad, isBad := errors.AsType[*serde.BadRecord](fault)
		if !isBad || bad.Fault == serde.FaultLimit || !w.table.isHive() {
			return fault
		}
		row.Note(serde.Change{Column: bad.Column, Kind: serde.Altered})
	}
	out.buffer = dst
	return w.endRecord(out, cut+len(tail))
}

// continuedLines returns the length of the lines, ends included, after which the
// SerDe will ask for another.
func (w *writer) continuedLines(record []byte) (length int) {
	multiline := w.multiline
	if multiline == nil || w.framer == nil || !w.table.framing.isLines {
		return 0
	}
	end := []byte(w.table.framing.lineEnd)
	if string(end) == "\r\n" {
		end = end[1:]
	}
	for {
		line, _, found := bytes.Cut(record[length:], end)
		text, err := w.checker.forward(line)
		if !found || err != nil || !multiline.Continues(text, length > 0) {
			return length
		}
		length += len(line) + len(end)
	}
}

func (w *writer) appendEncoded(dst, text []byte, row *serde.Row) ([]byte, error) {
	set := w.table.charset
	start := len(dst)
	dst, lacking := set.Encode(dst, text)
	switch {
	case lacking >= 0:
		return dst, w.blame(row, holds(string(lacking)), serde.FaultCharset, fmt.Sprintf("%s has no %#U; choose another %s", set.Name, lacking, charset.Property))
	case bytes.HasPrefix(dst[start:], []byte(byteOrderMark)):
		return dst, serde.Bad(serde.FaultUnwritable, "the record would begin with the bytes of UTF-8's byte-order mark")
	default:
		return dst, nil
	}
}

// appendFramed appends the record even if it would not read back, for hive mode.
func (w *writer) appendFramed(dst, record []byte, row *serde.Row) ([]byte, error) {
	if w.framer == nil {
		return append(dst, record...), nil
	}
	if w.table.framing.start != nil {
		return w.appendJoinable(dst, record, row)
	}
	framed, err := w.framer.Append(dst, record)
	if !w.table.framing.isLines {
		return framed, err
	}
	if bad, isBad := errors.AsType[*serde.BadRecord](err); isBad {
		guilty := func(text []byte) bool {
			return bytes.Contains(text, []byte(w.table.framing.lineEnd)) || bytes.Contains(text, []byte("\n")) || bytes.HasSuffix(text, []byte("\r"))
		}
		err = w.blame(row, guilty, bad.Fault, bad.Reason+escapeLineBreaks)
	}
	if !w.toFile && len(record) > 0 {
		framed = framed[:len(dst)+len(record)] // a message gets no line end, unless it would be empty
	}
	return framed, err
}
