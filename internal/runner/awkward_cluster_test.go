package runner

import (
	"context"
	"net"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// A cable carries a run's connections, and can be pulled out.
type cable struct {
	mu     sync.Mutex
	pulled bool
	conns  []net.Conn
}

func (c *cable) dial(ctx context.Context, network, address string) (net.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pulled {
		return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err == nil {
		c.conns = append(c.conns, conn)
	}
	return conn, err
}

func (c *cable) pull() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		_ = conn.Close() // the client may have closed it first
	}
	c.pulled, c.conns = true, nil
}

// plugInLater ends the outage once it has outlasted the timeouts that newCable sets.
func (c *cable) plugInLater() {
	time.Sleep(3 * time.Second)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pulled = false
}

// newCable also shortens the timeouts, so that seconds stand for minutes.
func (f *feedRig) newCable() *cable {
	c := new(cable)
	f.kafkaKeys = ", session_timeout: 2s, transaction_timeout: 2s"
	f.clientOptions = append(f.clientOptions, kgo.Dialer(c.dial), kgo.RetryTimeout(200*time.Millisecond),
		kgo.RequestTimeoutOverhead(time.Second), kgo.ProduceRequestTimeout(time.Second))
	return c
}

// pullAt pulls the cable as the broker takes up the next request of a kind, so its answer is lost.
func (f *feedRig) pullAt(c *cable, key kmsg.Key) (wait func()) {
	var once sync.Once
	seen := f.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Observe: true, Count: -1, When: func(kmsg.Request) bool {
		once.Do(c.pull)
		return true
	}})
	return func() { kafkatest.Await(f.t, "a request of kind "+key.Name(), func() bool { return seen.Hits() > 0 }) }
}

func TestALongOutageIsWaitedOut(t *testing.T) {
	t.Parallel()
	for name, begins := range map[string][2]kmsg.Key{ // at least once, and exactly once
		"idle":     {kmsg.Heartbeat, kmsg.Heartbeat},
		"a write":  {kmsg.Produce, kmsg.Produce},
		"a commit": {kmsg.OffsetCommit, kmsg.TxnOffsetCommit},
		"an end":   {kmsg.Fetch, kmsg.EndTxn},
	} {
		t.Run(name, func(t *testing.T) {
			inBothDeliveries(t, func(_ *testing.T, f *feedRig) {
				cable, texts := f.newCable(), numberTexts(30)
				f.Write("in", 0, texts[:10]...)
				run := f.start(false)
				f.awaitCommitted(0, 10)

				key := begins[0]
				if f.exactlyOnce() {
					key = begins[1]
				}
				pulled := f.pullAt(cable, key)
				f.Write("in", 0, texts[10:20]...)
				pulled()
				f.Write("in", 0, texts[20:]...)
				cable.plugInLater()
				run.wantAlive()

				f.awaitCommitted(0, 30)
				run.stop()
				run.log.Await("no broker answers")
				f.wantDelivered("out", numberRows(30)...)
				f.wantValues("in.dlq")
			})
		})
	}
}

func TestAnOutageAtTheStartOfALaterSessionIsWaitedOut(t *testing.T) {
	t.Parallel()
	for _, key := range []kmsg.Key{kmsg.LeaveGroup, kmsg.DescribeConfigs, kmsg.SyncGroup, kmsg.OffsetFetch} {
		t.Run(key.Name(), func(t *testing.T) {
			inBothDeliveries(t, func(_ *testing.T, f *feedRig) {
				cable := f.newCable()
				f.Write("in", 0, "0")
				run := f.start(false)
				f.awaitCommitted(0, 1)

				pulled := f.pullAt(cable, key)
				f.addPartition("in.dlq")
				pulled()
				f.Write("in", 0, "1")
				cable.plugInLater()
				run.wantAlive()

				f.awaitCommitted(0, 2)
				run.stop()
				f.wantDelivered("out", numberRows(2)...)
			})
		})
	}
}

func TestACommitThatFailsAsTheTopicsChangeDoesNotEndTheRun(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.newCable()
		f.Write("in", 0, "0")
		run := f.start(false)
		f.awaitCommitted(0, 1)
		away := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit, kmsg.TxnOffsetCommit}, Err: kerr.CoordinatorNotAvailable, Count: -1})
		f.Write("in", 0, "1")
		kafkatest.Await(t, "a commit to fail", func() bool { return away.Hits() > 0 })
		f.addPartition("in.dlq")
		run.log.Await("joining the group afresh")
		away.Remove()
		f.awaitCommitted(0, 2)
		run.stop()
		f.wantDelivered("out", numberRows(2)...)
	})
}

func TestPartitionsAddedWhileRunning(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.kafkaKeys = ", start: latest" // which must not apply to the new partition
		run := f.start(false)
		f.awaitCommitted(0, 0)
		f.Write("in", 0, "0")
		f.awaitCommitted(0, 1)

		f.addPartition("out")
		f.addPartition("in")
		added := f.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
		kafkatest.Must(t, added.ProduceSync(t.Context(), &kgo.Record{Topic: "in", Partition: 1, Value: []byte("2")}).FirstErr())
		f.Write("in", 0, "1")
		f.awaitCommitted(0, 2)
		f.awaitCommitted(1, 1)
		run.log.Await("joining the group afresh")
		run.stop()

		if got := slices.Sorted(slices.Values(f.Values("out"))); !slices.Equal(got, numberRows(3)) {
			t.Fatalf("the output is %v", got)
		}
	})
}

func TestATopicDeletedAndMadeAgainEndsTheRun(t *testing.T) {
	t.Parallel()
	for _, topic := range []string{"in", "out", "in.dlq"} {
		t.Run(topic, func(t *testing.T) {
			inBothDeliveries(t, func(t *testing.T, f *feedRig) {
				f.Write("in", 0, "0", "1")
				run := f.start(false)
				f.awaitCommitted(0, 2)
				kafkatest.Must(t, f.DeleteTopic(topic))
				f.Create(topic, 1)
				if topic != "in" {
					kafkatest.WantError(t, run.wait(), "topic "+topic+" ")
					f.wantCommitted(2)
					return
				}

				// The old offset lies within the new topic, and must not be used there.
				renewed := f.Client(kgo.DefaultProduceTopic("in"))
				kafkatest.Must(t, renewed.ProduceSync(t.Context(), kgo.StringRecord("2"), kgo.StringRecord("3"), kgo.StringRecord("4")).FirstErr())
				kafkatest.WantError(t, run.wait(), "topic in ")
				f.wantValues("out", numberRows(2)...)
				f.runToEnd()
				f.wantValues("out", numberRows(5)...)
			})
		})
	}
}

func TestADeletedOutputEndsTheRunThoughEveryWriteFailsAtOnce(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.Write("in", 0, "0")
		run := f.start(false)
		f.awaitCommitted(0, 1)
		kafkatest.Must(t, f.DeleteTopic("out"))
		f.Write("in", 0, "1")
		kafkatest.WantError(t, run.wait(), "topic out ")
		f.wantCommitted(1)
		f.wantValues("in.dlq")
	})
}

func TestARevokedTransactionalIDEndsOnlyExactlyOnceDelivery(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.kafkaKeys = ", instance: a"
		f.Write("in", 0, "0")
		run := f.start(false)
		kafkatest.Await(t, "a row", func() bool { return run.Messages() == 1 })
		revoked := f.Fault(kfake.Fault{TxnID: "g/a", Err: kerr.TransactionalIDAuthorizationFailed, Count: -1})
		f.Write("in", 0, "1")
		if f.exactlyOnce() {
			kafkatest.WantError(t, run.wait(), kerr.TransactionalIDAuthorizationFailed.Message)
			f.wantCommitted(1)
			revoked.Remove()
			run = f.start(false)
		}
		f.awaitCommitted(0, 2)
		run.stop()
		f.wantValues("out", numberRows(2)...)
	})
}
