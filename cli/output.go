package cli

import (
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/streamserde/streamserde/internal/codec/compression"
)

// An outputFile is created at its first write, so that a command which fails before
// its first row does not empty the file of that name.
type outputFile struct {
	name   string
	writer io.Writer // nil until then, unless it is stdout
	close  func() error
}

func (o *outputFile) create() error {
	if o.writer != nil {
		return nil
	}
	file, err := os.Create(o.name)
	if err != nil {
		return err
	}
	compressed, err := compression.NewWriter(o.name, file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	o.writer, o.close = compressed, func() error { return cmp.Or(compressed.Close(), file.Close()) }
	return nil
}

func (o *outputFile) Write(p []byte) (int, error) {
	if err := o.create(); err != nil {
		return 0, err
	}
	return o.writer.Write(p)
}

// Close leaves an empty file if nothing was written.
func (o *outputFile) Close() error {
	if err := o.create(); err != nil || o.close == nil {
		return err
	}
	return o.close()
}
