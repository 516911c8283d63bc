package sink

import (
	"bytes"
	"crypto/rand"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/pipeline"
)

// A broker holds a batch against the topic's limit after compression, and the client
// before. A higher limit in the client would let ordinary batches grow too large. So an
// oversize record is compressed here. The client is given a stand-in of that smaller size,
// alone in its batch, and its compressor answers with the real record's bytes.

// A compressed record is all the records of its batch.
type compressed struct {
	data  []byte
	codec kgo.CompressionCodecType
}

var (
	// snappy is the client's default. Neither constructor fails with these options.
	snappy, _   = kgo.DefaultCompressor(kgo.SnappyCompression())
	zstdWriters = sync.Pool{New: func() any {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1))
		return w
	}}
)

// fits reports whether the topic takes a message, compressed if need be.
func (t *Target) fits(m *pipeline.Message) bool {
	return !t.isOversize(m) || wireSize(m) <= maxBatchBytes && t.compress(m) != nil
}

// compress returns nil unless the result fits the topic. It tries zstd only
// after snappy, which the topic's readers need in any case.
func (t *Target) compress(m *pipeline.Message) *compressed {
	record := kmsg.Record{Length: int32(recordSize(m)), Key: m.Key, Value: m.Value}
	for _, h := range m.Headers {
		record.Headers = append(record.Headers, kmsg.Header{Key: h.Key, Value: h.Value})
	}
	plain := record.AppendTo(make([]byte, 0, wireSize(m)))
	fits := func(data []byte) bool { return data != nil && wireSize(&pipeline.Message{Value: data}) <= t.limit() }

	// Snappy takes three bytes at least for every 64, and a buffer as large as its input.
	if len(plain)/64*3 <= t.limit() {
		if data, codec := snappy.Compress(new(bytes.Buffer), plain); fits(data) {
			return &compressed{bytes.Clone(data), codec}
		}
	}
	w := zstdWriters.Get().(*zstd.Encoder)
	defer zstdWriters.Put(w)
	if data := w.EncodeAll(plain, nil); fits(data) {
		return &compressed{data, kgo.CodecZstd}
	}
	return nil
}

// A token is random, and ends the value of a stand-in.
type token [16]byte

// A compressor is the client's. It uses snappy for all but stand-ins.
type compressor struct {
	mu       sync.Mutex
	standIns map[token]*compressed
}

func newCompressor() *compressor { return &compressor{standIns: map[token]*compressed{}} }

// standIn returns the record to produce in place of r, and a function for when it is answered.
func (c *compressor) standIn(r *kgo.Record, as *compressed) (_ *kgo.Record, forget func()) {
	var t token
	rand.Read(t[:])
	// The client keeps a compressor's result only if it is shorter than the records.
	value := append(make([]byte, max(len(as.data)-len(t), 0), len(as.data)+len(t)), t[:]...)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.standIns[t] = as
	return &kgo.Record{Topic: r.Topic, Partition: r.Partition, Timestamp: r.Timestamp, Value: value}, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.standIns, t)
	}
}

// Compress implements [kgo.Compressor].
func (c *compressor) Compress(dst *bytes.Buffer, records []byte, flags ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	// One byte follows a stand-in's value, and says that it has no headers.
	if start := len(records) - 1 - len(token{}); start >= 0 {
		c.mu.Lock()
		original := c.standIns[token(records[start:])]
		c.mu.Unlock()
		if original != nil {
			return original.data, original.codec
		}
	}
	return snappy.Compress(dst, records, flags...)
}
