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

// A broker compares a batch with the topic's limit after compression, and the client
// before. A higher limit in the client would let ordinary batches grow too large. So an
// oversize record is compressed here. The client is given a placeholder of that smaller size,
// alone in its batch, and its compressor answers with the real record's bytes.

// A compressedRecord is the compressed content of a batch that has one record.
type compressedRecord struct {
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
func (t *Target) compress(m *pipeline.Message) *compressedRecord {
	record := kmsg.Record{Length: int32(recordSize(m)), Key: m.Key, Value: m.Value}
	for _, h := range m.Headers {
		record.Headers = append(record.Headers, kmsg.Header{Key: h.Key, Value: h.Value})
	}
	plain := record.AppendTo(make([]byte, 0, wireSize(m)))
	fits := func(data []byte) bool { return data != nil && wireSize(&pipeline.Message{Value: data}) <= t.limit() }

	// Snappy takes three bytes at least for every 64, and a buffer as large as its input.
	if len(plain)/64*3 <= t.limit() {
		if data, codec := snappy.Compress(new(bytes.Buffer), plain); fits(data) {
			return &compressedRecord{bytes.Clone(data), codec}
		}
	}
	w := zstdWriters.Get().(*zstd.Encoder)
	defer zstdWriters.Put(w)
	if data := w.EncodeAll(plain, nil); fits(data) {
		return &compressedRecord{data, kgo.CodecZstd}
	}
	return nil
}

// A placeholderID is random, and ends the value of a placeholder.
type placeholderID [16]byte

// A compressor compresses the client's batches. It uses snappy for all but placeholders.
type compressor struct {
	mu           sync.Mutex
	placeholders map[placeholderID]*compressedRecord
}

func newCompressor() *compressor {
	return &compressor{placeholders: map[placeholderID]*compressedRecord{}}
}

// placeholder returns the record to produce in place of r, and a function for when it is answered.
func (c *compressor) placeholder(r *kgo.Record, as *compressedRecord) (_ *kgo.Record, forget func()) {
	var id placeholderID
	rand.Read(id[:])
	// The client keeps a compressor's result only if it is shorter than the records.
	value := append(make([]byte, max(len(as.data)-len(id), 0), len(as.data)+len(id)), id[:]...)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.placeholders[id] = as
	return &kgo.Record{Topic: r.Topic, Partition: r.Partition, Timestamp: r.Timestamp, Value: value}, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.placeholders, id)
	}
}

// Compress implements [kgo.Compressor].
func (c *compressor) Compress(dst *bytes.Buffer, records []byte, flags ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	// One byte follows a placeholder's value, and says that it has no headers.
	if start := len(records) - 1 - len(placeholderID{}); start >= 0 {
		c.mu.Lock()
		original := c.placeholders[placeholderID(records[start:])]
		c.mu.Unlock()
		if original != nil {
			return original.data, original.codec
		}
	}
	return snappy.Compress(dst, records, flags...)
}
