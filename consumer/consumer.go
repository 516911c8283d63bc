// Package consumer feeds Kafka topics to pipelines as one consumer group. An
// offset is committed only when all that came of its message, and of those before
// it, is acknowledged.
//
// Work goes in rounds. A round polls, and converts what it got with the partitions
// in parallel (convert.go). Acknowledgements come later, to the ledger (ledger.go).
// For at-least-once delivery, rounds.go commits how far they reach, on its own
// clock. For exactly-once, transaction.go waits for them after a few rounds, and
// commits outputs and offsets together. Converting knows nothing of either.
// Where rows go to files, filing.go holds the offsets back until those are finished.
// Partitions come and go in rebalance.go, and their files in takeover.go. A commit names
// the targets that it has served (targets.go), and has a copy that outlasts it (bookmarks.go).
package consumer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/support/retry"
	"github.com/streamserde/streamserde/pipeline"
)

const (
	defaultStopTimeout = 20 * time.Second // with the last commit, inside Kubernetes' 30 seconds
	requestTimeout     = 10 * time.Second
	leaveTimeout       = 2 * time.Second
)

// ErrUnacknowledged is wrapped by the error of a run that stopped with writes on their way.
var ErrUnacknowledged = errors.New("output that the broker has not acknowledged")

// Config says what a [Consumer] reads.
type Config struct {
	Group  string
	Topics []string

	// Sources says more of the topics. One that it lacks has commits that name no targets.
	Sources map[string]Source
	// History, if set, is what the group had committed as the run began.
	History *History
	// Bookmarks, if set, gets a copy of each commit.
	Bookmarks *Bookmarks

	// Archives describes the topics that go to files.
	Archives map[string]Archive

	// ExactlyOnce puts outputs and offsets in one transaction.
	ExactlyOnce bool
	// Instance, if set, is stable across restarts and differs between live processes.
	// A successor then gets its predecessor's partitions at once, and fences it.
	Instance string
	// SessionTimeout is how long the group waits for a silent member.
	SessionTimeout time.Duration
	// TransactionTimeout is how long a transaction may stay open.
	TransactionTimeout time.Duration

	// Where the group has no offset, reading starts at the end if StartLatest is
	// set, else at StartTime if that is, else at the earliest message. A partition that
	// is new to a source which the group has read starts at its earliest in any case.
	StartLatest bool
	StartTime   time.Time

	// UntilEnd makes Run return when the group, whichever members did the work,
	// has dealt with every message that was there when New was called.
	UntilEnd bool
	// Ends, if set, stands in for the ends that New would find, by topic and
	// partition. A partition that it lacks has nothing to read.
	Ends map[string]map[int32]int64

	// BatchBytes is the most that one Kafka batch may decompress to.
	BatchBytes int
	// StopTimeout is how long stopping waits for acknowledgements. Zero means 20 seconds.
	StopTimeout time.Duration

	// Previous is the closed consumer that this one follows in the same run, if any.
	// It hands on its counts, its transactional id, and the ends at the run's start.
	Previous *Consumer

	Log *slog.Logger
}

// A Source is a topic that the group reads.
type Source struct {
	ID      string // tells it from any other that has had its name
	Targets []Target
}

// A Worker converts the messages of one topic, as [pipeline.Worker] does. Where it
// stops early, the origin of the message that it stopped at must be as it came.
type Worker interface {
	Process(batch []pipeline.Message, done func(error)) (n int, tally pipeline.Tally, err error)
}

// A Consumer is one member of a group.
type Consumer struct {
	cfg    Config
	client *kgo.Client
	// aside asks about offsets on connections of its own, where no answer waits behind a poll.
	aside  *kgo.Client
	admin  *kadm.Client
	reader *kafka.Reader
	// budget bounds what is fetched ahead, and pace what is polled of it.
	budget *kafka.FetchBudget
	pace   *pace

	// ends holds the last stable offset of every partition that there was at the start.
	ends map[partitionID]int64
	// heldBack says what an open transaction keeps out of those, under UntilEnd.
	heldBack error
	ledger   *ledger
	counts   *counts
	joined   atomic.Bool

	lineage *lineage
	// admitted holds the topics whose commits have been seen to serve this run's targets.
	admitted *topicSet

	transactionalID string
	produced        producedFlag
	// assigned is closed at the first join, and claimed when the transactional id is ours.
	assigned, claimed chan struct{}

	groupReminder, commitReminder, bookmarkReminder retry.Reminder

	// committing is held from reading the ledger to the broker's answer, so that
	// commits keep their order and none outlives its partition's assignment.
	committing sync.Mutex
	// doubt, under that lock, refuses all further commits. See [errInDoubt].
	doubt error
	// notes holds the metadata of the offsets last fetched, for the group's callbacks.
	notes map[partitionID]string

	// running ends when polling must; patience, when waiting for acknowledgements must too.
	running, patience context.Context
	stop, giveUp      context.CancelFunc
	disconnect        context.CancelFunc
	failure           atomic.Pointer[error]
}

type partitionID struct {
	topic  string
	number int32
}

func (id partitionID) String() string {
	return fmt.Sprintf("topic %s partition %d", id.topic, id.number)
}

// New starts to join the group. The options say how to reach the cluster, and
// how [Consumer.Client] produces. The caller must call Close.
func New(ctx context.Context, cfg Config, opts ...kgo.Opt) (*Consumer, error) {
	cfg.StopTimeout = cmp.Or(cfg.StopTimeout, defaultStopTimeout)
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	// The client would take a connection that closes at once, as a proxy's does while its
	// broker restarts, for a mistake in the TLS or SASL settings, and fail the writes.
	opts = append(slices.Clip(opts), kgo.AlwaysRetryEOF(), kgo.MaxDecompressBatchBytes(cfg.BatchBytes))

	aside, err := kgo.NewClient(append(slices.Clip(opts), explicitOffsets())...)
	if err != nil {
		return nil, err
	}
	c := &Consumer{cfg: cfg, aside: aside, admin: kadm.NewClient(aside), reader: kafka.NewReader(aside), assigned: make(chan struct{}), claimed: make(chan struct{})}
	if err := c.inherit(ctx); err != nil {
		aside.Close()
		return nil, err
	}
	c.ledger = newLedger(c.fail, cfg.ExactlyOnce)
	c.running, c.stop = context.WithCancel(context.Background())
	c.patience, c.giveUp = context.WithCancel(context.Background())
	connected, disconnect := context.WithCancel(context.Background())
	c.disconnect = disconnect

	// The group's callbacks may run before NewClient returns, and need the client.
	ready := make(chan struct{})
	defer close(ready)
	c.client, err = kgo.NewClient(slices.Concat(opts, c.memberOptions(ready), c.fetchOptions(), []kgo.Opt{kgo.WithContext(connected)})...)
	if err != nil {
		aside.Close()
		return nil, err
	}
	return c, nil
}

// memberOptions make a client this member of the group. Its callbacks wait until ready is closed.
func (c *Consumer) memberOptions(ready <-chan struct{}) []kgo.Opt {
	cfg, noteAssigned := &c.cfg, sync.OnceFunc(func() { close(c.assigned) })
	opts := []kgo.Opt{
		kgo.ConsumerGroup(cfg.Group),
		kgo.ConsumeTopics(cfg.Topics...),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // they take up offsets, so they count as progress
		// The client would commit what was polled, written or not, and would pass
		// over deleted offsets without a word.
		kgo.DisableAutoCommit(),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()),
		kgo.SessionTimeout(cfg.SessionTimeout),
		kgo.HeartbeatInterval(min(time.Second, cfg.SessionTimeout/4)), // which is how a member hears of a rebalance
		kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, added map[string][]int32) {
			<-ready
			noteAssigned()
			c.noteMemberID()
			c.counts.rebalances.Add(1)
			if len(added) == 0 { // otherwise takeUp is still to come
				c.joined.Store(true)
			}
		}),
		kgo.OnOffsetsFetched(c.keepNotes),
		kgo.AdjustFetchOffsetsFn(c.takeUp),
		kgo.OnPartitionsRevoked(c.handOver),
		kgo.OnPartitionsLost(c.lose),
	}
	if cfg.Instance != "" {
		opts = append(opts, kgo.InstanceID(cfg.Instance))
	}
	if cfg.ExactlyOnce {
		opts = append(opts, kgo.TransactionalID(c.transactionalID), kgo.TransactionTimeout(cfg.TransactionTimeout), kgo.WithHooks(&c.produced))
	}
	if cfg.ExactlyOnce || c.writesFiles() {
		opts = append(opts, c.commitOnlyOnce())
	}
	return opts
}

// inherit settles what lasts for a whole run.
func (c *Consumer) inherit(ctx context.Context) (err error) {
	if previous := c.cfg.Previous; previous != nil {
		c.ends, c.counts, c.transactionalID = maps.Clone(previous.ends), previous.counts, previous.transactionalID
		// A topic that is dropped and comes back is another topic, all of it new.
		maps.DeleteFunc(c.ends, func(id partitionID, _ int64) bool { return !slices.Contains(c.cfg.Topics, id.topic) })
		c.lineage, c.admitted = previous.lineage, previous.admitted
		c.heldBack = previous.heldBack
		c.cfg.Previous = nil // or the whole line of them would stay in memory
		return nil
	}
	c.counts, c.transactionalID = new(counts), c.cfg.Group+"/"+cmp.Or(c.cfg.Instance, rand.Text())
	c.lineage, c.admitted = new(lineage), new(topicSet)
	for topic, source := range c.cfg.Sources {
		if h := c.cfg.History; h != nil && h.namesTargets(topic) && h.Check(topic, source.Targets) == nil {
			c.admitted.add(topic)
		}
	}
	if c.ends, err = c.listEnds(ctx); err == nil {
		c.notePredecessor(ctx)
	}
	return err
}

// Client returns the client that sinks should produce with.
func (c *Consumer) Client() *kgo.Client { return c.client }

// Run feeds each topic to its workers until ctx ends, the end is reached under
// UntilEnd, or something fails. In each case it then waits for what is on its
// way, and commits all that it safely can. It may be called once.
func (c *Consumer) Run(ctx context.Context, newWorker func(topic string) Worker) error {
	defer context.AfterFunc(ctx, c.stop)()
	context.AfterFunc(c.running, func() { time.AfterFunc(c.cfg.StopTimeout, c.giveUp) })

	var background sync.WaitGroup
	background.Go(c.warnOfStalls)
	if c.cfg.UntilEnd {
		background.Go(c.stopAtEnd)
	}
	converters := newConverters(c, newWorker)

	if c.cfg.ExactlyOnce {
		background.Go(c.claim)
		last := c.runTransactions(converters)
		background.Wait()
		return c.judge(c.firstFailure(), last)
	}
	background.Go(c.commitRegularly)
	c.runRounds(converters)
	background.Wait()
	return c.windUp()
}

// drain waits for the answer to every write.
func (c *Consumer) drain() error {
	// Flushing spares the last batches their linger. Failures show only in the ledger.
	if c.client.Flush(c.patience) != nil || !c.ledger.drain(c.patience, c.ledger.held()) {
		return fmt.Errorf("gave up after %v on %w; its input will be read again", c.cfg.StopTimeout, ErrUnacknowledged)
	}
	return nil
}

// Close leaves the group and fails whatever is still unacknowledged.
func (c *Consumer) Close() {
	c.stop()
	c.giveUp()
	c.client.AllowRebalance()
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	if err := c.client.LeaveGroupContext(ctx); err != nil {
		c.cfg.Log.Warn("could not leave the group, which will hand on the partitions when the session times out", "group", c.cfg.Group, "error", err)
	}
	c.disconnect()
	c.client.Close()
	c.aside.Close()
	c.release(c.ledger.held())
}
