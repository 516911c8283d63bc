package runner

import (
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/sink"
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

// wantKeysInOnePlace wants a row and a tombstone for each key that writeKeys gives, in one partition.
func (f *feedRig) wantKeysInOnePlace() {
	f.t.Helper()
	places := map[string][]int32{}
	for _, r := range f.Read("out") {
		places[string(r.Key)] = append(places[string(r.Key)], r.Partition)
	}
	for number := range keyCount {
		if at := places[keyOf(number)]; len(at) != 2 || at[0] != at[1] {
			f.t.Fatalf("%s is in partitions %v", keyOf(number), at)
		}
	}
}

func TestKeysKeepTheirPlacesWhateverElseTheSourceHolds(t *testing.T) {
	others := func(partition, count int) (records []*kgo.Record) {
		for i := range count {
			records = append(records, recordOf("in", partition, fmt.Sprint("other-", i), "1"))
		}
		return records
	}
	for name, test := range map[string]struct {
		producer         string
		targetPartitions int32
		before, between  func(*feedRig)
	}{
		"a few keys of another client":                         {producer: "Java", targetPartitions: 2, between: func(f *feedRig) { f.Produce(others(1, 8)...) }},
		"keys from when it was smaller":                        {producer: "Java", targetPartitions: 2, before: func(f *feedRig) { f.Produce(others(0, 200)...) }},
		"as many partitions as the target, for the first time": {producer: "librdkafka", targetPartitions: 3},
		"nothing": {producer: "librdkafka", targetPartitions: 2, between: func(f *feedRig) {
			ends, err := f.Admin.ListEndOffsets(f.t.Context(), "in")
			kafkatest.Must(f.t, err)
			_, err = f.Admin.DeleteRecords(f.t.Context(), ends.Offsets())
			kafkatest.Must(f.t, err)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			inBothDeliveries(t, func(t *testing.T, f *feedRig) {
				if test.before != nil {
					test.before(f)
				}
				f.addPartition("in")
				f.Create("out", test.targetPartitions, "cleanup.policy=compact")
				f.writeKeys(producers[test.producer], 2, "1")
				f.runToEnd()
				if test.between != nil {
					test.between(f)
				}
				f.addPartition("in")
				r := f.start(false)
				r.log.Await("partition=2")
				f.writeKeys(producers[test.producer], 3, "")
				kafkatest.Await(t, "the tombstones", func() bool {
					return len(slices.DeleteFunc(f.Read("out"), func(r *kgo.Record) bool { return r.Value != nil })) == keyCount
				})
				r.stop()
				f.wantKeysInOnePlace()
			})
		})
	}
}

func TestASourceMayGrowWhileARunStarts(t *testing.T) {
	inBothDeliveries(t, func(_ *testing.T, f *feedRig) {
		f.Create("out", 1, "cleanup.policy=compact")
		f.writeKeys(producers["Java"], 1, "1")
		f.runToEnd()
		f.addPartition("in")
		// The run has seen two partitions by the time that it asks for their committed ends.
		var grow sync.Once
		f.ControlKey(int16(kmsg.ListOffsets), func(req kmsg.Request) (kmsg.Response, error, bool) {
			if list, ok := req.(*kmsg.ListOffsetsRequest); ok && list.IsolationLevel == 1 && list.Topics[0].Topic == "in" {
				f.SleepControl(func() { grow.Do(func() { f.addPartition("in") }) })
			}
			return nil, nil, false
		})
		r := f.start(false)
		r.log.Await("partition=2")
		r.stop()
	})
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
		f.deleteGroup()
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
