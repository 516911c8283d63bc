package pipeline

import (
	"io"

	"github.com/streamserde/streamserde/serde"
)

// A FileEncoder makes one file of a [FileSink], from its header to its footer.
type FileEncoder struct {
	writer   *writer
	gatherer serde.Gatherer // the writer's encoder, if it is one
	pending  output
	rows     int
}

// NewFileEncoder starts a file of the target table.
func (c *Conversion) NewFileEncoder() *FileEncoder {
	f := &FileEncoder{writer: newWriter(c.to, inFiles)}
	f.gatherer, _ = f.writer.encoder.(serde.Gatherer)
	f.pending.buffer = f.writer.appendHeader(nil)
	return f
}

// FileExtension returns how the name of a file of the target table ends.
func (c *Conversion) FileExtension() string {
	switch format := c.to.format; {
	case c.to.container() != nil && format.Files != nil:
		return format.Files.Extension
	case c.to.def.IsSequenceFile():
		return ".seq"
	case format.Name == "json" || format.Name == "csv":
		return "." + format.Name
	case format.Text:
		return ".txt"
	default:
		return ".bin"
	}
}

// add takes a row as [converter.stage] left it. A container may refuse it, and
// notes in scratch what it has changed.
func (f *FileEncoder) add(staged []byte, scratch *serde.Row) error {
	if f.writer.isContainer {
		unpackRow(scratch, staged)
		if err := f.writer.write(scratch, &f.pending); err != nil {
			return err
		}
	} else {
		f.pending.buffer = append(f.pending.buffer, staged...)
	}
	f.rows++
	return nil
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
	if f.pending.buffer = f.pending.buffer[:0]; cap(f.pending.buffer) > mostKept {
		f.pending.buffer = nil
	}
	return int64(n), err
}

// End makes the rest of the file ready.
func (f *FileEncoder) End() error { return f.writer.endFile(&f.pending) }
