package seqfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/streamserde/streamserde/internal/support/show"
)

func (r *Reader) readHeader() error {
	head, err := r.read(len(Magic) + 1)
	switch {
	case r.ioErr == nil && !bytes.HasPrefix([]byte(Magic), head[:min(len(head), len(Magic))]):
		return fmt.Errorf("the file is not a SequenceFile: it begins with %s, and not %q", show.Quote(head), Magic)
	case err != nil:
		return r.explain(err)
	case head[len(Magic)] != version:
		return fmt.Errorf("the SequenceFile is of version %d, and only version %d can be read", head[len(Magic)], version)
	}
	keyClass, valueClass, codecClass, err := r.readClasses()
	if err == nil {
		err = r.skipMetadata()
	}
	if err == nil {
		head, err = r.read(syncSize)
		copy(r.sync[:], head)
	}
	if err != nil {
		return r.explain(err)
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

func (r *Reader) readClasses() (key, value, codec string, err error) {
	if key, err = r.readClass(); err != nil {
		return "", "", "", err
	}
	if value, err = r.readClass(); err != nil {
		return "", "", "", err
	}
	flags, err := r.read(2)
	if err != nil {
		return "", "", "", err
	}
	if flags[0] > 1 || flags[1] > flags[0] {
		return "", "", "", errors.New("its header names no known kind of compression")
	}
	r.inBlocks, codec = flags[1] == 1, None.String()
	if flags[0] == 1 {
		codec, err = r.readClass()
	}
	return key, value, codec, err
}

func (r *Reader) readClass() (string, error) {
	const maxClassName = 1024
	name, err := r.readSized(maxClassName)
	return string(name), err
}

func (r *Reader) skipMetadata() error {
	pairs, err := r.readInt()
	for i := int64(0); i < 2*int64(pairs) && err == nil; i++ {
		var size int
		if size, err = readLength(&r.input); err == nil {
			err = r.skip(size)
		}
	}
	return err
}
