package main

import (
	"bytes"

	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/lazysimple"
)

// SampleSerDe is LazySimpleSerDe for a feed that is strewn with exclamation marks.
func init() {
	lazy, _ := serde.Lookup("lazysimple")
	serde.Register(serde.Format{
		Name:       "sample",
		Classes:    []string{"com.sec.hive.serde.SampleSerDe"},
		Text:       true,
		Properties: lazy.Properties,
		Compile: func(table *serde.Table) (serde.Codec, error) {
			inner, err := lazy.Compile(table)
			return sampleCodec{serde.Wrapper{Codec: inner}}, err
		},
	})
}

const noise = '!'

// sampleCodec has the inner codec's traits, such as its delimiter and its description.
type sampleCodec struct{ serde.Wrapper }

func (c sampleCodec) NewDecoder() serde.Decoder { return &sampleDecoder{inner: c.Codec.NewDecoder()} }

func (c sampleCodec) NewEncoder() (serde.Encoder, error) {
	inner, err := c.Codec.NewEncoder()
	return sampleEncoder{inner}, err
}

type sampleDecoder struct {
	inner serde.Decoder
	clean []byte // reused, so that a record costs no allocation
}

func (d *sampleDecoder) Decode(record []byte, rows *serde.Rows) error {
	d.clean = d.clean[:0]
	for _, b := range record {
		if b != noise {
			d.clean = append(d.clean, b)
		}
	}
	return d.inner.Decode(d.clean, rows)
}

func (d *sampleDecoder) Close() error { return serde.Close(d.inner) }

type sampleEncoder struct{ serde.Encoder }

// Encode refuses a row that would not read back.
func (e sampleEncoder) Encode(dst []byte, row *serde.Row) ([]byte, error) {
	start := len(dst)
	dst, err := e.Encoder.Encode(dst, row)
	if err == nil && bytes.IndexByte(dst[start:], noise) >= 0 {
		err = serde.Bad(serde.FaultUnwritable, "a value holds %q, which reading would strip", noise)
	}
	return dst, err
}
