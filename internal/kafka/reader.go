package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These stand for offsets in a [Span], which are looked up when it is first read.
const (
	Earliest  = -2 // the partition's first message
	StableEnd = -1 // as far as a reader of committed messages can get
)

// The errors of a [Reader] whose topic is gone.
var (
	ErrTopicMissing   = errors.New("it does not exist")
	ErrTopicRecreated = errors.New("it was deleted and made again")
)

// A Span is the offsets of a partition from From up to, but not including, To.
type Span struct {
	Topic     string
	Partition int32
	From, To  int64
}

// Since returns the part of the span from an offset on.
func (s Span) Since(offset int64) Span {
	s.From = max(s.From, offset)
	return s
}

// A Reader reads committed messages outside any group. It decompresses one batch at
// a time, so its memory depends on neither the backlog nor how well that compresses.
//
// It makes its own fetches, as a client's poll cannot tell a tail of markers, aborted
// messages or compacted gaps from a slow broker. It is safe for concurrent use, once
// its fields are set.
type Reader struct {
	// RetryTimeout is how long each request is retried after transient failures. The default is a minute.
	RetryTimeout time.Duration
	// FetchBytes is how many compressed bytes a cursor asks for at once. The default is 1 MiB.
	FetchBytes int32
	// OnGap, if set, is told of offsets that were deleted before they were read, and
	// reading goes on after them. Otherwise they are an error, unless the span is from [Earliest].
	OnGap func(missed Span)

	client       *kgo.Client
	admin        *kadm.Client
	decompressor kgo.Decompressor

	mu       sync.Mutex
	metadata map[string]topicMetadata // by topic
}

// A topicMetadata is a topic's id and leaders, as the cluster last gave them.
type topicMetadata struct {
	id      [16]byte
	leaders map[int32]int32 // by partition
}

// NewReader returns a reader with connections of its own, which refuses a batch that
// decompresses to more than batchBytes. The caller must call Close.
func (c *Cluster) NewReader(batchBytes int) (*Reader, error) {
	client, err := kgo.NewClient(append(c.ClientOptions(), kgo.MaxDecompressBatchBytes(batchBytes))...)
	if err != nil {
		return nil, err
	}
	return NewReader(client), nil
}

// NewReader returns a reader that uses a client's connections, and its limit on the size of a batch.
func NewReader(client *kgo.Client) *Reader {
	decompressor, _ := client.OptValue(kgo.WithDecompressor).(kgo.Decompressor) // a client always has one
	return &Reader{
		RetryTimeout: time.Minute, FetchBytes: 1 << 20,
		client: client, admin: kadm.NewClient(client), decompressor: decompressor, metadata: map[string]topicMetadata{},
	}
}

// Close ends the reader's connections.
func (r *Reader) Close() { r.client.Close() }

// Admin returns an admin client that uses the reader's connections.
func (r *Reader) Admin() *kadm.Client { return r.admin }

// Records yields the messages of each span in turn, in the order of their offsets. An
// error is the last thing yielded. A record stays valid, but keeps its whole batch in memory.
func (r *Reader) Records(ctx context.Context, spans ...Span) iter.Seq2[*kgo.Record, error] {
	return func(yield func(*kgo.Record, error) bool) {
		for _, span := range spans {
			for record, err := range r.Cursor(span).All(ctx) {
				if err != nil {
					err = fmt.Errorf("reading topic %s: %w", span.Topic, err)
				}
				if !yield(record, err) || err != nil {
					return
				}
			}
		}
	}
}

// IsEmpty reports whether a span is known to hold no committed message and no transaction
// marker, as when compaction has removed them. It does not retry.
func (r *Reader) IsEmpty(ctx context.Context, span Span) (bool, error) {
	for span.From < span.To {
		raw, err := r.fetch(ctx, span, 1, true) // one batch, as more might decompress to any size
		if errors.Is(err, kerr.ThrottlingQuotaExceeded) || errors.Is(err, kerr.OffsetOutOfRange) {
			return false, nil
		} else if err != nil {
			return false, fmt.Errorf("reading the tail of topic %s partition %d: %w", span.Topic, span.Partition, err)
		}
		decoded, next := r.decode(span, &raw, nil)
		tooLarge, isTooLarge := errors.AsType[*kgo.ErrDecompressTooLarge](decoded.Err)
		switch {
		case len(decoded.Records) > 0:
			return decoded.Records[0].Offset >= span.To, nil
		case isTooLarge:
			return tooLarge.Offset >= span.To, nil
		case decoded.Err != nil:
			return false, fmt.Errorf("reading the tail of topic %s partition %d: %w", span.Topic, span.Partition, decoded.Err)
		case next <= span.From:
			return len(raw.RecordBatches) == 0 && raw.LastStableOffset >= span.To, nil
		}
		span.From = next
	}
	return true, nil
}

// fetch asks a partition's leader for committed batches from the start of a span. The
// broker sends one whole batch even if that is larger than maxBytes.
func (r *Reader) fetch(ctx context.Context, span Span, maxBytes int32, isStale bool) (fetched kmsg.FetchResponseTopicPartition, _ error) {
	m, err := r.metadataOf(ctx, span.Topic, isStale)
	if err != nil {
		return fetched, err
	}
	leader, exists := m.leaders[span.Partition]
	if !exists || leader < 0 {
		return fetched, kerr.LeaderNotAvailable
	}
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = span.Partition, span.From, maxBytes
	req := kmsg.NewPtrFetchRequest()
	req.IsolationLevel = 1 // read committed
	req.Topics = []kmsg.FetchRequestTopic{{Topic: span.Topic, TopicID: m.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	resp, err := req.RequestWith(ctx, r.client.Broker(int(leader)))
	if err != nil {
		return fetched, err
	}
	if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
		return fetched, cmp.Or(kerr.ErrorForCode(resp.ErrorCode), error(kerr.ThrottlingQuotaExceeded))
	}
	fetched = resp.Topics[0].Partitions[0]
	return fetched, kerr.ErrorForCode(cmp.Or(resp.ErrorCode, fetched.ErrorCode))
}

// decode returns the committed records and the transaction markers that were fetched for a span, and the next offset.
func (r *Reader) decode(span Span, fetched *kmsg.FetchResponseTopicPartition, onBatch func(kgo.FetchBatchMetrics)) (kgo.FetchPartition, int64) {
	return kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		KeepControlRecords: true, IsolationLevel: kgo.ReadCommitted(),
		Topic: span.Topic, Partition: span.Partition, Offset: span.From,
	}, fetched, r.decompressor, onBatch)
}

// Partitions returns the numbers of a topic's partitions, in order.
func (r *Reader) Partitions(ctx context.Context, topic string) ([]int32, error) {
	var m topicMetadata
	err := r.Retry(ctx, func(ctx context.Context) (err error) {
		m, err = r.refreshMetadata(ctx, topic)
		return err
	})
	return slices.Sorted(maps.Keys(m.leaders)), err
}

// refreshMetadata fetches and caches a topic's metadata. It fails if the topic was recreated since the last time.
func (r *Reader) refreshMetadata(ctx context.Context, topic string) (topicMetadata, error) {
	meta, err := Metadata(ctx, r.client, []string{topic})
	if err != nil {
		return topicMetadata{}, err
	}
	if len(meta.Topics) == 0 || isUnknownTopic(meta.Topics[0].ErrorCode) {
		return topicMetadata{}, ErrTopicMissing
	}
	found := &meta.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); err != nil {
		return topicMetadata{}, err
	}
	m := topicMetadata{id: found.TopicID, leaders: map[int32]int32{}}
	for _, p := range found.Partitions {
		m.leaders[p.Partition] = p.Leader
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if before, known := r.metadata[topic]; known && before.id != m.id {
		return topicMetadata{}, ErrTopicRecreated
	}
	r.metadata[topic] = m
	return m, nil
}

// metadataOf returns the cached metadata, unless there is none or it is stale.
func (r *Reader) metadataOf(ctx context.Context, topic string, isStale bool) (topicMetadata, error) {
	r.mu.Lock()
	m, known := r.metadata[topic]
	r.mu.Unlock()
	if known && !isStale {
		return m, nil
	}
	m, err := r.refreshMetadata(ctx, topic)
	if errors.Is(err, ErrTopicMissing) { // one broker's view may lag
		err = fmt.Errorf("%w: %w", err, kerr.UnknownTopicOrPartition)
	}
	return m, err
}

// A Lister is one of kadm's ways to list offsets.
type Lister func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error)

// Offsets retries until it has an offset for each of the partitions. The topic's other partitions may be offline.
func (r *Reader) Offsets(ctx context.Context, list Lister, topic string, partitions ...int32) (map[int32]int64, error) {
	offsets := map[int32]int64{}
	return offsets, r.Retry(ctx, func(ctx context.Context) error {
		listed, err := list(ctx, topic)
		for _, number := range partitions {
			answer, found := listed.Lookup(topic, number)
			if !found || answer.Err != nil {
				return fmt.Errorf("listing the offsets of partition %d: %w", number, cmp.Or(answer.Err, err, error(kerr.LeaderNotAvailable)))
			}
			offsets[number] = answer.Offset
		}
		return nil
	})
}

// ListAfter returns a lister of each partition's first offset whose timestamp is not before a time.
func (r *Reader) ListAfter(t time.Time) Lister {
	return func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error) {
		return r.admin.ListOffsetsAfterMilli(ctx, max(t.UnixMilli(), 0), topics...) // Kafka gives negative times other meanings
	}
}

// Spans returns what can be read now of each of the partitions: from the offset that start
// lists, up to the last stable offset. Where that is short of the partition's high
// watermark, a transaction is open.
func (r *Reader) Spans(ctx context.Context, start Lister, topic string, partitions []int32) (spans []Span, highWatermarks map[int32]int64, err error) {
	// The stable offsets are listed last, or new messages could pass for an open transaction.
	var offsets [3]map[int32]int64
	for i, list := range []Lister{start, r.admin.ListEndOffsets, r.admin.ListCommittedOffsets} {
		if offsets[i], err = r.Offsets(ctx, list, topic, partitions...); err != nil {
			return nil, nil, err
		}
	}
	for _, number := range partitions {
		spans = append(spans, Span{Topic: topic, Partition: number, From: offsets[0][number], To: offsets[2][number]})
	}
	return spans, offsets[1], nil
}

// Retry is the package's [Retry], for as long as the reader allows each request.
func (r *Reader) Retry(ctx context.Context, attempt func(context.Context) error) error {
	return Retry(ctx, r.RetryTimeout, attempt)
}

// TimeOf returns a fetched record's timestamp. The client multiplies it into nanoseconds,
// which wrap round past the year 2262 and are then no whole millisecond. That is undone
// here, exactly for any timestamp below 2^57, such as one that is given in microseconds.
func TimeOf(r *kgo.Record) time.Time {
	nanos := r.Timestamp.UnixNano()
	if nanos%1e6 == 0 {
		return r.Timestamp
	}
	// A million is 15625 times 2^6. This is the inverse of 15625 modulo 2^64.
	const inverse = 8723391485480952121
	return time.UnixMilli(nanos * inverse >> 6)
}
