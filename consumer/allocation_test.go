package consumer_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The count takes in the client, the brokers and starting up, so the test runs alone.
func TestNothingIsAllocatedForEachMessage(t *testing.T) {
	const messages = 100_000
	b := newSerialBench(t, 1)
	records := make([]*kgo.Record, messages)
	for i := range records {
		records[i] = &kgo.Record{Topic: "in", Key: []byte("key"), Value: []byte(strconv.Itoa(i))}
	}
	b.Produce(records...)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	b.runToEnd()
	runtime.ReadMemStats(&after)
	b.wantCommitted(0, messages)
	if count := after.Mallocs - before.Mallocs; count > messages/2 {
		t.Errorf("%d allocations for %d messages", count, messages)
	}
}
