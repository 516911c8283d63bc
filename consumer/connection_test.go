package consumer_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// cutConnections closes the connection of each request that when chooses.
func (b *bench) cutConnections(when func(kmsg.Request) bool) {
	b.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		return nil, errors.New("cut"), when(req)
	})
}

// A proxy whose broker is restarting accepts connections and closes them.
func TestWritesOutlastConnectionsThatCloseAtOnce(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode mode) {
		b := mode.newBench(t, 1)
		b.feed(3)
		var away atomic.Bool
		var cuts atomic.Int32
		b.cutConnections(func(req kmsg.Request) bool {
			meta, isMetadata := req.(*kmsg.MetadataRequest)
			if !isMetadata || !away.Load() {
				return false
			}
			if len(meta.Topics) > 0 && meta.Topics[0].Topic != nil && *meta.Topics[0].Topic == "out" {
				cuts.Add(1)
			}
			return true
		})
		refusal := b.failWrites("out", kerr.NotLeaderForPartition) // which sends the client for metadata
		m := b.start(consumer.Config{UntilEnd: true})
		kafkatest.Await(t, "a write", func() bool { return refusal.Hits() > 0 })
		away.Store(true)
		// A client that gives up fails the writes within a few attempts.
		kafkatest.Await(t, "many of the producer's connections to be cut", func() bool { return cuts.Load() >= 30 || m.output.buffered() == 0 })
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
	b.cutConnections(func(req kmsg.Request) bool { return kmsg.Key(req.Key()) == kmsg.ListOffsets && asked.Add(1) <= 6 })
	kafkatest.Must(t, b.start(consumer.Config{UntilEnd: true}).wait())
	b.wantFeedOnce()
}

// Such a commit could land after a later transaction's. A new member fences it.
func TestACommitOfUnknownFateEndsASessionOfTransactions(t *testing.T) {
	b := newBench(t, 1)
	b.feed(3)
	var commits atomic.Int32
	b.cutConnections(func(req kmsg.Request) bool { return kmsg.Key(req.Key()) == kmsg.OffsetCommit && commits.Add(1) == 1 })
	if err := b.start(onceToEnd).wait(); !errors.Is(err, consumer.ErrInterrupted) {
		t.Fatalf("got %v, want an interruption", err)
	}
	b.wantRows()
	kafkatest.Must(t, b.start(onceToEnd).wait())
	b.wantFeedOnce()
}
