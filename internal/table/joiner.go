package table

import (
	"cmp"
	"errors"
	"io"

	"github.com/streamserde/streamserde/serde/lines"
)

// A Line is one that a [Cutter] gave, or the error in place of one. It lasts until the next is read.
type Line struct {
	Lines
	Text, End []byte
	Err       error
}

// A Joiner makes records of lines, by the table's record_start. Lines above the
// first start make a record too, which the reader refuses.
type Joiner struct {
	transcoder *transcoder
	start      *startMatcher
	read       func() Line
	limit      int

	joined []byte

	// What has been read past the last record: the blank lines that followed it,
	// which are no part of it, and then one more line.
	blanks, blankLine int
	ahead             Line
	isAhead, isLine   bool
}

// NewJoiner returns a joiner of the lines that read takes from c, or nil for a table
// with no record_start. A record of more than limit bytes is bad, and is not held.
func (c *Cutter) NewJoiner(limit int, read func() Line) *Joiner {
	start := newStartMatcher(c.transcoder.table)
	if start == nil {
		return nil
	}
	return &Joiner{transcoder: &c.transcoder, start: start, read: read, limit: limit}
}

// Reset forgets what was read ahead.
func (j *Joiner) Reset() { j.blanks, j.isAhead = 0, false }

// Next returns a record, which lasts until the call after. Errors are as for [serde.Splitter].
func (j *Joiner) Next() ([]byte, Lines, error) {
	if j.blanks > 0 {
		j.blanks, j.blankLine = j.blanks-1, j.blankLine+1
		return nil, Lines{j.blankLine, j.blankLine}, nil
	}
	if !j.isAhead {
		j.ahead, j.isLine = j.line()
	}
	first := j.ahead
	j.isAhead = false
	if !j.isLine {
		return nil, first.Lines, first.Err
	}
	if len(first.Text) == 0 && first.Err == nil {
		if begins, _ := j.begins(first); !begins {
			return nil, first.Lines, nil
		}
	}
	return j.join(first)
}

// join reads up to the next start. Past the limit it only looks for that.
func (j *Joiner) join(first Line) ([]byte, Lines, error) {
	j.joined = append(append(j.joined[:0], first.Text...), first.End...)
	at, length, fault := first.Lines, len(first.Text), first.Err
	for {
		j.ahead, j.isLine = j.line()
		line := j.ahead
		if !j.isLine && isFailure(line.Err) {
			j.blanks = 0
			return nil, at, line.Err // the record may lack lines
		} else if !j.isLine {
			break
		}
		begins, err := j.begins(line)
		if begins {
			break
		}
		fault = cmp.Or(fault, line.Err, err)
		j.blanks++
		if len(line.Text) > 0 {
			at.Last, length, j.blanks = line.Last, len(j.joined)+len(line.Text), 0
		}
		if len(j.joined) <= j.limit {
			j.joined = append(append(j.joined, line.Text...), line.End...)
		}
	}
	j.isAhead, j.blankLine = true, at.Last
	switch {
	case fault != nil:
		return nil, at, fault
	case length > j.limit:
		return nil, at, tooLong("the record", j.limit)
	default:
		return j.joined[:length], at, nil
	}
}

func (j *Joiner) begins(line Line) (bool, error) {
	return j.start.begins(j.transcoder.Text(line.Text))
}

// line reads the next. Of a line that is too long it takes the start, which says
// whose line it is.
func (j *Joiner) line() (p Line, isLine bool) {
	if p = j.read(); p.Err == nil || errors.Is(p.Err, io.EOF) {
		return p, p.Err == nil
	}
	long, isLong := errors.AsType[*lines.LongLineError](p.Err)
	if isLong {
		p.Text = long.Head
	}
	return p, isLong
}

// isFailure reports whether err is neither the input's end nor a bad record.
func isFailure(err error) bool { return !errors.Is(err, io.EOF) && !IsBadRecord(err) }
