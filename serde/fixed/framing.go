package fixed

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// A framer cuts records of one length, with nothing between them.
type framer struct {
	length  int
	charset *charset.Charset
	space   []byte
	marks   [][]byte // the byte-order marks that may stand before the first record
}

func compileFraming(table *serde.Table) (serde.Framer, error) {
	r, err := newWidthUnit(table)
	if err != nil {
		return nil, err
	}
	f := &framer{charset: r.charset}
	f.space, _ = r.charset.Bytes(" ")
	if mark, known := r.charset.Bytes(charset.ByteOrderMark); known {
		f.marks = append(f.marks, mark)
	}
	if c := r.charset; c != nil && c.Mark != nil { // UTF-16 may come in either byte order
		f.marks = append(f.marks, []byte{c.Mark[1], c.Mark[0]})
	}
	f.length, err = recordLength(table, len(f.space))
	return f, err
}

func recordLength(table *serde.Table, unit int) (int, error) {
	if text, isSet := table.Properties[keyLength]; isSet {
		length, err := strconv.Atoi(strings.TrimSpace(text))
		switch limit := table.Limits.WithDefaults().RecordBytes; {
		case err != nil || length < 1 || length > limit:
			return 0, serde.Setting(keyLength, "expected a number of bytes from 1 to limits.record_bytes, which is %d; found %q", limit, text)
		case length%unit != 0:
			return 0, serde.Setting(keyLength, "is an odd number of bytes, which UTF-16 cannot fill")
		}
		return length, nil
	}
	if _, isSet := table.Properties[keyWidths]; !isSet {
		return 0, serde.Setting(keyLength, "is required by framing: fixed, unless the table has %s; give the bytes in each record", keyWidths)
	}
	l, err := newLayout(table)
	if err == nil && l.characters && !l.singleByte {
		return 0, serde.Setting(keyUnit, "framing: fixed counts bytes, and this charset's characters differ in size; give the widths in bytes, or set %s", keyLength)
	}
	return l.width, err
}

func (f *framer) Traits() serde.FramerTraits {
	return serde.FramerTraits{
		Details:      []serde.Detail{{Name: "record length", Value: strconv.Itoa(f.length) + " bytes, with no line ends"}},
		RecordLength: f.length,
		AppendPadded: f.appendPadded,
	}
}

// Append keeps to the length even for a record that it refuses, as hive mode
// writes that too, and all that follow would be out of place.
func (f *framer) Append(dst, record []byte) ([]byte, error) {
	dst = f.appendPadded(dst, record)
	if len(record) != f.length {
		return dst, serde.Bad(serde.FaultUnwritable, "the record would have %d bytes, and %s is %d", len(record), keyLength, f.length)
	}
	return dst, nil
}

// appendPadded appends text as a record, cut or filled up with spaces.
func (f *framer) appendPadded(dst, text []byte) []byte {
	end := len(dst) + f.length
	for dst = append(dst, text...); len(dst) < end; {
		dst = append(dst, f.space...)
	}
	return dst[:end]
}

func (f *framer) NewSplitter() serde.Splitter {
	const readSize, longestMark = 64 << 10, 4
	return &splitter{framer: f, in: bufio.NewReaderSize(nil, max(readSize, f.length+longestMark))}
}

type splitter struct {
	*framer
	in      *bufio.Reader
	current *charset.Charset // of this file or message
	started bool
	err     error // from in, once what came before it is used up
	rest    []byte
}

func (s *splitter) Reset(in io.Reader) {
	s.in.Reset(in)
	s.started, s.err = false, nil
}

func (s *splitter) Next() (record, end []byte, err error) {
	mark := 0
	if !s.started {
		s.started, mark = true, s.markLength()
	}
	record = s.peek(mark + s.length)
	_, _ = s.in.Discard(len(record)) // they are in the buffer
	switch {
	case len(record) == mark+s.length:
		return record, nil, nil
	case !errors.Is(s.err, io.EOF) || s.isLineEnd(record[mark:]):
		return nil, nil, s.err
	default:
		return nil, nil, serde.Bad(serde.FaultFields, "the last record, %s, is cut short: it has %d of its %d bytes; check %s, or if records end with line breaks, remove framing: fixed",
			show.Quote(s.decode(record[mark:])), len(record)-mark, s.length, keyLength)
	}
}

// peek returns the next n bytes, or all that are left. It reads no more after an error.
func (s *splitter) peek(n int) (next []byte) {
	if s.err != nil {
		next, _ = s.in.Peek(min(n, s.in.Buffered()))
		return next
	}
	next, s.err = s.in.Peek(n)
	return next
}

// markLength looks for a byte-order mark, which stays with the first record and
// does not count towards its length.
func (s *splitter) markLength() int {
	s.current = s.charset
	i := slices.IndexFunc(s.marks, func(mark []byte) bool { return bytes.Equal(s.peek(len(mark)), mark) })
	if i < 0 {
		return 0
	}
	s.current = s.charset.For(s.marks[i])
	return len(s.marks[i])
}

// isLineEnd reports whether all that follows the last record is nothing, or the
// line end that an editor adds.
func (s *splitter) isLineEnd(rest []byte) bool {
	text := s.decode(rest)
	return len(text) == 0 || string(text) == "\n" || string(text) == "\r\n"
}

func (s *splitter) decode(rest []byte) []byte {
	if s.current == nil {
		return rest
	}
	s.rest, _ = s.current.Decode(s.rest[:0], rest)
	return s.rest
}
