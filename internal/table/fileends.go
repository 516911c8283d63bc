package table

import (
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// Filler is what we write on a footer's lines, and on a header's but the last.
const Filler = "#"

// BeginFile adds what a file begins with: any byte-order mark, and as many lines as the table skips.
func (w *Writer) BeginFile(out *Output) {
	out.buffer = w.appendHeader(out.buffer)
	out.Accept()
}

// SkippedText returns a header and a footer for a file of records as their files had them.
// Without these, the table would skip records in their place.
func (t *Table) SkippedText() (header, footer []byte) {
	if t.framing.traits.AppendFileHeader != nil { // Such a record lacks what the file puts around it.
		return nil, nil
	}
	w := &Writer{table: t, framer: t.framing.files, inverter: t.newRewriter()} // The table may have no encoder.
	if t.framing.header > 0 {
		header = w.appendHeader(nil)
	}
	return header, w.appendFiller(nil, t.framing.footer)
}

// AppendLineEnd appends the end of a line, for a table that [Table.HasLines].
func (t *Table) AppendLineEnd(dst []byte) []byte {
	dst, _ = t.framing.files.Append(dst, nil)
	return dst
}

func (w *Writer) appendHeader(dst []byte) []byte {
	if appendHeader := w.table.framing.traits.AppendFileHeader; appendHeader != nil && !w.writesContainer() {
		dst = appendHeader(dst)
	} else if set := w.table.charset; set != nil {
		dst = append(dst, set.Mark...)
	}
	lines := w.table.framing.header
	if lines == 0 {
		return dst
	}
	return w.appendLine(w.appendFiller(dst, lines-1), w.columnNames())
}

// EndFile adds what the encoder has held back, and as many footer lines as the table skips.
func (w *Writer) EndFile(out *Output) error {
	err := w.flush(out)
	out.buffer = w.appendFiller(out.buffer, w.table.framing.footer)
	return err
}

func (w *Writer) appendFiller(dst []byte, lines int) []byte {
	for range lines {
		dst = w.appendLine(dst, []byte(Filler))
	}
	return dst
}

// appendLine appends exactly one line that will be skipped, so what it says need
// not read back.
func (w *Writer) appendLine(dst, text []byte) []byte {
	encoded, _ := w.table.charset.Bytes(string(text))
	if appendPadded := w.table.framing.traits.AppendPadded; appendPadded != nil {
		return appendPadded(dst, encoded)
	}
	framed, err := w.framer.Append(dst, encoded)
	if err != nil {
		framed, _ = w.framer.Append(dst, nil)
	}
	return framed
}

// columnNames returns the names as the table would write them if they were its
// values, or between spaces where it could not.
func (w *Writer) columnNames() []byte {
	var row serde.Row
	var names []string
	for _, column := range w.table.columns {
		names = append(names, column.Name)
		row.AppendText([]byte(column.Name))
	}
	if codec, err := w.table.compileAsStrings(); err == nil {
		if encoder, err := codec.NewEncoder(); err == nil {
			if text, err := encoder.Encode(nil, &row); err == nil {
				return w.inverter.backward(text)
			}
		}
	}
	return []byte(strings.Join(names, " "))
}
