package avro

import (
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"

	"github.com/streamserde/streamserde/internal/codec/compression"
	"github.com/streamserde/streamserde/serde"
)

const (
	magic    = "Obj\x01"
	syncSize = 16

	schemaKey = "avro.schema"
	codecKey  = "avro.codec"

	// blockSize is where a block that is being written ends, after the row that passes it.
	blockSize = 64 << 10
)

var blockCodecs = map[string]compression.BlockCodec{
	"null": compression.BlockNone, "deflate": compression.BlockDeflate, "snappy": compression.BlockSnappy, "zstandard": compression.BlockZstd,
}

// A fileEncoder writes container files.
type fileEncoder struct {
	rows   encoder
	isOpen bool
	sync   [syncSize]byte

	block, packed []byte
	count         int64
	blocks        compression.Blocks
}

func (c *codec) NewFileEncoder() (serde.Encoder, error) {
	if c.unwritable != nil {
		return nil, c.unwritable
	}
	return &fileEncoder{rows: encoder{codec: c}}, nil
}

func (f *fileEncoder) Held() int { return len(f.block) }

func (f *fileEncoder) Encode(dst []byte, row *serde.Row) ([]byte, error) {
	block, err := f.rows.Encode(f.block, row)
	if err != nil {
		return dst, err
	}
	if limit := f.rows.table.Limits.RecordBytes; len(block)-len(f.block) > limit {
		return dst, rowTooLong(limit)
	}
	// The count is for rows that take no bytes.
	if f.block, f.count = block, f.count+1; len(block) < blockSize && f.count < blockSize {
		return dst, nil
	}
	return f.appendBlock(dst)
}

func rowTooLong(limit int) error {
	return serde.Bad(serde.FaultLimit, "the row is longer than limits.record_bytes, which is %d", limit)
}

func (f *fileEncoder) Flush(dst []byte) ([]byte, error) {
	dst, err := f.appendBlock(dst)
	f.isOpen = false
	return dst, err
}

func (f *fileEncoder) appendBlock(dst []byte) (_ []byte, err error) {
	if !f.isOpen {
		dst, f.isOpen = f.appendHeader(dst), true
	}
	if f.count == 0 {
		return dst, nil
	}
	packed := f.block
	if codec := blockCodecs[f.rows.compression]; codec != compression.BlockNone {
		if f.packed, err = f.blocks.Shrink(codec, f.packed[:0], f.block); err != nil {
			return dst, err
		}
		if codec == compression.BlockSnappy {
			f.packed = binary.BigEndian.AppendUint32(f.packed, crc32.ChecksumIEEE(f.block))
		}
		packed = f.packed
	}
	dst = append(appendBytes(binary.AppendVarint(dst, f.count), packed), f.sync[:]...)
	f.block, f.count = f.block[:0], 0
	return dst, nil
}

func (f *fileEncoder) appendHeader(dst []byte) []byte {
	// Without the last three, Hive would move times to its own zone and calendar.
	metadata := []string{schemaKey, f.rows.text, codecKey, f.rows.compression, zoneKey, "UTC", prolepticKey, "true", legacyZonesKey, "false"}
	dst = binary.AppendVarint(append(dst, magic...), int64(len(metadata)/2))
	for _, text := range metadata {
		dst = appendBytes(dst, []byte(text))
	}
	_, _ = rand.Read(f.sync[:]) // it never fails
	return append(append(dst, 0), f.sync[:]...)
}
