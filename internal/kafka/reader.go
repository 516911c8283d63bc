package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/support/pause"
)

// These stand for offsets in a [Span], which are looked up when it is first read.
const (
	Earliest  = -2 // the partition's first message
	StableEnd = -1 // as far as a reader of committed messages can get
)

const retryPause = 250 * time.Millisecond

// The errors of a [Reader] whose topic is gone.
var (
	ErrTopicMissing = errors.New("it does not exist")
	ErrTopicRemade  = errors.New("it was deleted and made again")
)

// A Span is the offsets of a partition from From up to, but not including, To.
type Span struct {
	Topic     string
	Partition int32
	From, To  int64
}

// A Reader reads committed messages outside any group. It decompresses one batch at
// a time, so its memory depends on neither the backlog nor how well that compresses.
//
// It makes its own fetches, as a client's poll cannot tell a tail of markers, aborted
// messages or compacted gaps from a slow broker. It is safe for concurrent use, once
// its fields are set.
type Reader struct {
	// Patience is how long each request waits out trouble that can pass. It starts as a minute.
	Patience time.Duration
	// FetchBytes is how much, as stored, a cursor asks for at once. It starts as 1 MiB.
	FetchBytes int32
	// OnGap, if set, is told of offsets that were deleted before they were read, and
	// reading goes on after them. Otherwise they are an error, unless the span is from [Earliest].
	OnGap func(missed Span)

	client       *kgo.Client
	admin        *kadm.Client
	decompressor kgo.Decompressor
	batchBytes   int

	mu      sync.Mutex
	layouts map[string]layout // by topic
}

// A layout is what the cluster last said of a topic.
type layout struct {
	id      [16]byte
	leaders map[int32]int32 // by partition
}

// NewReader returns a reader that refuses a batch which decompresses to more than
// batchBytes. The options say how to reach the cluster. The caller must call Close.
func NewReader(opts []kgo.Opt, batchBytes int) (*Reader, error) {
	client, err := kgo.NewClient(append(slices.Clip(opts), kgo.MaxDecompressBatchBytes(batchBytes))...)
	if err != nil {
		return nil, err
	}
	return &Reader{
		Patience: time.Minute, FetchBytes: 1 << 20,
		client: client, admin: kadm.NewClient(client), decompressor: DecompressorOf(client), batchBytes: batchBytes,
		layouts: map[string]layout{},
	}, nil
}

// Close ends the reader's connections.
func (r *Reader) Close() { r.client.Close() }

// Admin asks other questions on the reader's connections.
func (r *Reader) Admin() *kadm.Client { return r.admin }

// Decompressor returns the one that holds a batch to the reader's limit.
func (r *Reader) Decompressor() kgo.Decompressor { return r.decompressor }

// Records yields the messages of each span in turn, in the order of their offsets. An
// error is the last thing yielded. A record stays valid, but keeps its whole batch in memory.
func (r *Reader) Records(ctx context.Context, spans ...Span) iter.Seq2[*kgo.Record, error] {
	return func(yield func(*kgo.Record, error) bool) {
		for _, span := range spans {
			for cursor := r.Cursor(span); ; cursor.Advance() {
				record, err := cursor.Head(ctx)
				if err != nil {
					yield(nil, fmt.Errorf("reading topic %s: %w", span.Topic, err))
					return
				}
				if record == nil {
					break
				}
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}

// Partitions asks the cluster, once, for the numbers of a topic's partitions, in order.
func (r *Reader) Partitions(ctx context.Context, topic string) ([]int32, error) {
	l, err := r.lookUp(ctx, topic)
	var numbers []int32
	for number := range l.leaders {
		numbers = append(numbers, number)
	}
	slices.Sort(numbers)
	return numbers, err
}

// lookUp fails if the topic is not the one that had its name before.
func (r *Reader) lookUp(ctx context.Context, topic string) (layout, error) {
	meta, err := Metadata(ctx, r.client, []string{topic})
	if err != nil {
		return layout{}, err
	}
	if len(meta.Topics) == 0 || isMissing(meta.Topics[0].ErrorCode) {
		return layout{}, ErrTopicMissing
	}
	found := &meta.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); err != nil {
		return layout{}, err
	}
	l := layout{id: found.TopicID, leaders: map[int32]int32{}}
	for _, p := range found.Partitions {
		l.leaders[p.Partition] = p.Leader
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if before, known := r.layouts[topic]; known && before.id != l.id {
		return layout{}, ErrTopicRemade
	}
	r.layouts[topic] = l
	return l, nil
}

// layoutOf asks the cluster only if it must, or if what it said before is stale.
func (r *Reader) layoutOf(ctx context.Context, topic string, isStale bool) (layout, error) {
	r.mu.Lock()
	l, known := r.layouts[topic]
	r.mu.Unlock()
	if known && !isStale {
		return l, nil
	}
	l, err := r.lookUp(ctx, topic)
	if errors.Is(err, ErrTopicMissing) { // one broker's view may lag
		err = fmt.Errorf("%w: %w", err, kerr.UnknownTopicOrPartition)
	}
	return l, err
}

// A Lister is one of kadm's ways to list offsets.
type Lister func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error)

// Offsets asks until it has an offset for each of the partitions. Others may be offline.
func (r *Reader) Offsets(ctx context.Context, ask Lister, topic string, partitions ...int32) (map[int32]int64, error) {
	offsets := map[int32]int64{}
	return offsets, r.Retry(ctx, func(ctx context.Context) error {
		listed, err := ask(ctx, topic)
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

// Retry tries again after the kind of trouble that a broker's restart causes, while its patience lasts.
func (r *Reader) Retry(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, r.Patience)
	defer cancel()
	for {
		if err := try(ctx); err == nil || !IsPassing(err) || !pause.For(ctx, retryPause) {
			return err
		}
	}
}
