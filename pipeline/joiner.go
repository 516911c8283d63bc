package pipeline

import (
	"cmp"
	"errors"
	"io"

	"github.com/streamserde/streamserde/serde/lines"
)

// A piece is a line, or the error in place of one. Its text lasts until the next is read.
type piece struct {
	place
	text, end []byte
	err       error
}

// A joiner makes records of lines, by the table's record_start. Lines above the
// first start make a record too, which the reader refuses.
type joiner struct {
	reader *reader
	read   func() piece
	limit  int

	joined []byte

	// What has been read past the last record: the blank lines that followed it,
	// which are no part of it, and then one piece.
	blanks, blankLine int
	ahead             piece
	isAhead, isLine   bool
}

func (j *joiner) reset() { j.blanks, j.isAhead = 0, false }

// next returns a record, which lasts until the call after. Errors are as for [serde.Splitter].
func (j *joiner) next() ([]byte, place, error) {
	if j.blanks > 0 {
		j.blanks, j.blankLine = j.blanks-1, j.blankLine+1
		return nil, place{j.blankLine, j.blankLine}, nil
	}
	if !j.isAhead {
		j.ahead, j.isLine = j.line()
	}
	first := j.ahead
	j.isAhead = false
	if !j.isLine {
		return nil, first.place, first.err
	}
	if len(first.text) == 0 && first.err == nil {
		if begins, _ := j.begins(first); !begins {
			return nil, first.place, nil
		}
	}
	return j.join(first)
}

// join reads up to the next start. Past the limit it only looks for that.
func (j *joiner) join(first piece) ([]byte, place, error) {
	j.joined = append(append(j.joined[:0], first.text...), first.end...)
	at, length, fault := first.place, len(first.text), first.err
	for {
		j.ahead, j.isLine = j.line()
		line := j.ahead
		if !j.isLine && isFailure(line.err) {
			j.blanks = 0
			return nil, at, line.err // the record may lack lines
		} else if !j.isLine {
			break
		}
		begins, err := j.begins(line)
		if begins {
			break
		}
		fault = cmp.Or(fault, line.err, err)
		if j.blanks++; len(line.text) > 0 {
			at.last, length, j.blanks = line.last, len(j.joined)+len(line.text), 0
		}
		if len(j.joined) <= j.limit {
			j.joined = append(append(j.joined, line.text...), line.end...)
		}
	}
	j.isAhead, j.blankLine = true, at.last
	switch {
	case fault != nil:
		return nil, at, fault
	case length > j.limit:
		return nil, at, tooLong("the record", j.limit)
	default:
		return j.joined[:length], at, nil
	}
}

func (j *joiner) begins(line piece) (bool, error) {
	return j.reader.starter.begins(j.reader.text(line.text))
}

// line reads a piece. Of a line that is too long it takes the start, which says
// whose line it is.
func (j *joiner) line() (p piece, isLine bool) {
	if p = j.read(); p.err == nil || errors.Is(p.err, io.EOF) {
		return p, p.err == nil
	}
	long, isLong := errors.AsType[*lines.LongLineError](p.err)
	if isLong {
		p.text = long.Head
	}
	return p, isLong
}

// isFailure reports whether err is neither the input's end nor a bad record.
func isFailure(err error) bool { return !errors.Is(err, io.EOF) && !isBadRecord(err) }

// A place is the lines on which a record begins and ends.
type place struct{ first, last int }
