package seqfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// An input reads a file's bytes, and tracks the offset for errors.
type input struct {
	in     *bufio.Reader
	offset int64 // of the next byte
	ioErr  error // an I/O error, which does not mean that the file is corrupt
	stored []byte
}

// read returns the next n bytes, or with an error those that there are. Its buffer grows with what
// arrives, and not with what is claimed.
func (r *input) read(n int) ([]byte, error) {
	for r.stored = r.stored[:0]; len(r.stored) < n; {
		have := len(r.stored)
		more := min(n-have, max(have, 4096))
		r.stored = slices.Grow(r.stored, more)
		got, err := io.ReadFull(r.in, r.stored[have:have+more])
		r.stored, r.offset = r.stored[:have+got], r.offset+int64(got)
		if err != nil {
			return r.stored, r.check(err)
		}
	}
	return r.stored, nil
}

func (r *input) readSized(most int) ([]byte, error) {
	size, err := readLength(r)
	if err != nil {
		return nil, err
	} else if size > most {
		return nil, fmt.Errorf("a part claims %d bytes, where %d is the most it may have", size, most)
	}
	return r.read(size)
}

func (r *input) readInt() (int, error) {
	field, err := r.read(4)
	if err != nil {
		return 0, err
	} else if field[0] >= 0x80 {
		return 0, errLength
	}
	return int(binary.BigEndian.Uint32(field)), nil
}

func (r *input) skip(n int) error {
	n, err := r.in.Discard(n)
	r.offset += int64(n)
	return r.check(err)
}

// check records an I/O error other than the end of the file.
func (r *input) check(err error) error {
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		r.ioErr = err
	}
	return err
}

func (r *input) ReadByte() (byte, error) {
	next, err := r.read(1)
	if err != nil {
		return 0, err
	}
	return next[0], nil
}
