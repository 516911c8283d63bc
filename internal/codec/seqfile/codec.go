package seqfile

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/streamserde/streamserde/internal/codec/compression"
)

// A Codec is one of Hadoop's ways to compress.
type Codec uint8

// The codecs. Bzip2 can only be read.
const (
	None Codec = iota
	Deflate
	Gzip
	Snappy
	LZ4
	Zstd
	Bzip2
)

const codecPackage = "org.apache.hadoop.io.compress."

var codecs = [...]struct{ name, class, extension string }{
	None:    {name: "none"},
	Deflate: {"deflate", "DefaultCodec", ".deflate"},
	Gzip:    {"gzip", "GzipCodec", ".gz"},
	Snappy:  {"snappy", "SnappyCodec", ".snappy"},
	LZ4:     {"lz4", "Lz4Codec", ".hadoop.lz4"},
	Zstd:    {"zstd", "ZStandardCodec", ".zst"},
	Bzip2:   {"bzip2", "BZip2Codec", ".bz2"},
}

func (c Codec) String() string { return codecs[c].name }

// FindCodec takes a codec's name in any letter case, or its Java class.
func FindCodec(name string) (Codec, bool) {
	for i, c := range codecs {
		if strings.EqualFold(name, c.name) || c.class != "" && name == codecPackage+c.class {
			return Codec(i), true
		}
	}
	return Deflate, name == codecPackage+"DeflateCodec"
}

// A decompressor keeps a codec's working memory, as a file may compress each record apart.
type decompressor struct {
	codec  Codec
	limit  int
	blocks compression.Blocks
	zstd   *zstd.Decoder
	packed bytes.Reader
	capped io.LimitedReader
}

// decompress returns what packed holds, in room's memory if that is large enough.
func (e *decompressor) decompress(room, packed []byte) ([]byte, error) {
	e.packed.Reset(packed)
	switch e.codec {
	case Deflate:
		return e.decompressZlib(room, packed)
	case Gzip:
		return e.blocks.Decompress(compression.BlockGzip, room, packed, e.limit)
	case Snappy:
		return e.blocks.Decompress(compression.BlockHadoopSnappy, room, packed, e.limit)
	case LZ4:
		return e.blocks.Decompress(compression.BlockHadoopLZ4, room, packed, e.limit)
	case Zstd:
		return e.decompressZstd(room)
	default:
		return e.readAll(room, bzip2.NewReader(&e.packed))
	}
}

// decompressZlib strips zlib's framing itself, so that it gets a raw block's size limit and buffer reuse.
func (e *decompressor) decompressZlib(room, packed []byte) ([]byte, error) {
	const headSize, sumSize = 2, 4
	if len(packed) < headSize+sumSize || binary.BigEndian.Uint16(packed)%31 != 0 {
		return nil, errors.New("the deflate data has no zlib header")
	}
	end := len(packed) - sumSize
	plain, err := e.blocks.Decompress(compression.BlockDeflate, room, packed[headSize:end], e.limit)
	if err == nil && adler32.Checksum(plain) != binary.BigEndian.Uint32(packed[end:]) {
		return nil, errors.New("the deflate data does not match its checksum")
	}
	return plain, err
}

// decompressZstd streams, since Hadoop's frames do not give their size.
func (e *decompressor) decompressZstd(room []byte) (_ []byte, err error) {
	if e.zstd == nil { // with a concurrency of one it needs no closing
		if e.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBlockPart)); err != nil {
			return nil, err
		}
	}
	if err := e.zstd.Reset(&e.packed); err != nil {
		return nil, err
	}
	return e.readAll(room, e.zstd)
}

func (e *decompressor) readAll(room []byte, stream io.Reader) ([]byte, error) {
	e.capped = io.LimitedReader{R: stream, N: int64(e.limit) + 1}
	plain := bytes.NewBuffer(room[:0])
	if _, err := plain.ReadFrom(&e.capped); err != nil {
		return nil, fmt.Errorf("the %s data is damaged (%s)", e.codec, err.Error())
	}
	if plain.Len() > e.limit {
		return nil, fmt.Errorf("the %s data holds more than the %d bytes that it may", e.codec, e.limit)
	}
	return plain.Bytes(), nil
}
