package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/streamserde/streamserde/internal/codec/compression"
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

const (
	maxHeaderBytes = 2 * maxSchemaBytes
	// blockAllowance is what a block may hold beyond limits.record_bytes.
	blockAllowance = 1 << 20
)

var errCut = errors.New("the file is cut short")

// A source reads a container's outer structure.
type source struct {
	in       *bufio.Reader
	at, size int64
	metadata map[string]string
	sync     [syncSize]byte
}

func (s *source) ReadByte() (byte, error) {
	s.at++
	return s.in.ReadByte()
}

func (s *source) long() (int64, error) {
	n, err := binary.ReadVarint(s)
	return n, cutAtEOF(err)
}

func cutAtEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCut
	}
	return err
}

// read returns the next size bytes in room's memory.
func (s *source) read(room []byte, size int64) ([]byte, error) {
	if size < 0 || size > s.size-s.at {
		return nil, fmt.Errorf("%w, or corrupt: %d bytes should follow byte %d of %d", errCut, size, s.at, s.size)
	}
	room = slices.Grow(room[:0], int(size)+scan.Slack)[:size]
	_, err := io.ReadFull(s.in, room)
	s.at += size
	return room, cutAtEOF(err)
}

// openSource reads a file's header.
func openSource(file *io.SectionReader, nesting int) (*source, *schema, error) {
	s := &source{in: bufio.NewReader(io.NewSectionReader(file, 0, file.Size())), size: file.Size(), metadata: map[string]string{}}
	start, err := s.read(nil, min(s.size, int64(len(magic))))
	if err != nil {
		return nil, nil, err
	}
	if string(start) != magic {
		return nil, nil, fmt.Errorf("this is not an Avro container file, as it begins with %s and not %q", show.Quote(start), magic)
	}
	if err = s.readMetadata(); err == nil {
		start, err = s.read(start, syncSize)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the Avro header: %w", err)
	}
	copy(s.sync[:], start)
	writer, err := parseRecord(nesting, s.metadata[schemaKey])
	if err != nil {
		return nil, nil, fmt.Errorf("the Avro header: %w", err)
	}
	return s, writer, nil
}

func (s *source) readMetadata() error {
	for {
		count, err := s.long()
		if err == nil && count < 0 {
			count = -count
			_, err = s.long()
		}
		if err != nil || count == 0 {
			return err
		}
		for range count {
			key, err := s.headerText()
			if err != nil {
				return err
			}
			if s.metadata[key], err = s.headerText(); err != nil {
				return err
			}
		}
	}
}

func (s *source) headerText() (string, error) {
	size, err := s.long()
	if err != nil {
		return "", err
	}
	if size > maxHeaderBytes-s.at {
		return "", fmt.Errorf("it is corrupt, or longer than %d bytes", maxHeaderBytes)
	}
	text, err := s.read(nil, size)
	return string(text), err
}

func fileColumns(file *io.SectionReader) ([]serde.Field, error) {
	nesting := serde.Limits{}.WithDefaults().Nesting
	_, writer, err := openSource(file, nesting)
	if err != nil {
		return nil, err
	}
	return columnsOf(writer, nesting)
}

// A fileReader holds one block of a file.
type fileReader struct {
	source  *source
	decoder decoder
	plan    *readPlan

	compression   string
	blocks        compression.Blocks
	packed, plain []byte
	marker        []byte
	blockAt       int64
	rowsLeft      int64
}

func (c *codec) OpenFile(file *io.SectionReader) (serde.RowReader, error) {
	s, writer, err := openSource(file, c.table.Limits.Nesting)
	if err != nil {
		return nil, err
	}
	r := &fileReader{source: s, decoder: decoder{codec: c}, compression: cmp.Or(s.metadata[codecKey], "null")}
	if _, known := blockCodecs[r.compression]; !known && r.compression != "bzip2" {
		return nil, fmt.Errorf("the file is compressed with %s; only null, deflate, snappy, zstandard and bzip2 are read", show.Quote([]byte(r.compression)))
	}
	if r.decoder.clock, err = clockOf(s.metadata); err != nil {
		return nil, err
	}
	if r.plan, err = c.resolve(writer); err != nil {
		return nil, fmt.Errorf("the file's schema does not fit the table: %w", err)
	}
	return r, nil
}

func (r *fileReader) ReadRow(row *serde.Row) error {
	d := &r.decoder
	for r.rowsLeft == 0 {
		if left := len(d.data) - d.at; left > 0 {
			return r.inBlock(fmt.Errorf("it is corrupt: %d bytes are left after its rows", left))
		}
		if r.source.at == r.source.size {
			return io.EOF
		}
		if err := r.nextBlock(); err != nil {
			return r.inBlock(err)
		}
	}
	r.rowsLeft--
	start := d.at
	err := d.row(r.plan, row)
	if err != nil && d.err == nil { // only a value is at fault, so the next row can be found
		d.at = start
		d.skip(r.plan.writer, d.table.Limits.Nesting)
	}
	switch limit := d.table.Limits.RecordBytes; {
	case d.err != nil:
		return r.inBlock(fmt.Errorf("a row cannot be followed: %v", d.err)) //nolint:errorlint // as a bad record, it would let reading go on
	case err == nil && d.at-start > limit:
		return rowTooLong(limit)
	default:
		return err
	}
}

func (r *fileReader) inBlock(err error) error {
	return fmt.Errorf("the Avro block at byte %d: %w", r.blockAt, err)
}

func (r *fileReader) nextBlock() error {
	s, limits := r.source, r.decoder.table.Limits
	limit := limits.RecordBytes + blockAllowance
	r.blockAt = s.at
	count, countErr := s.long()
	size, err := s.long()
	if err = cmp.Or(countErr, err); err != nil {
		return err
	}
	if size > int64(limit) && size <= s.size-s.at {
		return fmt.Errorf("it has %d bytes, and the most is 1 MiB over limits.record_bytes, which is %d", size, limits.RecordBytes)
	}
	if r.packed, err = s.read(r.packed, size); err != nil {
		return err
	}
	if r.marker, err = s.read(r.marker, syncSize); err != nil {
		return err
	}
	if !bytes.Equal(r.marker, s.sync[:]) {
		return errors.New("it is corrupt: the file's sync marker does not follow it")
	}
	plain, err := r.expand(limit)
	if err != nil {
		return err
	}
	most := int64(len(plain))
	if r.plan.writer.isEmpty {
		most = max(blockSize, int64(limits.Values))
	}
	if count < 0 || count > most {
		return fmt.Errorf("it is corrupt: it claims %d rows in %d bytes", count, len(plain))
	}
	r.rowsLeft = count
	r.decoder.reset(plain, 0)
	return nil
}

func (r *fileReader) expand(limit int) (_ []byte, err error) {
	packed, checksum := r.packed, []byte(nil)
	switch r.compression {
	case "null":
		return packed, nil
	case "snappy":
		if len(packed) < crc32.Size {
			return nil, errors.New("it is corrupt: it has no checksum")
		}
		packed, checksum = packed[:len(packed)-crc32.Size], packed[len(packed)-crc32.Size:]
	}
	if r.compression == "bzip2" {
		r.plain, err = expandBzip2(r.plain, packed, limit)
	} else {
		r.plain, err = r.blocks.Decompress(blockCodecs[r.compression], r.plain, packed, limit)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w (a block may hold 1 MiB over limits.record_bytes)", err)
	case checksum != nil && binary.BigEndian.Uint32(checksum) != crc32.ChecksumIEEE(r.plain):
		return nil, errors.New("it is corrupt: its checksum is wrong")
	default:
		return r.plain, nil
	}
}

func expandBzip2(room, packed []byte, limit int) ([]byte, error) {
	plain := bytes.NewBuffer(room[:0])
	_, err := plain.ReadFrom(io.LimitReader(bzip2.NewReader(bytes.NewReader(packed)), int64(limit)+1))
	if err == nil && plain.Len() > limit {
		err = fmt.Errorf("a block of bzip2 holds more than the %d bytes that it may", limit)
	}
	return plain.Bytes(), cutAtEOF(err)
}
