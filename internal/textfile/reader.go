// Package textfile reads the records of a file that a table's framing cuts. The [Reader] does
// the cutting and skipping, and leaves every rule about headers, titles and footers to one observer.
package textfile

import (
	"io"

	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/lines"
)

// A Reporter hears of the lines of a file that gave no row, in order, though not
// always on the same goroutine.
type Reporter interface {
	// BadRecord is called for a line that could not be converted.
	BadRecord(line int, bad *serde.BadRecord)
	// Notice is called for a line that was passed over with good reason.
	Notice(line int, text string)
}

// A Reader gives the records of one file after another, without their headers and footers.
// Its caller says what became of each, since the rules for a file's top depend on that.
type Reader struct {
	cutter   *table.Cutter
	joiner   *table.Joiner // nil without record_start
	observer *observer

	header, footer int // how many lines the table skips

	current table.Lines // of the record last returned
	end     []byte      // of its last line
	held    heldLines
}

// NewReader returns a reader for the table of rows, with which it tries the lines that are in doubt.
func NewReader(rows *table.Reader) *Reader {
	t := rows.Table()
	r := &Reader{cutter: t.NewFileCutter(), observer: &observer{table: t, rows: rows, names: rows.Names()}}
	r.header, r.footer = t.SkippedLines()
	r.joiner = r.cutter.NewJoiner(t.Definition().Limits.RecordBytes, func() table.Line {
		text, err := r.aboveFooter()
		return table.Line{Lines: r.current, Text: text, End: r.end, Err: err}
	})
	return r
}

// Reset starts on a file.
func (r *Reader) Reset(in io.Reader, report Reporter) {
	r.cutter.Reset(in)
	r.observer.beginFile(report)
	r.current, r.held = table.Lines{}, heldLines{}
	if r.joiner != nil {
		r.joiner.Reset()
	}
}

// Next returns a record, a [*serde.BadRecord] in place of one, or [io.EOF]. The record lasts until the next call.
func (r *Reader) Next() (record []byte, err error) {
	for isHeader := true; isHeader; {
		if r.joiner == nil {
			record, err = r.aboveFooter()
		} else {
			record, r.current, err = r.joiner.Next()
		}
		isHeader, err = r.observer.seeRecord(record, r.current, err)
	}
	if err != nil {
		return nil, err
	}
	return record, nil
}

// Line returns the number of the line on which the last record begins.
func (r *Reader) Line() int { return r.current.First }

// Accept notes that the last record gave rows.
func (r *Reader) Accept(record []byte) { r.observer.seeRow(record, r.current) }

// Reject reports that the last record is bad.
func (r *Reader) Reject(bad *serde.BadRecord) { r.observer.seeBad(bad, r.current) }

// IsPastTop reports whether no later line of the file can be taken for a header or a title.
func (r *Reader) IsPastTop() bool { return r.observer.top == passed }

// PassTop gives the rest of the file as records, whatever they look like.
func (r *Reader) PassTop() { r.observer.top = passed }

// belowHeader returns the next record that is not among the header's lines.
func (r *Reader) belowHeader() (record []byte, err error) {
	for c := r.cutter; ; {
		isHeader := c.Lines.Last < r.header
		if isHeader {
			record, err = c.NextLine()
		} else {
			record, err = c.Next()
		}
		r.current, r.end = c.Lines, c.End
		if c.Lines.First == 1 {
			if r.observer.rows.Follow(c); err == nil {
				err = checkKindOfFile(r.observer.table, record)
			}
		}
		if err != nil || !isHeader {
			return record, err
		}
		r.observer.seeHeader(record, c.Lines.Last, c.Lines.Last == r.header)
	}
}

// Blocks reads a file many lines at a time, so that several cores can convert it.
type Blocks struct {
	*lines.Splitter
	reader *Reader
}

// Blocks returns false until the file's lines can be converted apart from each other. That is
// when its top is past, and never where a line's meaning depends on those that follow.
func (r *Reader) Blocks() (Blocks, bool) {
	if !r.IsPastTop() || r.cutter.JoinsLines() || r.footer > 0 || !r.observer.table.HasLines() {
		return Blocks{}, false
	}
	splitter, ok := r.cutter.Splitter.(*lines.Splitter)
	return Blocks{splitter, r}, ok && splitter.GivesLines()
}

// Pass moves the reader over a block of count lines, and returns the number of the line
// before them. It must be called for each block, in the file's order.
func (b Blocks) Pass(block []byte, count int) (before int) {
	at := &b.reader.cutter.Lines
	before = at.Last
	b.reader.observer.utf8.seeBlock(before, block, b)
	at.Last += count
	return before
}
