package interop_test

import (
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
)

func TestUntilEndWithTransactionalInput(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 2) // the second partition stays empty
	config := k.config("group", "  transaction_timeout: 3s\n"+usersToJSON)

	settings := clientConfig()
	settings.Producer.Idempotent = true
	settings.Producer.Retry.Max = 10
	settings.Producer.Transaction.ID = k.prefix + "feed"
	settings.Producer.Transaction.Timeout = 2 * patience
	producer, err := sarama.NewSyncProducer(k.addrs, settings)
	must(t, err)
	defer producer.Close()
	begin := func(id int) {
		must(t, producer.BeginTxn())
		k.send(producer, "raw", texts(userText(id)))
	}
	end := func(how func() error) {
		marker := k.ends("raw")[0]
		must(t, how())
		eventually(t, "the transaction's marker", func() bool { return k.ends("raw")[0] > marker })
	}

	begin(1)
	end(producer.CommitTxn)
	begin(2)
	end(producer.AbortTxn)
	begin(3)
	end(producer.CommitTxn)
	begin(4)
	end(producer.AbortTxn)
	runToEnd(t, config)
	k.wantValues("json", userRow(1), userRow(3))
	if got, want := k.committed("group", "raw"), k.ends("raw"); !slices.Equal(got, want) {
		t.Errorf("committed %v, want %v: a finished group must show no lag", got, want)
	}

	// An open transaction is waited for, though not for ever.
	begin(5)
	start(t, binary, "run", "-c", config, "--until-end").wantExit(1, "still open", "offsets 8 to 8")
	k.wantValues("json", userRow(1), userRow(3))

	waiting := start(t, binary, "run", "-c", k.config("group", usersToJSON), "--until-end")
	waiting.await("its wait", func() bool { return strings.Contains(waiting.output(), "waiting for an open transaction") })
	end(producer.CommitTxn)
	waiting.wantExit(0)
	k.wantValues("json", userRow(1), userRow(3), userRow(5))
	k.wantValues("raw.dlq")
}

func TestRebalancesNeitherLoseNorRepeat(t *testing.T) {
	const partitions = 4
	k := newKafka(t)
	k.create("raw", partitions)
	k.create("json", partitions)
	config := k.config("group", usersToJSON)

	var want [partitions][]string
	sent := 0
	// Input keeps coming while the test waits, so each rebalance meets work in hand.
	feedUntil := func(run *process, what string, happened func() bool) {
		run.await(what, func() bool {
			batch := make([]message, 200)
			for i := range batch {
				partition := sent % partitions
				batch[i] = message{Partition: int32(partition), Value: []byte(userText(sent))}
				want[partition] = append(want[partition], userRow(sent))
				sent++
			}
			k.produce("raw", batch...)
			return happened()
		})
	}
	feedUntilAllPartitionsMove := func(run *process) {
		ends := k.ends("raw")
		feedUntil(run, "new rows in every partition", func() bool {
			return slices.EqualFunc(k.ends("json"), ends, func(now, then int64) bool { return now > then })
		})
	}

	first := start(t, binary, "run", "-c", config)
	feedUntilAllPartitionsMove(first)
	second := start(t, binary, "run", "-c", config)
	feedUntil(second, "a share for each instance", func() bool { return k.membersWithPartitions("group") == 2 })
	feedUntilAllPartitionsMove(second)
	first.terminate()
	feedUntilAllPartitionsMove(second)
	second.terminate()
	runToEnd(t, config)

	k.wantValues("json", slices.Concat(want[:]...)...)
}

func TestMissingTopicIsNamed(t *testing.T) {
	k := newKafka(t)
	wantQuickFailure(t, k.prefix+"raw", "run", "-c", k.config("group", usersToJSON))
	if k.exists("raw") {
		t.Error("the missing input topic was created")
	}
}

func TestUnreachableBrokerIsNamed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	closed := listener.Addr().String()
	must(t, listener.Close())

	k := newKafka(t)
	k.create("raw", 1)
	wantQuickFailure(t, closed, "run", "-c", k.config("group", usersToJSON), "--brokers", closed)
}

func wantQuickFailure(t *testing.T, cause string, args ...string) {
	t.Helper()
	run := start(t, binary, args...)
	select {
	case <-run.exited:
		run.wantExit(1, cause)
	case <-time.After(15 * time.Second):
		t.Fatal("still running after 15 seconds")
	}
}
