package table

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"

	"github.com/streamserde/streamserde/serde"
)

// A Cutter cuts a file or a message into records by the table's framing. It joins the lines of a
// record that its SerDe says goes on, and leaves those that record_start joins to a [Joiner].
type Cutter struct {
	Splitter serde.Splitter
	// Lines are those of the last record, and End is the end of the last of them.
	Lines Lines
	End   []byte

	transcoder transcoder
	continues  func(line []byte, open bool) bool // nil for most formats
	rewriter   rewriter
	joined     []byte
}

// Lines are the numbers, from 1, of the lines on which a record begins and ends.
type Lines struct{ First, Last int }

// NewFileCutter returns a cutter of the table's files, which must not be containers.
func (t *Table) NewFileCutter() *Cutter { return t.newCutter(t.framing.files) }

func (t *Table) newCutter(framer serde.Framer) *Cutter {
	c := &Cutter{Splitter: framer.NewSplitter(), transcoder: newTranscoder(t), rewriter: t.newRewriter()}
	if t.framing.traits.AppendFileHeader == nil {
		c.continues = t.traits.Continues
	}
	return c
}

// Reset starts on a file or a message.
func (c *Cutter) Reset(in io.Reader) {
	c.Splitter.Reset(in)
	c.Lines = Lines{}
}

// JoinsLines reports whether a record may have several lines, by the SerDe or by record_start.
func (c *Cutter) JoinsLines() bool {
	return c.continues != nil || c.transcoder.table.framing.start != nil
}

// NextLine returns the next line, whether or not it ends a record. Errors are as for [serde.Splitter].
func (c *Cutter) NextLine() (line []byte, err error) {
	line, c.End, err = c.Splitter.Next()
	c.Lines.Last++
	c.Lines.First = c.Lines.Last
	if c.Lines.Last == 1 {
		c.transcoder.Begin(line)
	}
	return line, err
}

// Next returns the next record, which lasts until the call after.
func (c *Cutter) Next() ([]byte, error) {
	line, err := c.NextLine()
	if c.continues == nil || err != nil || !c.recordGoesOn(line, false) {
		return line, err
	}
	first, limit := c.Lines.First, c.transcoder.table.def.Limits.RecordBytes
	defer func() { c.Lines.First = first }()
	c.joined = append(c.joined[:0], line...)
	for {
		whole := len(c.joined)
		c.joined = append(c.joined, c.End...)
		line, err = c.NextLine()
		if errors.Is(err, io.EOF) {
			c.Lines.Last--
			return c.joined[:whole], nil // The SerDe says what is wrong with it.
		} else if err != nil {
			return nil, err
		}
		c.joined = append(c.joined, line...)
		if len(c.joined) > limit || !c.recordGoesOn(line, true) {
			return c.joined, nil
		}
	}
}

func (c *Cutter) recordGoesOn(line []byte, open bool) bool {
	text := c.transcoder.Text(line)
	if rewritten, err := c.rewriter.forward(text); err == nil {
		text = rewritten
	}
	return c.continues(text, open)
}

// A MessageCutter cuts what is in memory already, so a record that is too long comes whole, for a dead letter.
type MessageCutter struct {
	uncut  bytes.Reader
	cutter *Cutter
	joiner *Joiner // nil without record_start
}

// NewMessageCutter returns nil for a table whose messages are one record each.
func (t *Table) NewMessageCutter() *MessageCutter {
	if !t.CutsMessages() {
		return nil
	}
	return t.newMessageCutter(t.framing.messages)
}

func (t *Table) newMessageCutter(framer serde.Framer) *MessageCutter {
	c := t.newCutter(framer)
	return &MessageCutter{cutter: c, joiner: c.NewJoiner(math.MaxInt32, func() Line {
		text, err := c.Next()
		return Line{c.Lines, text, c.End, err}
	})}
}

// Records yields the records of a message, each of which lasts until the next. An error is
// the last that it yields, as nothing says where the record after it would begin.
// The readers take the byte order of the first line, as a framing may put bytes of its own before a mark.
func (c *MessageCutter) Records(message []byte, readers ...*Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		c.reset(message)
		record, err := c.next()
		for _, r := range readers {
			r.Follow(c.cutter)
		}
		for !errors.Is(err, io.EOF) && yield(record, err) && err == nil {
			record, err = c.next()
		}
	}
}

func (c *MessageCutter) reset(message []byte) {
	c.uncut.Reset(message)
	c.cutter.Reset(&c.uncut)
	if c.joiner != nil {
		c.joiner.Reset()
	}
}

func (c *MessageCutter) next() ([]byte, error) {
	if c.joiner == nil {
		return c.cutter.Next()
	}
	record, _, err := c.joiner.Next()
	return record, err
}
