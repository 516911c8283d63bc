package seqfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// An input reads a file's bytes, and tracks the offset for errors. Its first failure
// sticks: from then on it reads nothing and every number is zero, so a caller checks only once.
type input struct {
	in     *bufio.Reader
	offset int64 // of the next byte
	err    error
	ioErr  error // an I/O error, which does not mean that the file is corrupt
	stored []byte
}

// fail keeps err, unless there has been a failure already.
func (r *input) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// read returns the next n bytes, or after a failure those that there were. Its buffer grows with what
// arrives, and not with what is claimed.
func (r *input) read(n int) []byte {
	for r.stored = r.stored[:0]; len(r.stored) < n && r.err == nil; {
		have := len(r.stored)
		more := min(n-have, max(have, 4096))
		r.stored = slices.Grow(r.stored, more)
		got, err := io.ReadFull(r.in, r.stored[have:have+more])
		r.stored, r.offset, r.err = r.stored[:have+got], r.offset+int64(got), r.check(err)
	}
	return r.stored
}

func (r *input) readLength() int {
	n, err := readLength(r)
	r.fail(err)
	return n
}

func (r *input) readSized(most int) []byte {
	size := r.readLength()
	if size > most {
		r.fail(fmt.Errorf("a part claims %d bytes, where %d is the most it may have", size, most))
	}
	return r.read(size)
}

func (r *input) readInt() int {
	field := r.read(4)
	if r.err != nil || field[0] >= 0x80 {
		r.fail(errLength)
		return 0
	}
	return int(binary.BigEndian.Uint32(field))
}

func (r *input) skip(n int) {
	n, err := r.in.Discard(n)
	r.offset += int64(n)
	r.fail(r.check(err))
}

// check records an I/O error other than the end of the file.
func (r *input) check(err error) error {
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		r.ioErr = err
	}
	return err
}

func (r *input) ReadByte() (byte, error) {
	next := r.read(1)
	if r.err != nil {
		return 0, r.err
	}
	return next[0], nil
}
