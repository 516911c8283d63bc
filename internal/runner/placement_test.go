package runner

import (
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/consumer"
	"github.com/streamserde/streamserde/internal/kafkatest"
	"github.com/streamserde/streamserde/internal/sink"
)

const keyCount = 100

// A producer returns the partition, of so many, for the key of a number.
type producer func(number, partitions int) int

func keyOf(number int) string { return fmt.Sprint("key-", number) }

func hashing(hasher kgo.PartitionerHasher) producer {
	return func(number, partitions int) int {
		return kgo.StickyKeyPartitioner(hasher).ForTopic("").Partition(&kgo.Record{Key: []byte(keyOf(number))}, partitions)
	}
}

var producers = map[string]producer{
	"Java":       hashing(nil),
	"librdkafka": hashing(kgo.SaramaHasher(crc32.ChecksumIEEE)),
	"Sarama": hashing(kgo.SaramaCompatHasher(func(key []byte) uint32 {
		sum := fnv.New32a()
		sum.Write(key)
		return sum.Sum32()
	})),
	"by hand": func(number, _ int) int { return number % 2 },
}

// recordOf takes an empty key or value for none.
func recordOf(topic string, partition int, key, value string) *kgo.Record {
	r := &kgo.Record{Topic: topic, Partition: int32(partition)}
	if key != "" {
		r.Key = []byte(key)
	}
	if value != "" {
		r.Value = []byte(value)
	}
	return r
}

func (f *feedRig) writeKeys(place producer, partitions int, value string) {
	var records []*kgo.Record
	for number := range keyCount {
		records = append(records, recordOf("in", place(number, partitions), keyOf(number), value))
	}
	f.Produce(records...)
}

func (f *feedRig) wantKeysInOnePlace() {
	f.t.Helper()
	places, records := map[string]int32{}, f.Read("out")
	for _, r := range records {
		if place, isKnown := places[string(r.Key)]; isKnown && place != r.Partition {
			f.t.Fatalf("%s is in partitions %d and %d", r.Key, place, r.Partition)
		}
		places[string(r.Key)] = r.Partition
	}
	if len(records) != 2*keyCount {
		f.t.Fatalf("the target has %d messages, want %d", len(records), 2*keyCount)
	}
}

func TestKeysKeepTheirPlacesWhenTheSourceGrowsUnnoticed(t *testing.T) {
	for name, place := range producers {
		t.Run(name, func(t *testing.T) {
			inBothDeliveries(t, func(t *testing.T, f *feedRig) {
				f.addPartition("in")
				f.Create("out", 2, "cleanup.policy=compact")
				f.writeKeys(place, 2, "1")
				r := startInProcess(t, f.configFile(), false, func(r *Runner) { r.watchEvery, r.clientOptions = time.Hour, f.clientOptions })
				kafkatest.Await(t, "the rows", func() bool { return len(f.Read("out")) == keyCount })
				f.addPartition("in")
				f.writeKeys(place, 3, "")
				kafkatest.Await(t, "the tombstones", func() bool { return len(f.Read("out")) >= 2*keyCount })
				r.stop()
				f.wantKeysInOnePlace()
			})
		})
	}
}

func TestKeysAndDeadLettersKeepTheirPlacesThroughLostOffsets(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.addPartition("in")
		f.writeKeys(producers["by hand"], 2, "1")
		f.runToEnd()
		f.addPartition("in")
		f.deleteGroup("g")
		f.writeKeys(producers["by hand"], 2, "")
		f.writeKeys(producers["by hand"], 2, "bad")
		kafkatest.Must(t, f.startWith(true, consumer.Resume, into("out", "")).wait())
		f.wantKeysInOnePlace()
		for _, letter := range f.Read("in.dlq") {
			if from := headerOf(letter, sink.HeaderPartition); from != fmt.Sprint(letter.Partition) {
				t.Fatalf("a letter from partition %s is in partition %d", from, letter.Partition)
			}
		}
	})
}

func TestKeysKeepTheirPlacesWhenOnlyACompactedTargetGrows(t *testing.T) {
	inBothDeliveries(t, func(_ *testing.T, f *feedRig) {
		f.addPartition("in")
		f.Create("out", 2, "cleanup.policy=compact")
		f.writeKeys(producers["by hand"], 2, "1")
		f.runToEnd()
		f.addPartition("out")
		f.writeKeys(producers["by hand"], 2, "")
		f.runToEnd()
		f.wantKeysInOnePlace()
	})
}

func TestAKeyWhosePlaceIsUnknownStopsACompactedTarget(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.addPartition("in")
		f.Create("out", 2, "cleanup.policy=compact")
		f.writeKeys(producers["by hand"], 2, "1")
		f.runToEnd()
		f.addPartition("in")
		f.Produce(recordOf("in", 2, keyOf(0), ""))
		kafkatest.WantError(t, f.start(true).wait(), "partition 2, offset 0", "compacted topic out", "give that topic 3 partitions too")
		f.addPartition("out")
		f.runToEnd()
		if got := len(f.Read("out")); got != keyCount+1 {
			t.Errorf("the target has %d messages", got)
		}
	})
}
