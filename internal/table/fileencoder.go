package table

import (
	"cmp"
	"io"

	"github.com/streamserde/streamserde/serde"
)

// A FileEncoder makes one file of staged rows, from its header to its footer.
type FileEncoder struct {
	writer   *Writer
	gatherer serde.Gatherer // the writer's encoder, if it is one
	pending  Output
	row      serde.Row
	rows     int
}

// NewFileEncoder starts a file of the table.
func (t *Table) NewFileEncoder() *FileEncoder {
	f := &FileEncoder{writer: t.NewWriter(InFiles)}
	f.gatherer, _ = f.writer.encoder.(serde.Gatherer)
	f.writer.BeginFile(&f.pending)
	return f
}

// FileExtension returns how the name of one of the table's files ends.
func (t *Table) FileExtension() string {
	switch {
	case t.Container() != nil && t.format.Files != nil:
		return t.format.Files.Extension
	case t.format.Text:
		return cmp.Or(t.framing.traits.Extension, t.traits.Extension, ".txt")
	default:
		return cmp.Or(t.framing.traits.Extension, t.traits.Extension, ".bin")
	}
}

// Add takes a row. The [Stager] has made sure that it fits, so any error spoils the file.
func (f *FileEncoder) Add(row *StagedRow) error {
	f.rows++
	if row.cells == nil {
		f.pending.buffer = append(f.pending.buffer, row.record...)
		return nil
	}
	f.row.Reset()
	f.row.AppendCells(row.cells)
	return f.writer.Write(&f.row, &f.pending)
}

// Rows returns how many the file has.
func (f *FileEncoder) Rows() int { return f.rows }

// Ready returns how many bytes WriteTo would write.
func (f *FileEncoder) Ready() int { return len(f.pending.buffer) }

// Held returns about how much memory the rows take that are not ready yet.
func (f *FileEncoder) Held() int {
	if f.gatherer == nil {
		return 0
	}
	return f.gatherer.Held()
}

// WriteTo hands on the bytes that are ready.
func (f *FileEncoder) WriteTo(w io.Writer) (int64, error) {
	const mostKept = 256 << 10 // a row group's room is too much for each open file to keep
	n, err := w.Write(f.pending.buffer)
	if cap(f.pending.buffer) > mostKept {
		f.pending.buffer = nil
	}
	f.pending.Reset()
	return int64(n), err
}

// End makes the rest of the file ready.
func (f *FileEncoder) End() error { return f.writer.EndFile(&f.pending) }
