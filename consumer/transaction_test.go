package consumer_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/pipeline"
)

var (
	once      = consumer.Config{ExactlyOnce: true}
	onceToEnd = consumer.Config{ExactlyOnce: true, UntilEnd: true}
)

func (b *bench) awaitCommitted(partition int32, offset int64) {
	b.t.Helper()
	kafkatest.Await(b.t, "a commit", func() bool { return b.Committed("g", "in", partition) == offset })
}

func TestOutputsDeadLettersAndOffsetsCommitTogether(t *testing.T) {
	b := newBench(t, 1)
	b.Write("in", 0, "1", "x", "2")
	m := b.start(onceToEnd)
	kafkatest.Must(t, m.wait())
	b.wantRows(1, 2)
	b.wantCommitted(0, 3)
	if letters, stats := b.Values("dlq"), m.pipeline.Meter.Stats(); len(letters) != 1 || stats.Rows != 2 || stats.Bad != 1 {
		t.Errorf("got dead letters %q and %+v", letters, stats)
	}
}

func TestMembersComeAndGoBetweenTransactions(t *testing.T) {
	b := newBench(t, 6)
	members := []*member{b.start(once)}
	for range 3 {
		b.feed(500)
		members = append(members, b.start(once))
		b.feed(500)
		members[len(members)-1].log.Await("reading partition")
		members[0].stop()
		members = members[1:]
	}
	for p := range b.partitions {
		b.awaitCommitted(p, int64(b.written))
	}
	members[0].stop()
	b.wantFeedOnce()
}

func TestARefusedDeadLetterAbortsTheOutputsToo(t *testing.T) {
	b := newBench(t, 1)
	b.Write("in", 0, "1", "x", "2")
	fault := b.failWrites("dlq", kerr.TopicAuthorizationFailed)
	m := b.start(onceToEnd)
	if err := m.wait(); !errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, consumer.ErrInterrupted) {
		t.Fatalf("got %v, want a refusal that ends the run", err)
	}
	b.wantRows()
	b.wantCommitted(0, 0)
	if stats := m.pipeline.Meter.Stats(); stats.Messages != 0 {
		t.Errorf("aborted work was counted: %+v", stats)
	}

	fault.Remove()
	kafkatest.Must(t, b.start(onceToEnd).wait())
	b.wantRows(1, 2)
}

func TestAnInterruptedTransactionIsDoneAgainOnce(t *testing.T) {
	for _, fault := range []kfake.Fault{
		{Keys: []kmsg.Key{kmsg.TxnOffsetCommit}, Err: kerr.UnknownMemberID},
		{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.ProducerFenced},
		{Keys: []kmsg.Key{kmsg.Produce}, Topic: "out", Err: kerr.InvalidProducerEpoch},
	} {
		t.Run(fault.Err.Message, func(t *testing.T) {
			b := newBench(t, 2)
			b.feed(100)
			fault.Count = 1
			b.Fault(fault)
			first := b.start(onceToEnd)
			if err := first.wait(); !errors.Is(err, consumer.ErrInterrupted) {
				t.Fatalf("got %v, want an interruption", err)
			}
			cfg := onceToEnd
			cfg.Previous = first.consumer
			second := b.start(cfg)
			kafkatest.Must(t, second.wait())
			b.wantFeedOnce()
			if status := second.consumer.Status(); status.Aborts != 1 {
				t.Errorf("got %+v, want the predecessor's abort", status)
			}
		})
	}
}

func TestASuccessorFencesItsPredecessorAndFreesItsReaders(t *testing.T) {
	b := newBench(t, 1)
	b.feed(10)
	cfg := consumer.Config{ExactlyOnce: true, Instance: "a", TransactionTimeout: time.Hour / 4}

	// The predecessor is stuck with its outputs written and its offsets pending.
	var held atomic.Bool
	stuck, release := make(chan struct{}), make(chan struct{})
	b.ControlKey(int16(kmsg.EndTxn), func(kmsg.Request) (kmsg.Response, error, bool) {
		if !held.Swap(true) {
			close(stuck)
			b.SleepControl(func() { <-release })
		}
		return nil, nil, false
	})
	predecessor := b.start(cfg)
	<-stuck
	successor := b.start(cfg)
	b.awaitCommitted(0, 10)
	close(release)

	kafkatest.WantError(t, predecessor.wait(), `instance "a"`)
	b.feed(10)
	b.awaitCommitted(0, 20)
	successor.stop()
	b.wantFeedOnce()
}

func TestOnErrorStopCommitsTheTransactionUpToTheBadRecord(t *testing.T) {
	b := newBench(t, 1)
	b.onError = pipeline.Stop
	b.Write("in", 0, "1", "x", "2")
	if err := b.start(once).wait(); err == nil || errors.Is(err, consumer.ErrInterrupted) {
		t.Fatalf("got %v, want the bad record", err)
	}
	b.wantRows(1)
	b.wantCommitted(0, 1)
}

func TestOffsetsAreCommittedWhereNothingIsWritten(t *testing.T) {
	b := newBench(t, 1)
	b.onError = pipeline.Skip
	b.Write("in", 0, "x", "y")
	kafkatest.Must(t, b.start(onceToEnd).wait())
	b.wantCommitted(0, 2)
}

func TestUntilEndCommitsOnlyWhatItConverted(t *testing.T) {
	b := newBench(t, 1)
	b.Write("in", 0, "1")
	m, run := b.join(onceToEnd)
	b.Write("in", 0, "2")
	run()
	kafkatest.Must(t, m.wait())
	b.wantRows(1)
	b.wantCommitted(0, 1)
}
