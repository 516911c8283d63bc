package consumer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// maxInFlight bounds the weight of the input whose offsets cannot be committed
// yet. It is how a slow output slows the input down.
const maxInFlight = 8 << 20

// The ledger knows, for each partition that this member holds, how far the
// unbroken run of acknowledged batches reaches.
type ledger struct {
	fail func(error)
	// transactional says that an acknowledged write may yet be aborted.
	transactional bool

	mu         sync.Mutex
	changed    sync.Cond
	partitions map[partitionID]*partition
	weight     int   // of all the batches in the partitions' queues
	retired    int64 // counts the batches that have left them
	spare      []*batch
	tally      pipeline.Tally // of the batches acknowledged in the open transaction
	writeErr   error          // the first write that failed
}

// A partition is one assignment of a partition. The next one starts afresh,
// since the same offsets may come again.
type partition struct {
	id partitionID
	// next is the position to read. Only the round that converts it uses it.
	next kgo.EpochOffset
	// staging is nil unless the topic's output is staged.
	staging *stagingState
	// metadata is that of its commits, if staging is nil.
	metadata string

	queue     []*batch // oldest first
	unsettled int      // how many of them still await an answer
	// acknowledged is how far all is written, safe how far that can no longer be
	// undone, and committed what the group has.
	acknowledged, safe kgo.EpochOffset
	committed          commitPoint
	// waitingSince is the later of when it became busy and when it was last committed.
	waitingSince time.Time
	// oldestSince is when the batch at the head of queue came there.
	oldestSince time.Time
}

// A batch is a run of one partition's records on its way through the pipelines.
type batch struct {
	// The worker borrows the messages and their headers until done.
	messages *[]pipeline.Message
	headers  []pipeline.Header
	// done takes the sinks' answer.
	done func(error)

	partition *partition
	weight    int
	end       kgo.EpochOffset
	awaited   int // how many of done and setEnd are still to come, in either order
	failed    bool
	tally     pipeline.Tally
}

func newLedger(fail func(error), transactional bool) *ledger {
	l := &ledger{fail: fail, transactional: transactional, partitions: map[partitionID]*partition{}}
	l.changed.L = &l.mu
	return l
}

// add starts an assignment at a position. committed is the group's, if any.
func (l *ledger) add(id partitionID, start, committed kgo.EpochOffset, s *stagingState, metadata string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.partitions[id] = &partition{
		id: id, staging: s, metadata: metadata, next: start, acknowledged: start, safe: start,
		committed: commitPoint{at: committed, delivered: committed}, waitingSince: time.Now(),
	}
}

// remove ends assignments. Their late acknowledgements are never committed.
func (l *ledger) remove(ids []partitionID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		delete(l.partitions, id)
	}
}

func (l *ledger) find(id partitionID) *partition {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.partitions[id]
}

func (l *ledger) assigned() []partitionID {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.partitions))
}

// staged returns those of the partitions whose output is staged.
func (l *ledger) staged(ids []partitionID) (found []*partition) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		if p := l.partitions[id]; p != nil && p.staging != nil {
			found = append(found, p)
		}
	}
	return found
}

// open queues a batch once there is room. It returns nil if ctx ends first.
// The caller must have its done called once, and call setEnd once.
func (l *ledger) open(ctx context.Context, p *partition, weight int) *batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.wait(ctx, func() bool { return l.weight < maxInFlight }) || ctx.Err() != nil {
		return nil
	}
	var b *batch
	if last := len(l.spare) - 1; last >= 0 {
		b, l.spare = l.spare[last], l.spare[:last]
	} else {
		b = &batch{}
		b.done = func(err error) { l.acknowledge(b, err) }
	}
	b.partition, b.weight, b.awaited = p, weight, 2
	if !p.isBusy() {
		p.waitingSince = time.Now()
	}
	if len(p.queue) == 0 {
		p.oldestSince = time.Now()
	}
	p.queue = append(p.queue, b)
	p.unsettled++
	l.weight += weight
	return b
}

// setEnd says which position the batch leads to once it is acknowledged.
func (l *ledger) setEnd(b *batch, end kgo.EpochOffset, tally pipeline.Tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b.end, b.partition.next, b.tally = end, end, tally
	l.settle(b)
}

// skipTo moves a partition over offsets that hold nothing, in turn behind the batches in flight.
func (l *ledger) skipTo(ctx context.Context, p *partition, offset int64) {
	if b := l.open(ctx, p, 0); b != nil {
		b.done(nil)
		l.setEnd(b, kgo.EpochOffset{Epoch: -1, Offset: offset}, nil)
	}
}

func (l *ledger) acknowledge(b *batch, err error) {
	if err != nil {
		l.fail(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	b.failed, l.writeErr = err != nil, cmp.Or(l.writeErr, err)
	l.settle(b)
}

// settle retires the batches at the head of b's queue that have succeeded. One
// that failed stays there for good, so nothing behind it is ever committed.
func (l *ledger) settle(b *batch) {
	if b.awaited--; b.awaited > 0 {
		return
	}
	p := b.partition
	p.unsettled--
	n := 0
	for _, head := range p.queue {
		if head.awaited > 0 || head.failed {
			break
		}
		p.acknowledged, p.oldestSince = head.end, time.Now()
		if l.transactional {
			l.tally = append(l.tally, head.tally...)
		} else {
			p.safe = head.end
			head.tally.Count()
		}
		l.weight -= head.weight
		head.release()
		head.partition, head.tally = nil, nil
		l.spare = append(l.spare, head)
		n++
	}
	p.queue = slices.Delete(p.queue, 0, n)
	l.retired += int64(n)
	l.changed.Broadcast()
}

// drain waits until every batch of the partitions has its answer, and reports
// whether that came before ctx ended.
func (l *ledger) drain(ctx context.Context, ids []partitionID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.wait(ctx, func() bool {
		return !slices.ContainsFunc(ids, func(id partitionID) bool {
			p := l.partitions[id]
			return p != nil && p.unsettled > 0
		})
	})
}

// awaitWeightBelow reports whether less than a weight was in flight before ctx ended.
func (l *ledger) awaitWeightBelow(ctx context.Context, weight int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.wait(ctx, func() bool { return l.weight < weight })
}

// wait blocks, with mu held, until ready or the end of ctx, and returns ready.
func (l *ledger) wait(ctx context.Context, ready func() bool) bool {
	if ready() {
		return true
	}
	defer context.AfterFunc(ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.changed.Broadcast()
	})()
	for !ready() && ctx.Err() == nil {
		l.changed.Wait()
	}
	return ready()
}
