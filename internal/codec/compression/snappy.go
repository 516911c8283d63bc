package compression

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/s2"
)

// newSnappyReader refuses the two reserved kinds of chunk that are one bit away from
// data. The format would have them skipped, and no checksum covers that bit.
func newSnappyReader(r *bufio.Reader) (io.Reader, error) {
	refuse := func(io.Reader) error { return errors.New("a chunk is of a reserved kind") }
	return s2.NewReader(r, s2.ReaderSkippableCB(0x80, refuse), s2.ReaderSkippableCB(0x81, refuse)), nil
}

// A snappyWriter gives even an empty file a signature, which the library leaves out.
type snappyWriter struct {
	io.WriteCloser
	out    io.Writer
	signed bool
}

func newSnappyWriter(w io.Writer) (io.WriteCloser, error) {
	return &snappyWriter{WriteCloser: s2.NewWriter(w, s2.WriterSnappyCompat(), s2.WriterConcurrency(1)), out: w}, nil
}

func (w *snappyWriter) Write(p []byte) (int, error) {
	w.signed = w.signed || len(p) > 0
	return w.WriteCloser.Write(p)
}

func (w *snappyWriter) Close() error {
	err := w.WriteCloser.Close()
	if err == nil && !w.signed {
		w.signed = true
		_, err = io.WriteString(w.out, snappySignature)
	}
	return err
}
