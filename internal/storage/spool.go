package storage

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// Spool copies a stream to a temporary file, for a format that is read out of order.
// The caller calls release when it is done.
func Spool(in io.Reader) (_ *io.SectionReader, release func(), _ error) {
	file, err := os.CreateTemp("", "streamserde-*")
	if err != nil {
		return nil, nil, fmt.Errorf("this format needs a temporary copy of a piped or compressed file; set TMPDIR to a folder with room: %w", err)
	}
	stillThere := os.Remove(file.Name()) != nil // Windows keeps a file that is open
	release = func() {
		if _ = file.Close(); stillThere {
			_ = os.Remove(file.Name())
		}
	}
	size, err := io.Copy(file, in)
	if err != nil {
		release()
		if errors.As(err, new(*os.PathError)) {
			err = fmt.Errorf("making a temporary copy, which this format needs of a piped or compressed file: %w", err)
		}
		return nil, nil, err
	}
	return io.NewSectionReader(file, 0, size), release, nil
}
