package consumer_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// cutConnections closes the connection of each request that when chooses.
func (b *bench) cutConnections(when func(kmsg.Key) bool) {
	b.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		return nil, errors.New("cut"), when(kmsg.Key(req.Key()))
	})
}

// A proxy whose broker is restarting accepts connections and closes them.
func TestWritesOutlastConnectionsThatCloseAtOnce(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(3)
		var away atomic.Bool
		var cuts atomic.Int32
		b.cutConnections(func(key kmsg.Key) bool { return key == kmsg.Metadata && away.Load() && cuts.Add(1) > 0 })
		refusal := b.failWrites("out", kerr.NotLeaderForPartition) // which sends the client for metadata
		m := b.start(consumer.Config{UntilEnd: true})
		kafkatest.Await(t, "a write", func() bool { return refusal.Hits() > 0 })
		away.Store(true)
		kafkatest.Await(t, "a connection to be cut", func() bool { return cuts.Load() > 0 })
		time.Sleep(1500 * time.Millisecond) // in which a client that gives up would do so
		refusal.Remove()
		away.Store(false)
		kafkatest.Must(t, m.wait())
		b.wantFeedOnce()
	})
}

func TestStartingOutlastsACutConnection(t *testing.T) {
	b := newBench(t, 1)
	b.feed(3)
	b.clientOptions = []kgo.Opt{kgo.RequestRetries(2)} // so that a few cuts are more than the client outlasts by itself
	var asked atomic.Int32
	b.cutConnections(func(key kmsg.Key) bool { return key == kmsg.ListOffsets && asked.Add(1) <= 6 })
	kafkatest.Must(t, b.start(consumer.Config{UntilEnd: true}).wait())
	b.wantFeedOnce()
}

// Such a commit could land after a later transaction's. A new member fences it.
func TestACommitOfUnknownFateEndsASessionOfTransactions(t *testing.T) {
	b := newBench(t, 1)
	b.feed(3)
	var commits atomic.Int32
	b.cutConnections(func(key kmsg.Key) bool { return key == kmsg.OffsetCommit && commits.Add(1) == 1 })
	if err := b.start(onceToEnd).wait(); !errors.Is(err, consumer.ErrInterrupted) {
		t.Fatalf("got %v, want an interruption", err)
	}
	b.wantRows()
	kafkatest.Must(t, b.start(onceToEnd).wait())
	b.wantFeedOnce()
}
