package pipeline

import (
	"errors"
	"io"
	"time"

	"github.com/streamserde/streamserde/serde"
)

// A Reporter hears of the lines of a file that gave no row, in order, though not
// always on the same goroutine.
type Reporter interface {
	// BadRecord is called for a line that could not be converted.
	BadRecord(line int, bad *serde.BadRecord)
	// Notice is called for a line that was passed over with good reason.
	Notice(line int, text string)
}

// A FileConverter converts any number of files into one.
type FileConverter struct {
	converter *converter
	source    *fileSource
	out       io.Writer
	pending   output
	stats     Stats
	written   time.Time // zero if unknown

	// These are for converting many lines at once.
	cores   int
	helpers []*converter
	spare   chan *block
}

// NewFileConverter returns a converter that writes to out. It must be closed.
func (c *Conversion) NewFileConverter(out io.Writer) *FileConverter {
	f := &FileConverter{converter: c.newConverter(inFiles, inFiles), out: out, cores: usableCores()}
	f.source = newFileSource(f.converter.outermost())
	if f.converter.writer.isContainer {
		f.cores = 1 // one encoder must have all the rows, in order
	}
	f.stats.Changes = f.converter.changes
	f.pending.buffer = f.converter.writer.appendHeader(nil)
	return f
}

// Convert reads one file to its end. It carries on after a bad record, and
// fails only if the file is of another kind, or reading or writing fails.
func (f *FileConverter) Convert(in io.Reader, report Reporter) error {
	if _, isSection := in.(*io.SectionReader); !isSection || f.source.reader.table.container() == nil {
		in = f.drainingBefore(in)
	}
	f.source.reset(in, report)

	for {
		if blocks, ok := f.blockSource(); ok && f.stats.Rows > 0 { // which has let the header out
			if err := f.convertBlocks(blocks); err != nil {
				return err
			}
		}
		record, err := f.source.next()
		if err == nil {
			err = f.record(record)
		}
		if err == nil {
			continue
		}
		bad, isBad := errors.AsType[*serde.BadRecord](err)
		switch {
		case isBad:
			f.stats.Bad++
			f.source.reject(bad)
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
	}
}

// drainingBefore writes before each read, which lets a live feed through.
func (f *FileConverter) drainingBefore(in io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := f.drain(); err != nil {
			return 0, err
		}
		return in.Read(p)
	})
}

// mostPending bounds the output that waits for a read.
const mostPending = 1 << 20

func (f *FileConverter) record(record []byte) error {
	if len(f.pending.buffer) > mostPending {
		if err := f.drain(); err != nil {
			return err
		}
	}
	rows, err := f.converter.convert(record, &f.pending)
	if rows > 0 && f.stats.Rows < topLines && f.converter.writer.looksLikeHeader(f.pending.last()) {
		f.pending.undo()
		err = serde.Bad(serde.FaultUnwritable, "the row repeats the column names, and this near the top of a file could be read back as a header")
	}
	if f.stats.Messages++; err != nil {
		return err
	}
	if f.converter.count(&f.stats, rows); rows > 0 {
		f.source.accept(record)
	}
	return nil
}

// SetTime says when the next file was written, for a table whose times lack a year.
// The zero time stands for a live feed.
func (f *FileConverter) SetTime(written time.Time) {
	f.written = written
	for _, c := range append(f.helpers, f.converter) {
		c.reader.setTime(written)
	}
}

// SetPath says where the next file lies, for [Options.FolderColumns].
func (f *FileConverter) SetPath(path string) error { return f.converter.setPath(path) }

// drain writes what is pending, but holds a header back until a row follows it.
func (f *FileConverter) drain() error {
	if len(f.pending.buffer) == 0 || f.stats.Rows == 0 {
		return nil
	}
	return f.writePending()
}

func (f *FileConverter) writePending() error {
	_, err := f.out.Write(f.pending.buffer)
	f.pending.buffer = f.pending.buffer[:0]
	return err
}

// Close writes what is still held, and any footer. Before that, nothing is written unless
// there is a row. It does not close the underlying writer.
func (f *FileConverter) Close() error {
	err := f.converter.writer.endFile(&f.pending)
	if len(f.pending.buffer) == 0 {
		return err
	}
	return errors.Join(err, f.writePending())
}

// Stats returns the counts so far.
func (f *FileConverter) Stats() Stats { return f.stats }

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
