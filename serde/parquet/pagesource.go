package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/streamserde/streamserde/internal/codec/compression"
)

// pageBudget bounds the pages of all columns that are in memory at once. DuckDB writes
// single pages of up to about 100 MB.
const pageBudget = 1 << 30

// A pageSource reads pages' bodies for all of a file's columns, within one memory budget.
type pageSource struct {
	file   *io.SectionReader
	blocks compression.Blocks
	packed []byte

	budget, spent int64
	// isMessage keeps every page charged to the budget, as all of a message's rows are held.
	isMessage bool
}

// A limitError is for a file that may be sound, but takes too much.
type limitError struct{ error }

func (s *pageSource) spend(bytes int) error {
	if s.spent += int64(bytes); s.spent <= s.budget {
		return nil
	} else if s.isMessage {
		return limitError{fmt.Errorf("the Parquet message's pages expand to more than %d bytes; raise limits.record_bytes", s.budget)}
	}
	return limitError{fmt.Errorf("the Parquet file's pages need more than %d bytes of memory at once; write smaller pages, or raise limits.record_bytes", s.budget)}
}

// A pageBuffer holds a column's page, or its dictionary.
type pageBuffer struct {
	body    []byte
	charged int // to the budget
}

// read puts the body at offset in room, decompressed. The caller has checked that it lies in the file.
func (s *pageSource) read(room *pageBuffer, offset int64, h *pageHeader, codec codecID) error {
	size := max(h.plainSize, h.size)
	if s.isMessage {
		room.charged = 0
	} else if size < room.charged/4 && room.charged > 1<<20 { // a large page was the exception
		s.spent -= int64(room.charged)
		*room = pageBuffer{}
	}
	if size > room.charged {
		if err := s.spend(size - room.charged); err != nil {
			return err
		}
		room.charged = size
	}
	s.packed = slices.Grow(s.packed[:0], h.size)[:h.size]
	if err := readAt(s.file, s.packed, offset); err != nil {
		return readError{err}
	}
	if h.hasChecksum && crc32.ChecksumIEEE(s.packed) != h.checksum {
		return errors.New("a page does not match its checksum")
	}
	levels := int64(h.repBytes) + int64(h.defBytes)
	if levels > int64(min(h.size, h.plainSize)) {
		return errors.New("a page's levels are longer than the page")
	}
	packed, want := s.packed[levels:], h.plainSize-int(levels)
	if h.uncompressed || len(packed) == 0 {
		codec = codecNone
	}
	body, err := s.blocks.Decompress(blockCodecs[codec], room.body, packed, want)
	if codec == codecLZ4 && (err != nil || len(body) != want) { // older Arrow wrote it with no framing
		body, err = s.blocks.Decompress(compression.BlockLZ4, room.body, packed, want)
	}
	if err != nil {
		return err
	} else if len(body) != want {
		return fmt.Errorf("a page holds %d bytes, and claims %d", len(body), want)
	}
	body = append(body, s.packed[:levels]...) // after the values, which need not move
	room.body = body
	return nil
}

// A readError is the failure of the file itself, and says nothing of its contents.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }
