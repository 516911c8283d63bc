package seqfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/streamserde/streamserde/internal/support/show"
)

func (r *Reader) readHeader() error {
	head := r.read(len(Magic) + 1)
	switch {
	case r.ioErr == nil && !bytes.HasPrefix([]byte(Magic), head[:min(len(head), len(Magic))]):
		return fmt.Errorf("the file is not a SequenceFile: it begins with %s, and not %q", show.Quote(head), Magic)
	case r.err != nil:
		return r.explain(r.err)
	case head[len(Magic)] != version:
		return fmt.Errorf("the SequenceFile is of version %d, and only version %d can be read", head[len(Magic)], version)
	}
	keyClass, valueClass, codecClass := r.readClass(), r.readClass(), r.readCompression()
	for pairs := r.readInt(); pairs > 0 && r.err == nil; pairs-- { // of metadata
		r.skip(r.readLength())
		r.skip(r.readLength())
	}
	copy(r.sync[:], r.read(syncSize))
	if r.err != nil {
		return r.explain(r.err)
	}
	r.emptyKey = map[string]string{bytesClass: emptyBytes, textClass: "\x00", nullClass: ""}[keyClass]
	if r.isText = valueClass == textClass; !r.isText && valueClass != bytesClass {
		return fmt.Errorf("the SequenceFile's values are %s, and only BytesWritable and Text can be read", show.Quote([]byte(valueClass)))
	}
	var known bool
	if r.decompressor.codec, known = FindCodec(codecClass); !known || r.inBlocks && r.decompressor.codec == None {
		return fmt.Errorf("the SequenceFile's codec is %q, and only deflate, gzip, bzip2, snappy, lz4 and zstd can be read", show.Line(codecClass))
	}
	return nil
}

// readCompression notes whether the file is compressed by the block, and returns its codec's class.
func (r *Reader) readCompression() string {
	switch string(r.read(2)) {
	case "\x00\x00":
		return None.String()
	case "\x01\x00":
	case "\x01\x01":
		r.inBlocks = true
	default:
		r.fail(errors.New("its header names no known kind of compression"))
	}
	return r.readClass()
}

func (r *Reader) readClass() string {
	const maxClassName = 1024
	return string(r.readSized(maxClassName))
}
