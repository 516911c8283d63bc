package sink

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/pipeline"
)

// A target with as many partitions as its source is aligned with it: each message keeps
// its partition's number. When the source then grows, its producer moves keys about, and
// they must still go where their earlier rows are, or a tombstone would miss its row.

// A producer's way to place keys is told from the last messages of the first partitions.
const (
	sampledPartitions = 16
	sampledOffsets    = 256
)

// A partitioner returns the one of n partitions that a key goes to.
type partitioner func(key []byte, n int32) int32

// javaPartitioner has no state as long as it is only asked about records with a key.
var javaPartitioner = kgo.StickyKeyPartitioner(nil).ForTopic("")

// keyHolders spare asJava an allocation, as the client hashes only a record's key.
var keyHolders = sync.Pool{New: func() any { return new(kgo.Record) }}

func asJava(key []byte, n int32) int32 {
	holder := keyHolders.Get().(*kgo.Record)
	holder.Key = key
	partition := javaPartitioner.Partition(holder, int(n))
	holder.Key = nil
	keyHolders.Put(holder)
	return int32(partition)
}

func asLibrdkafka(key []byte, n int32) int32 { return int32(crc32.ChecksumIEEE(key) % uint32(n)) }

func asSarama(key []byte, n int32) int32 {
	sum := fnv.New32a()
	sum.Write(key)
	remainder := int32(sum.Sum32()) % n
	return max(remainder, -remainder)
}

// A Placement keeps the keys of one source in their places, in a target that is aligned with it or once was.
type Placement struct {
	// Aligned is the number of partitions that both had then.
	Aligned int32

	source *kafka.Topic
	// producer is nil unless the source has grown since, and its producer's way is known.
	producer partitioner

	reader *kafka.Reader
	mu     sync.RWMutex
	// candidates are the partitioners that explain every key seen so far.
	candidates []partitioner
}

// FindPlacement returns nil for a target that is not aligned with the source, and was not.
// It is given the last [Placement.Aligned], or 0. The reader must outlast the sinks.
func FindPlacement(ctx context.Context, reader *kafka.Reader, source, target *kafka.Topic, aligned int32) (*Placement, error) {
	switch {
	case source.Partitions == target.Partitions:
		aligned = target.Partitions
	case aligned == 0, aligned > min(source.Partitions, target.Partitions): // one of them was made again
		return nil, nil
	case aligned < target.Partitions && !target.Compacted(): // its new partitions are there to be used
		return nil, nil
	}
	p := &Placement{Aligned: aligned, source: source, reader: reader, candidates: []partitioner{asJava, asLibrdkafka, asSarama}}
	if source.Partitions > aligned {
		if err := p.sample(ctx); err != nil {
			return nil, fmt.Errorf("looking at how the keys of topic %s are placed: %w", source.Name, err)
		}
		if len(p.candidates) > 0 {
			p.producer = p.candidates[0]
		}
	}
	return p, nil
}

// sample holds the candidates against the source's last messages.
func (p *Placement) sample(ctx context.Context) error {
	numbers := p.source.PartitionNumbers()
	numbers = numbers[:min(len(numbers), sampledPartitions)]
	firsts, firstErr := p.reader.Offsets(ctx, p.reader.Admin().ListStartOffsets, p.source.Name, numbers...)
	ends, endErr := p.reader.Offsets(ctx, p.reader.Admin().ListCommittedOffsets, p.source.Name, numbers...)
	if err := cmp.Or(firstErr, endErr); err != nil {
		return err
	}
	for number, end := range ends {
		tail := kafka.Span{Topic: p.source.Name, Partition: number, From: end - sampledOffsets, To: end}
		if tail.From <= firsts[number] {
			tail.From = kafka.Earliest
		}
		for r, err := range p.reader.Records(ctx, tail) {
			if err != nil {
				return err
			}
			p.narrow(r.Key, number)
		}
	}
	return nil
}

// narrow drops the candidates that would have put a key elsewhere.
func (p *Placement) narrow(key []byte, partition int32) {
	p.candidates = slices.DeleteFunc(p.candidates, func(candidate partitioner) bool { return !p.explains(candidate, key, partition) })
}

// explains tries each number of partitions that the source may have had when the key was written.
func (p *Placement) explains(candidate partitioner, key []byte, partition int32) bool {
	for n := p.Aligned; n <= p.source.Partitions; n++ {
		if len(key) == 0 || candidate(key, n) == partition { // librdkafka places an empty key at random
			return true
		}
	}
	return false
}

// place returns the partition for a record that came from one of a source's partitions.
func (t *Target) place(r *kgo.Record, m *pipeline.Message, sourcePartitions int32) int32 {
	from, p := m.Origin.Partition, t.Placement
	switch {
	case r.Key == nil:
		return from % t.Partitions
	case m.Rekeyed:
		return int32(javaPartitioner.Partition(r, int(t.Partitions)))
	case p != nil && p.producer != nil:
		return p.producer(r.Key, p.Aligned)
	case from < t.Partitions && (p != nil || sourcePartitions == t.Partitions): // a source can grow
		return from
	default:
		return int32(javaPartitioner.Partition(r, int(t.Partitions)))
	}
}

// checkPlace stops the stream at a key whose place in a compacted target is not known.
// The error is [kafka.ErrChanged] where another look at the topics may tell.
func (t *Target) checkPlace(m *pipeline.Message) error {
	from, p := m.Origin.Partition, t.Placement
	switch {
	case p == nil || p.producer != nil || !t.Compacted || m.Key == nil || m.Rekeyed:
		return nil
	case from >= p.source.Partitions:
		return p.grown()
	case from >= t.Partitions:
		return fmt.Errorf("topic %s has grown to %d partitions, and its producer places keys in a way of its own, so this key's earlier rows cannot be found in the compacted topic %s; "+
			"give that topic %[2]d partitions too, and each key will lie as it does in the source", p.source.Name, p.source.Partitions, t.Topic)
	case p.source.Partitions > p.Aligned || p.isExpected(m.Key, from):
		return nil
	default:
		return p.learn(m.Key, from)
	}
}

func (p *Placement) isExpected(key []byte, partition int32) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return !slices.ContainsFunc(p.candidates, func(candidate partitioner) bool { return !p.explains(candidate, key, partition) })
}

// learn is for a key that a candidate would have put elsewhere. Either that is not the
// producer's way, or the producer has heard of new partitions before we have.
func (p *Placement) learn(key []byte, partition int32) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var partitions []int32
	err := p.reader.Retry(context.Background(), func(ctx context.Context) (err error) {
		partitions, err = p.reader.Partitions(ctx, p.source.Name)
		return err
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w, or may have: %w", kafka.ErrChanged, err)
	case len(partitions) > int(p.source.Partitions):
		return p.grown()
	}
	p.narrow(key, partition)
	return nil
}

func (p *Placement) grown() error {
	return fmt.Errorf("%w: %s has gained partitions", kafka.ErrChanged, p.source.Name)
}
