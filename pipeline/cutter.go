package pipeline

import (
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/streamserde/streamserde/serde"
)

// A messageCutter cuts what is in memory already into records, so one that is too
// long comes whole, for a dead letter. Files go through a [fileSource].
type messageCutter struct {
	uncut  bytes.Reader
	lines  *cutter
	joiner *joiner // nil without record_start
}

func newMessageCutter(framer serde.Framer, r *reader) *messageCutter {
	lines := newCutter(framer, r)
	c := &messageCutter{lines: lines}
	if r.starter != nil {
		c.joiner = &joiner{reader: r, limit: math.MaxInt32, read: func() piece {
			text, err := lines.next()
			return piece{place{lines.first, lines.last}, text, lines.end, err}
		}}
	}
	return c
}

func (c *messageCutter) reset(text []byte) {
	c.uncut.Reset(text)
	if c.lines.reset(&c.uncut); c.joiner != nil {
		c.joiner.reset()
	}
}

// next returns the next record, which lasts until the call after. Errors are as for [serde.Splitter].
func (c *messageCutter) next() ([]byte, error) {
	if c.joiner == nil {
		return c.lines.next()
	}
	record, _, err := c.joiner.next()
	return record, err
}

// A cutter cuts a file or a message by its framing, and joins the lines of a record
// that its SerDe says goes on. Those that record_start joins are left to a [joiner].
type cutter struct {
	splitter  serde.Splitter
	reader    *reader
	multiline serde.Multiline // nil for most formats
	joined    []byte
	end       []byte // of the last line

	// The lines on which the last record began and ended.
	first, last int
}

func newCutter(framer serde.Framer, r *reader) *cutter {
	multiline, _ := r.table.codec.(serde.Multiline)
	if r.table.framing.headed() != nil {
		multiline = nil
	}
	return &cutter{splitter: framer.NewSplitter(), reader: r, multiline: multiline}
}

func (c *cutter) reset(in io.Reader) {
	c.splitter.Reset(in)
	c.first, c.last = 0, 0
}

// line returns the next line, whether or not it ends a record. Errors are as for
// [serde.Splitter].
func (c *cutter) line() (line, end []byte, err error) {
	line, end, err = c.splitter.Next()
	if c.last++; c.last == 1 {
		c.reader.begin(line)
	}
	c.first, c.end = c.last, end
	return line, end, err
}

// next returns the next record, which lasts until the call after.
func (c *cutter) next() ([]byte, error) {
	line, end, err := c.line()
	if c.multiline == nil || err != nil || !c.continues(line, false) {
		return line, err
	}
	first, limit := c.first, c.reader.table.def.Limits.RecordBytes
	defer func() { c.first = first }()
	for c.joined = append(c.joined[:0], line...); ; {
		whole := len(c.joined)
		c.joined = append(c.joined, end...)
		if line, end, err = c.line(); errors.Is(err, io.EOF) {
			c.last--
			return c.joined[:whole], nil // the SerDe says what is wrong with it
		} else if err != nil {
			return nil, err
		}
		if c.joined = append(c.joined, line...); len(c.joined) > limit || !c.continues(line, true) {
			return c.joined, nil
		}
	}
}

func (c *cutter) continues(line []byte, open bool) bool {
	text := c.reader.text(line)
	if rewritten, err := c.reader.rewriter.forward(text); err == nil {
		text = rewritten
	}
	return c.multiline.Continues(text, open)
}
