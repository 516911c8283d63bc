package pipeline

import (
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// filler is what we write on a footer's lines, and on a header's but the last.
const filler = "#"

// appendHeader appends what a file begins with: any byte-order mark, and as many
// lines as the table skips.
func (w *writer) appendHeader(dst []byte) []byte {
	if headed := w.table.framing.headed(); headed != nil && !w.isContainer {
		dst = headed.AppendFileHeader(dst)
	} else if set := w.table.charset; set != nil {
		dst = append(dst, set.Mark...)
	}
	lines := w.table.framing.header
	if lines == 0 {
		return dst
	}
	return w.appendLine(w.appendFiller(dst, lines-1), w.columnNames())
}

// endFile adds what the encoder has held back, and as many footer lines as the table skips.
func (w *writer) endFile(out *output) error {
	err := w.flush(out)
	out.buffer = w.appendFiller(out.buffer, w.table.framing.footer)
	return err
}

func (w *writer) appendFiller(dst []byte, lines int) []byte {
	for range lines {
		dst = w.appendLine(dst, []byte(filler))
	}
	return dst
}

// appendLine appends exactly one line that will be skipped, so what it says need
// not read back.
func (w *writer) appendLine(dst, text []byte) []byte {
	encoded, _ := w.table.charset.Bytes(string(text))
	if sized, ok := w.framer.(sizedFramer); ok {
		return sized.AppendFitted(dst, encoded)
	}
	framed, err := w.framer.Append(dst, encoded)
	if err != nil {
		framed, _ = w.framer.Append(dst, nil)
	}
	return framed
}

// columnNames returns the names as the table would write them if they were its
// values, or between spaces where it could not.
func (w *writer) columnNames() []byte {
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
