package consumer_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/pipeline"
)

func TestStopAndRestartNeitherLosesNorRepeats(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 4)
		for range 3 {
			b.feed(3000)
			before := len(b.Read("out"))
			m := b.start(consumer.Config{})
			kafkatest.Await(t, "work to begin", func() bool { return m.pipeline.Meter.Stats().Messages > 0 })
			m.stop()
			if written := len(b.Read("out")) - before; int64(written) != m.pipeline.Meter.Stats().Rows {
				t.Fatalf("%d rows were written of %d converted", written, m.pipeline.Meter.Stats().Rows)
			}
		}
		b.runToEnd()
		b.wantFeedOnce()
	})
}

func TestMembersComeAndGoWithoutLossOrRepeats(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 6)
		feedUntilItWorks := func(m *member) {
			kafkatest.Await(t, "the member to get work", func() bool {
				b.feed(10)
				return m.pipeline.Meter.Stats().Messages > 0
			})
		}
		first := b.start(consumer.Config{})
		feedUntilItWorks(first)
		second := b.start(consumer.Config{})
		feedUntilItWorks(second)
		first.log.Await("handed over partitions")

		// Stopping together puts each one's last commit into the other's rebalance.
		third := b.start(consumer.Config{UntilEnd: true})
		b.feed(500)
		first.cancel()
		second.stop()
		first.stop()
		kafkatest.Must(t, third.wait())
		b.runToEnd()
		b.wantFeedOnce()
	})
}

func TestHandOverWaitsForAcknowledgements(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 2)
		b.feed(10)
		stall := b.failWrites("out", kerr.NotEnoughReplicas)
		var isBlocked atomic.Bool
		b.clientOptions = []kgo.Opt{kgo.OnPartitionsCallbackBlocked(func(context.Context, *kgo.Client) { isBlocked.Store(true) })}
		first := b.start(consumer.Config{})
		b.clientOptions = nil
		// A transaction may close, and wait for the broker, before the second partition is fetched.
		buffered := first.output.buffered
		kafkatest.Await(t, "conversion", func() bool { return buffered() == 20 || mode.exactlyOnce && buffered() == 10 })

		isBlocked.Store(false)
		second := b.start(consumer.Config{})
		if mode.exactlyOnce {
			kafkatest.Await(t, "the open transaction to hold up the rebalance", isBlocked.Load)
		} else {
			first.log.Await("waiting for acknowledgements before handing over")
		}
		// A hand-over that did not wait would commit at once, and the second would start at 0.
		hits := stall.Hits()
		kafkatest.Await(t, "the writes to be retried", func() bool { return stall.Hits() > hits+2 })
		if strings.Contains(second.log.String(), "reading partition") {
			t.Fatal("a partition changed hands with its output unacknowledged")
		}
		bothConverted := buffered() == 20
		stall.Remove()
		if second.log.Await("reading partition"); bothConverted {
			second.log.Await("offset=10 from=committed")
		}
		b.awaitRows(20)
		first.stop()
		second.stop()
		b.wantFeedOnce()
	})
}

func TestLostPartitionsAreReadAgainFromTheCommit(t *testing.T) {
	b := newBench(t, 1)
	m := b.start(consumer.Config{})
	kafkatest.Await(t, "the start to be committed", func() bool { return b.Committed("g", "in", 0) == 0 })
	refusal := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.IllegalGeneration, Count: -1})
	b.feed(2)
	b.awaitRows(2)
	b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.IllegalGeneration})
	m.log.Await("lost partitions")
	refusal.Remove()
	b.awaitRows(4)
	m.stop()
	b.wantRows(0, 1, 0, 1)
	b.wantCommitted(0, 2)
}

func TestARefusedWriteIsNeverCommittedPast(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		t.Parallel()
		for topic, refusal := range map[string]*kerr.Error{"out": kerr.InvalidRequiredAcks, "dlq": kerr.TopicAuthorizationFailed} {
			t.Run(topic, func(t *testing.T) {
				b := mode.newBench(t, 1)
				b.feed(2)
				m := b.start(consumer.Config{})
				b.awaitRows(2)
				fault := b.failWrites(topic, refusal)
				b.Write("in", 0, "bad", "2")
				kafkatest.WantError(t, m.wait(), "topic "+topic, refusal.Message)
				b.wantCommitted(0, 2)

				fault.Remove()
				b.runToEnd()
				b.wantCommitted(0, 4)
				if rows, letters := b.Values("out"), b.Values("dlq"); !slices.Contains(rows, row(2)) || !slices.Equal(slices.Compact(letters), []string{"bad"}) {
					t.Fatalf("after the restart the rows are %v and the dead letters %v", rows, letters)
				}
			})
		}
	})
}

func TestLaterBatchesDoNotCommitPastADeadLetterInFlight(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		kafkatest.Must(t, b.MoveTopicPartition("out", 0, 0))
		kafkatest.Must(t, b.MoveTopicPartition("dlq", 0, 1))
		b.failWrites("dlq", kerr.NotEnoughReplicas)
		b.Write("in", 0, "bad")
		b.feed(5000)

		m := b.start(consumer.Config{StopTimeout: 100 * time.Millisecond})
		if mode.exactlyOnce { // the first transaction is small, and no second one begins
			b.awaitWritten(1)
		} else {
			b.awaitWritten(5000)
		}
		m.cancel()
		kafkatest.WantError(t, m.wait(), "not acknowledged", "read again")
		b.wantCommitted(0, 0)
	})
}

func TestTimeoutsAfterTheAppendRepeatNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 2)
		b.feed(3000)
		fault := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "out", Err: kerr.RequestTimedOut, Count: 5})
		b.runToEnd()
		b.wantFeedOnce()
		if fault.Hits() == 0 {
			t.Fatal("no write timed out")
		}
	})
}

func TestAStalledOutputHoldsBackTheInput(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		const total = 400
		padded := strings.Repeat(" ", 100<<10) + "7"
		b.Write("in", 0, slices.Repeat([]string{padded}, total)...)
		stall := b.failWrites("out", kerr.NotEnoughReplicas)

		m := b.start(consumer.Config{UntilEnd: true})
		m.log.Await("not acknowledging output")
		if taken := m.output.buffered(); taken*int64(len(padded)) > 9<<20 {
			t.Fatalf("%d messages of 100 KiB were taken with nothing acknowledged", taken)
		}
		b.wantCommitted(0, 0)
		stall.Remove()
		kafkatest.Must(t, m.wait())
		if got := len(b.Read("out")); got != total {
			t.Fatalf("%d rows, want %d", got, total)
		}
	})
}

func TestARefusedCommitIsAnError(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(3)
		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Topic: "in", Err: kerr.TopicAuthorizationFailed, Count: -1})
		kafkatest.WantError(t, b.start(consumer.Config{}).wait(), "committing", "topic in partition 0", "TOPIC_AUTHORIZATION_FAILED")
	})
}

func TestARefusedJoinIsAnError(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.GroupAuthorizationFailed, Count: -1})
		kafkatest.WantError(t, b.start(consumer.Config{}).wait(), "group g", "GROUP_AUTHORIZATION_FAILED")
	})
}

func TestOnErrorStopCommitsUpToTheBadRecord(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.onError = pipeline.Stop
		b.Write("in", 0, "0", "1", "two", "3")
		for range 2 { // and stays there
			kafkatest.WantError(t, b.start(consumer.Config{}).wait(), "topic in", "partition 0", "offset 2", "column n")
			b.wantCommitted(0, 2)
			b.wantRows(0, 1)
		}
	})
}

func TestSkippedRecordsAreCommitted(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.onError = pipeline.Skip
		b.Write("in", 0, "0", "one", "", "three")
		b.runToEnd()
		b.wantRows(0)
		b.wantCommitted(0, 4)
	})
}

func TestABatchPastTheDecompressionLimitStopsTheRun(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(2)
		b.Write("in", 0, strings.Repeat(" ", 100_000)+"2")
		kafkatest.WantError(t, b.start(consumer.Config{BatchBytes: 50_000}).wait(), "topic in partition 0", "offset 2", "limits.batch_bytes")
		b.wantCommitted(0, 2)
		b.runToEnd()
		b.wantRows(0, 1, 2)
	})
}
