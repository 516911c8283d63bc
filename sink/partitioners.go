package sink

import (
	"context"
	"hash/crc32"
	"hash/fnv"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
)

// The partitioner of a source's producer is inferred from the last messages of its first partitions.
const (
	sampledPartitions = 16
	sampledOffsets    = 256
	minSampleKeys     = 32
	minHitsPerMiss    = 10
)

// A partitioner returns the one of n partitions that a key goes to.
type partitioner func(key []byte, n int32) int32

// knownPartitioners has the commonest first.
var knownPartitioners = [...]partitioner{javaPartition, librdkafkaPartition, saramaPartition}

// javaPartitioner has no state as long as it is only asked about records with a key.
var javaPartitioner = kgo.StickyKeyPartitioner(nil).ForTopic("")

// keyHolders save javaPartition an allocation, as the client hashes only a record's key.
var keyHolders = sync.Pool{New: func() any { return new(kgo.Record) }}

func javaPartition(key []byte, n int32) int32 {
	holder := keyHolders.Get().(*kgo.Record)
	holder.Key = key
	partition := javaPartitioner.Partition(holder, int(n))
	holder.Key = nil
	keyHolders.Put(holder)
	return int32(partition)
}

func librdkafkaPartition(key []byte, n int32) int32 {
	return int32(crc32.ChecksumIEEE(key) % uint32(n))
}

func saramaPartition(key []byte, n int32) int32 {
	sum := fnv.New32a()
	sum.Write(key)
	remainder := int32(sum.Sum32()) % n
	return max(remainder, -remainder)
}

// explains reports whether a partitioner puts a key in a partition, out of any number from fewest to most.
func explains(p partitioner, key []byte, partition, fewest, most int32) bool {
	for n := max(fewest, partition+1); n <= most; n++ {
		if p(key, n) == partition {
			return true
		}
	}
	return false
}

// A keySample is what was found of a source's keys. It is not changed once it is shared.
type keySample struct {
	partitioner partitioner     // nil if it is none of the well-known ones
	keys        int             // in the sample
	ends        map[int32]int64 // by partition; below zero for one that is offline
}

// A score counts the keys that a partitioner explains at the aligned number of partitions or a
// later one, those that it explains only at an earlier one, and the rest.
type score struct{ hits, older, misses int }

// isCredible allows for a few keys of another client, or for any that are older. Not for
// both, as most keys fit some earlier number by chance.
func (s score) isCredible() bool {
	return (s.older+s.misses)*minHitsPerMiss <= s.hits || s.misses == 0 && s.hits >= minSampleKeys
}

// read finds the partitioner that best explains the source's last keys.
func (s *keySample) read(ctx context.Context, reader *kafka.Reader, source *kafka.Topic, aligned int32) error {
	firsts, _ := reader.Admin().ListStartOffsets(ctx, source.Name) // If this fails, reading the records reports why.
	var scores [len(knownPartitioners)]score
	s.keys = 0
	for number := range min(source.Partitions, sampledPartitions) {
		if s.ends[number] <= 0 {
			continue
		}
		tail := kafka.Span{Topic: source.Name, Partition: number, From: s.ends[number] - sampledOffsets, To: s.ends[number]}
		if tail.From <= firsts[source.Name][number].Offset {
			tail.From = kafka.Earliest
		}
		for r, err := range reader.Records(ctx, tail) {
			if err != nil {
				return err
			}
			if len(r.Key) == 0 { // librdkafka places an empty key at random.
				continue
			}
			s.keys++
			for i, candidate := range knownPartitioners {
				switch {
				case explains(candidate, r.Key, number, aligned, source.Partitions):
					scores[i].hits++
				case explains(candidate, r.Key, number, 1, aligned-1):
					scores[i].older++
				default:
					scores[i].misses++
				}
			}
		}
	}
	s.partitioner = nil
	most := -1
	for i, score := range scores {
		if score.isCredible() && score.hits > most {
			s.partitioner, most = knownPartitioners[i], score.hits
		}
	}
	return nil
}
