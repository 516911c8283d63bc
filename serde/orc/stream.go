package orc

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/streamserde/streamserde/internal/codec/compression"
)

// A source is a file, as all its streams share it.
type source struct {
	file          *io.SectionReader
	codec         compression.BlockCodec
	chunkSize     int
	blocks        compression.Blocks
	packed, plain []byte // room for one chunk

	held, maxHeld int64 // bytes, in the streams' chunks and in dictionaries

	// err is the first fault in any stream. From then on, all give zeros, so that
	// a reader need check only where it loops.
	err error
}

func (s *source) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// hold counts memory that a stream or a dictionary has taken.
func (s *source) hold(bytes int) {
	if s.held += int64(bytes); s.held > s.maxHeld {
		s.fail(fmt.Errorf("its columns need more than %d bytes of memory at once; raise limits.record_bytes, or read fewer", s.maxHeld))
	}
}

// readAt reads a part of the file that is known to be small, into room if it fits.
func (s *source) readAt(room []byte, start, end int64) ([]byte, error) {
	room = slices.Grow(room[:0], int(end-start))[:end-start]
	n, err := s.file.ReadAt(room, start)
	switch {
	case n == len(room):
		return room, nil
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file became shorter while it was read")
	default:
		return nil, err
	}
}

var errShortStream = errors.New("a stream ends before its values do")

// A stream gives the bytes of a part of a file, and holds one chunk of them.
type stream struct {
	from      *source
	next, end int64 // what is left in the file
	chunk     []byte
	at        int // in chunk
}

func (s *stream) open(from *source, start, end int64) {
	*s = stream{from: from, next: start, end: end, chunk: s.chunk[:0]}
}

// isDrained reports whether no bytes are left. If any are, the chunk has some.
func (s *stream) isDrained() bool {
	for s.at == len(s.chunk) {
		if s.next == s.end || s.from.err != nil {
			return true
		}
		chunk, err := s.nextChunk()
		s.from.fail(err)
		s.from.hold(cap(chunk) - cap(s.chunk))
		s.chunk, s.at = chunk, 0
	}
	return false
}

const chunkHeader = 3

func (s *stream) nextChunk() ([]byte, error) {
	from := s.from
	if from.codec == compression.BlockNone {
		return s.take(s.chunk, min(int64(from.chunkSize), s.end-s.next))
	}
	header, err := s.take(s.chunk, chunkHeader)
	if err != nil {
		return nil, err
	}
	size := int64(header[0])>>1 | int64(header[1])<<7 | int64(header[2])<<15
	if isPlain := header[0]&1 == 1; isPlain {
		return s.take(header, size)
	}
	if from.packed, err = s.take(from.packed, size); err != nil {
		return nil, err
	}
	// A codec may take room for the largest chunk, which few streams need.
	from.plain, err = from.blocks.Decompress(from.codec, from.plain, from.packed, from.chunkSize)
	return append(header[:0], from.plain...), err
}

func (s *stream) take(room []byte, size int64) ([]byte, error) {
	if size > s.end-s.next {
		return nil, errors.New("a chunk runs past the end of its stream")
	}
	s.next += size
	return s.from.readAt(room, s.next-size, s.next)
}

func (s *stream) byte() byte {
	if s.at == len(s.chunk) && s.isDrained() {
		s.from.fail(errShortStream)
		return 0
	}
	s.at++
	return s.chunk[s.at-1]
}

// some returns from 1 to most bytes, which last until the next call, or none after a fault.
func (s *stream) some(most uint64) []byte {
	if s.isDrained() {
		s.from.fail(errShortStream)
		return nil
	}
	start := s.at
	s.at += int(min(most, uint64(len(s.chunk)-start)))
	return s.chunk[start:s.at]
}

// appendNext grows dst only as the bytes arrive, since n may be false.
func (s *stream) appendNext(dst []byte, n uint64) []byte {
	for n > 0 && s.from.err == nil {
		part := s.some(n)
		dst, n = append(dst, part...), n-uint64(len(part))
	}
	return dst
}

func (s *stream) skip(n uint64) {
	for n > 0 && s.from.err == nil {
		n -= uint64(len(s.some(n)))
	}
}

func (s *stream) appendRest(dst []byte, limit int) []byte {
	for !s.isDrained() {
		if len(dst)+len(s.chunk)-s.at > limit {
			s.from.fail(fmt.Errorf("it holds more than the %d bytes that it may", limit))
			break
		}
		dst, s.at = append(dst, s.chunk[s.at:]...), len(s.chunk)
	}
	return dst
}

func (s *stream) varint() (n uint64) {
	for shift := 0; shift < 64; shift += 7 {
		b := s.byte()
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
	s.from.fail(errors.New("an integer has more than 64 bits"))
	return 0
}

func (s *stream) bigEndian(size int) (n uint64) {
	for range size {
		n = n<<8 | uint64(s.byte())
	}
	return n
}

func (s *stream) littleEndian(size int) (n uint64) {
	for i := range size {
		n |= uint64(s.byte()) << (8 * i)
	}
	return n
}
