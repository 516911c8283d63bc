package directory

import (
	"errors"
	"io"
	"os"
	"sync"

	"github.com/streamserde/streamserde/internal/codec/compression"
	"github.com/streamserde/streamserde/pipeline"
)

const (
	writeBytes = 64 << 10
	// compressorBytes is a rough measure of the memory that a compressor takes.
	compressorBytes = 1 << 20
)

// A file is one of a batch's, under its hidden name. Its partition writes it, and any
// other may finish it to make room.
type file struct {
	dir            *Directory
	hidden, folder string

	mu         sync.Mutex
	finished   bool
	err        error                 // the first failure, which spoils the batch
	encoder    *pipeline.FileEncoder // nil before the first row, and once it is finished
	disk       *os.File
	compressor io.WriteCloser
	bytes      int64 // on the disk
	rows       int
}

// fill adds rows until the file is full or was finished. It returns how many it has
// dealt with, and about how large the file would be now.
func (f *file) fill(rows []*pipeline.Message, add func(*pipeline.FileEncoder, *pipeline.Message) error) (n int, size int64, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.finished {
		return 0, 0, f.err
	}
	if f.encoder == nil {
		f.spoil(f.start())
	}
	// An encoder may have to walk its columns to say what it holds.
	const measureEvery = 16
	for limit := int64(f.dir.cfg.FileBytes); n < len(rows) && f.err == nil && size < limit; n++ {
		if f.err = add(f.encoder, rows[n]); f.err == nil && f.encoder.Ready() >= writeBytes {
			f.spoil(f.drain())
		}
		if n%measureEvery == 0 || n == len(rows)-1 {
			size = f.bytes + int64(f.encoder.Ready()+f.encoder.Held())
		}
	}
	switch {
	case f.err != nil:
	case size >= int64(f.dir.cfg.FileBytes):
		f.end()
	case f.dir.cfg.Compression != "":
		f.dir.cfg.Files.note(f, f.encoder.Held()+f.encoder.Ready()+compressorBytes)
	default:
		f.dir.cfg.Files.note(f, f.encoder.Held()+f.encoder.Ready())
	}
	return n, size, f.err
}

func (f *file) spoil(err error) {
	if err != nil && f.err == nil {
		f.err = f.dir.explainOpen(err)
	}
}

func (f *file) start() (err error) {
	if f.disk, err = create(f.dir.root, f.hidden); err != nil {
		return err
	}
	f.encoder = f.dir.cfg.Conversion.NewFileEncoder()
	f.compressor, err = compression.NewWriter(f.dir.cfg.Compression, counter{f.disk, &f.bytes})
	return err
}

func (f *file) drain() error {
	_, err := f.encoder.WriteTo(f.compressor)
	return err
}

// finish completes and syncs the file. It may be called again.
func (f *file) finish() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.end()
	return f.err
}

func (f *file) end() {
	if f.encoder != nil && f.err == nil {
		f.rows = f.encoder.Rows()
		if f.spoil(f.encoder.End()); f.err == nil {
			f.spoil(f.drain())
		}
		f.spoil(f.compressor.Close())
		f.spoil(syncAndClose(f.disk))
		f.disk = nil
	}
	f.close()
}

// discard closes the file, whole or not.
func (f *file) discard() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.close()
}

func (f *file) close() {
	if f.disk != nil {
		f.err = errors.Join(f.err, f.disk.Close())
	}
	f.finished, f.encoder, f.disk, f.compressor = true, nil, nil, nil
	f.dir.cfg.Files.forget(f)
}

type counter struct {
	io.Writer
	bytes *int64
}

func (c counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	*c.bytes += int64(n)
	return n, err
}
