package consumer_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func TestLatestIsCommittedSoThatARestartSkipsNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(2)
		latest := consumer.Config{StartLatest: true, UntilEnd: true}
		m := b.start(latest)
		kafkatest.Must(t, m.wait())
		m.log.Await("topic=in partition=0 offset=2 from=latest")

		b.feed(1)
		m = b.start(latest)
		kafkatest.Must(t, m.wait())
		m.log.Await("offset=2 from=committed")
		b.wantRows(2)
	})
}

func TestAPartitionAddedLaterIsReadFromItsStart(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(1)
		m := b.start(consumer.Config{StartLatest: true})
		m.log.Await("from=latest")
		_, err := b.Admin.UpdatePartitions(t.Context(), 2, "in")
		kafkatest.Must(t, err)
		added := b.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
		kafkatest.Must(t, added.ProduceSync(t.Context(), &kgo.Record{Topic: "in", Partition: 1, Value: []byte("9")}).FirstErr())
		b.awaitRows(1)
		b.wantRows(9)
	})
}

func TestStartAtATime(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 2)
		noon := time.Now().Add(-time.Hour)
		for i, value := range []string{"0", "1", "2"} {
			b.Produce(&kgo.Record{Topic: "in", Value: []byte(value), Timestamp: noon.Add(time.Duration(i-1) * time.Minute)})
		}
		b.Produce(&kgo.Record{Topic: "in", Partition: 1, Value: []byte("5"), Timestamp: noon.Add(-time.Minute)})
		kafkatest.Must(t, b.start(consumer.Config{StartTime: noon, UntilEnd: true}).wait())
		b.wantRows(1, 2)
		b.wantCommitted(1, 1)
	})
}

func TestARetentionGapIsReportedAtTheStart(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		t.Parallel()
		for name, test := range map[string]struct {
			first int64
			words string
			rows  []int
		}{
			"some left": {7, "first_missed=2 last_missed=6", []int{0, 1, 7}},
			"none left": {8, "first_missed=2 last_missed=7", []int{0, 1}},
		} {
			t.Run(name, func(t *testing.T) {
				b := mode.newBench(t, 1)
				b.feed(2)
				b.runToEnd()
				b.feed(6)
				kafkatest.Must(t, b.DeleteRecords("in", 0, test.first))
				b.runToEnd().log.Await(test.words)
				b.wantRows(test.rows...)
				b.wantCommitted(0, 8)
			})
		}
	})
}

func TestARetentionGapIsReportedWhileRunning(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(2)
		m := b.start(consumer.Config{})
		b.awaitRows(2)
		away := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "in", Err: kerr.NotLeaderForPartition, Count: -1})
		kafkatest.Await(t, "a fetch to fail", func() bool { return away.Hits() > 0 })
		b.feed(6)
		kafkatest.Must(t, b.DeleteRecords("in", 0, 7))
		away.Remove()

		b.awaitRows(3)
		m.stop()
		m.log.Await("first_missed=2 last_missed=6")
		b.wantRows(0, 1, 7)
		b.wantCommitted(0, 8)
	})
}

func TestAnOffsetPastTheEndIsAnError(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(2)
		var offsets kadm.Offsets
		offsets.AddOffset("in", 0, 50, -1)
		kafkatest.Must(t, b.Admin.CommitAllOffsets(t.Context(), "g", offsets))
		kafkatest.WantError(t, b.start(consumer.Config{UntilEnd: true}).wait(), "offset 50", "ends at 2")
	})
}

func TestUntilEndLeavesWhatComesLater(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 3) // two stay empty
		b.Write("in", 0, "0", "1")
		m, run := b.join(consumer.Config{UntilEnd: true})
		b.Write("in", 0, "2")
		run()
		kafkatest.Must(t, m.wait())
		b.wantRows(0, 1)
		b.wantCommitted(0, 2)
		b.wantCommitted(2, 0)
	})
}

// begin writes values in a transaction, and returns the way to end it.
func (b *bench) begin(id string, values ...string) (end func(kgo.TransactionEndTry)) {
	ctx := context.Background()
	client := b.Client(kgo.TransactionalID(id))
	kafkatest.Must(b.t, client.BeginTransaction())
	for _, value := range values {
		kafkatest.Must(b.t, client.ProduceSync(ctx, &kgo.Record{Topic: "in", Value: []byte(value)}).FirstErr())
	}
	return func(how kgo.TransactionEndTry) { kafkatest.Must(b.t, client.EndTransaction(ctx, how)) }
}

func TestUntilEndGetsPastMarkersAndAnAbortedTail(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.begin("a", "0", "1")(kgo.TryCommit)
		b.begin("b", "2", "3")(kgo.TryAbort)
		b.runToEnd()
		b.wantRows(0, 1)
		b.wantCommitted(0, 6)
		if letters := b.Count("dlq"); letters != 0 {
			t.Fatalf("%d markers were taken for records", letters)
		}
	})
}

func TestUntilEndWaitsForAnOpenTransactionAndSaysWhatIsLeft(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(1)
		endAborted := b.begin("a", "1")
		endOpen := b.begin("b", "2")
		endAborted(kgo.TryAbort) // its marker lies behind the open transaction, out of sight
		err := b.start(consumer.Config{UntilEnd: true, TransactionTimeout: 2 * time.Second}).wait()
		kafkatest.WantError(t, err, "still open", "offsets 2 to 3 of topic in partition 0")
		b.wantRows(0)

		time.AfterFunc(300*time.Millisecond, func() { endOpen(kgo.TryCommit) })
		b.runToEnd()
		b.wantRows(0, 2)
	})
}

func TestUntilEndGetsPastCompaction(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1, "cleanup.policy=compact")
		write := func(key, value string) { b.Produce(&kgo.Record{Topic: "in", Key: []byte(key), Value: []byte(value)}) }
		write("a", "0")
		write("b", "1")
		write("a", "2")
		write("c", "3")
		away := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "in", Err: kerr.NotLeaderForPartition, Count: -1})
		m := b.start(consumer.Config{UntilEnd: true})

		write("c", "4") // so compaction removes the last message before the end
		write("d", "5")
		b.Compact()
		away.Remove()
		kafkatest.Must(t, m.wait())
		b.wantRows(1, 2)
	})
}

func TestUntilEndWaitsForAnotherMembersPartitions(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 2)
		idle, wake := b.join(consumer.Config{})
		idle.log.Await("partition=1")
		b.feed(5)

		m := b.start(consumer.Config{UntilEnd: true})
		b.awaitRows(5)
		select {
		case <-m.ended:
			t.Fatal("the run ended with the other member's partition unread")
		case <-time.After(700 * time.Millisecond):
		}
		wake()
		kafkatest.Must(t, m.wait())
		b.wantFeedOnce()
		if n := strings.Count(m.log.String(), "reading partition"); n != 1 {
			t.Fatalf("the member read %d partitions, want its share of 1", n)
		}
	})
}
