package regex

import (
	"bytes"

	"github.com/streamserde/streamserde/serde"
)

// A timeCache remembers what a column of timestamps last held. Reading one by a date
// pattern costs more than the rest of a log's line, and a busy log repeats each for a second.
type timeCache struct{ text, value []byte }

// maxTimeText keeps a long run of padding from being held on to.
const maxTimeText = 64

func (l *timeCache) read(row *serde.Row, scalar *serde.Scalar, text []byte) error {
	if len(text) > 0 && bytes.Equal(text, l.text) {
		row.AppendText(row.Keep(l.value))
		return nil
	}
	if err := scalar.Read(row, text); err != nil {
		return err
	}
	if cell := &row.Cells()[len(row.Cells())-1]; !cell.IsNull() && len(text) <= maxTimeText {
		l.text, l.value = append(l.text[:0], text...), append(l.value[:0], cell.Text()...)
	}
	return nil
}
