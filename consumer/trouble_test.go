package consumer_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/pipeline"
)

func TestASkippedRecordIsNotCommittedAheadOfOneInFlight(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 2)
		b.onError = pipeline.Skip
		kafkatest.Must(t, b.MoveTopicPartition("in", 1, b.LeaderFor("in", 0)))
		stall := b.failWrites("out", kerr.NotEnoughReplicas)
		b.Write("in", 0, "0")
		m := b.start(consumer.Config{})
		kafkatest.Await(t, "a write", func() bool { return stall.Hits() > 0 })
		b.Write("in", 0, "skipped", "") // a batch of their own, with nothing to wait for
		if mode.exactlyOnce {
			kafkatest.Await(t, "the transaction to come to its end", func() bool { return m.output.flushes.Load() > 0 })
			hits := stall.Hits()
			kafkatest.Await(t, "the write to be retried", func() bool { return stall.Hits() > hits+2 })
		} else {
			// The first of these is fetched no sooner than the skipped batch, and the second in a
			// later round. Its commit takes partition 0 as far as that may go.
			for offset := range int64(2) {
				b.Write("in", 1, "skipped")
				b.awaitCommitted(1, offset+1)
			}
		}
		b.wantCommitted(0, 0)

		stall.Remove()
		b.awaitCommitted(0, 3)
		m.stop()
		b.wantRows(0)
	})
}

// cutLog elects a leader which says that its log parted from the old one at an offset.
// The messages from there on then stand for others that took their place.
func (b *bench) cutLog(offset int64) {
	b.ControlKey(int16(kmsg.OffsetForLeaderEpoch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{
			Topic: "in", Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: offset}},
		}}
		return response, nil, true
	})
	kafkatest.Must(b.t, b.MoveTopicPartition("in", 0, 1-b.LeaderFor("in", 0)))
}

func TestALogThatIsCutBackIsReportedAndReadOnFromTheCut(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(5)
		m := b.start(consumer.Config{})
		b.awaitCommitted(0, 5)
		b.cutLog(3)
		m.log.Await("read_to=5 offset=3")
		b.awaitRows(7)
		m.stop()
		b.wantRows(0, 1, 2, 3, 4, 3, 4)
		b.wantCommitted(0, 5)
		if status := m.consumer.Status(); status.Truncations != 1 {
			t.Errorf("got %+v, want one truncation", status)
		}
	})
}

func TestNewsOfACutDoesNotUndoTheRecordsThatComeWithIt(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(5)
		b.runToEnd()
		b.cutLog(3)
		m, run := b.join(consumer.Config{})
		kafkatest.Await(t, "a fetch", func() bool { return m.consumer.Client().BufferedFetchRecords() == 2 })
		run()
		m.log.Await("read_to=5 offset=3")
		b.awaitRows(7)
		m.stop()
		b.wantCommitted(0, 5)
	})
}

func TestTheCommitFollowsALeaderChange(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		m := b.start(consumer.Config{})
		for range 2 {
			for _, topic := range []string{"in", "out"} {
				kafkatest.Must(t, b.MoveTopicPartition(topic, 0, 1-b.LeaderFor(topic, 0)))
			}
			b.feed(3)
			b.awaitCommitted(0, int64(b.written))
		}
		m.stop()
		b.wantFeedOnce()
	})
}

func TestAnotherProducersOpenTransactionIsNeverRead(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.Write("in", 0, "0")
		end := b.begin("a", "1")
		b.Write("in", 0, "2")
		m := b.start(consumer.Config{})
		b.awaitCommitted(0, 1)
		b.wantRows(0)
		end(kgo.TryAbort)
		b.awaitCommitted(0, 4)
		m.stop()
		b.wantRows(0, 2)
	})
}

func TestARevokedReadPermissionIsAnError(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(2)
		m := b.start(consumer.Config{})
		b.awaitRows(2)
		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "in", Err: kerr.TopicAuthorizationFailed, Count: -1})
		kafkatest.WantError(t, m.wait(), "reading topic in partition 0", "TOPIC_AUTHORIZATION_FAILED")
		b.wantCommitted(0, 2)
	})
}
