package kafka

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// The whole backlog fits in one fetch from each broker, and is several times the budget.
func TestABudgetBoundsEachPollAndLosesNothing(t *testing.T) {
	t.Parallel()
	const brokers, partitions, batches, size = 2, 12, 20, 900_000
	c := kafkatest.Start(t, kfake.NumBrokers(brokers))
	c.Create("t", partitions)
	producer := c.Client(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	value := make([]byte, size)
	for i := range int32(partitions * batches) {
		kafkatest.Must(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Partition: i % partitions, Value: value}).FirstErr())
	}

	budget := NewReader(producer).NewFetchBudget()
	c.Client(append(budget.ClientOptions(), kgo.ConsumeTopics("t"), kgo.FetchMaxWait(100*time.Millisecond))...)
	var next [partitions]int64
	for read, deadline := 0, time.Now().Add(kafkatest.Patience); read < partitions*batches; {
		if time.Now().After(deadline) {
			t.Fatalf("the partitions are stuck at %v", next)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		fetches := budget.Poll(ctx, math.MaxInt)
		if err := fetches.Err(); err != nil && ctx.Err() == nil {
			t.Fatal(err)
		}
		cancel()
		// A fetch that ends just as a poll begins may be left out of the count.
		if held := fetches.NumRecords() * size; held > 2*(fetchedLimit+2*brokers*size) {
			t.Fatalf("one poll holds %d MiB", held>>20)
		}
		for record := range fetches.RecordsAll() {
			if record.Offset != next[record.Partition] {
				t.Fatalf("partition %d: got offset %d, want %d", record.Partition, record.Offset, next[record.Partition])
			}
			next[record.Partition]++
			read++
		}
	}
}
