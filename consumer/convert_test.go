package consumer_test

import (
	"testing"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/pipeline"
)

// Batches after the bad record are being converted on other cores when it is found.
func TestOneHotPartitionKeepsItsOrderAndStopsAtOnePlace(t *testing.T) {
	for _, cfg := range []consumer.Config{{}, {ExactlyOnce: true}} {
		t.Run("", func(t *testing.T) {
			b := newBench(t, 1)
			b.onError = pipeline.Stop
			b.feed(20_500)
			b.Write("in", 0, "x")
			b.feed(20_000)
			kafkatest.WantError(t, b.start(cfg).wait(), "offset 20500")
			b.written = 20_500
			b.wantFeedOnce()
			b.wantCommitted(0, 20_500)
		})
	}
}
