package consumer

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// This is the side of the ledger that commits and reports read.

// A mark is what one commit says of a partition.
type mark struct {
	// at is the offset that is committed, and reach how far all is written to topics.
	// They differ while rows wait in files.
	at, reach kgo.EpochOffset

	note string // the commit's metadata

	// The rest is for a topic that goes to files.
	covers  *sealed // the batch that ends at this offset
	changes int     // see [filing.changes]
}

type marks map[partitionID]mark

// markAt returns what to commit once all is written to topics up to reach.
func (p *partition) markAt(reach kgo.EpochOffset) mark {
	if p.filing != nil {
		return p.filingMark(reach)
	}
	return mark{at: reach, reach: reach, note: p.note}
}

// uncommitted returns the safe positions that the group does not have yet.
func (l *ledger) uncommitted() marks {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ahead(func(p *partition) kgo.EpochOffset { return p.safe })
}

func (l *ledger) ahead(reach func(*partition) kgo.EpochOffset) marks {
	positions := marks{}
	for id, p := range l.partitions {
		if m := p.markAt(reach(p)); m != p.committed {
			positions[id] = m
		}
	}
	return positions
}

func (ms marks) byTopic() map[string]map[int32]kgo.EpochOffset {
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for id, m := range ms {
		if offsets[id.topic] == nil {
			offsets[id.topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[id.topic][id.number] = m.at
	}
	return offsets
}

// takeAcknowledged returns the positions and the work that the open transaction holds.
func (l *ledger) takeAcknowledged() (marks, pipeline.Tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tally := l.tally
	l.tally = nil
	return l.ahead(func(p *partition) kgo.EpochOffset { return p.acknowledged }), tally
}

// trustAcknowledged makes all positions safe, where nothing was written that could be aborted.
func (l *ledger) trustAcknowledged() pipeline.Tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.partitions {
		p.safe = p.acknowledged
	}
	tally := l.tally
	l.tally = nil
	return tally
}

// refusal returns the first failure of a write, if there has been one.
func (l *ledger) refusal() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refused
}

func (l *ledger) setCommitted(id partitionID, position mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p := l.partitions[id]; p != nil {
		if p.committed, p.waitingSince = position, time.Now(); l.transactional {
			p.safe = position.reach
		}
	}
}

func (l *ledger) setAllCommitted(positions marks) {
	for id, position := range positions {
		l.setCommitted(id, position)
	}
}

// positions returns the offset that each partition would be read from after a crash,
// were it not for the rows in unfinished files.
func (l *ledger) positions() map[partitionID]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	positions := map[partitionID]int64{}
	for id, p := range l.partitions {
		if positions[id] = p.committed.reach.Offset; positions[id] < 0 {
			positions[id] = p.safe.Offset
		}
	}
	return positions
}

func (p *partition) isBusy() bool { return len(p.queue) > 0 || p.acknowledged != p.committed.reach }

// waiting returns the longest that a partition with work in hand has gone without a commit.
func (l *ledger) waiting() (longest time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.partitions {
		if p.isBusy() {
			longest = max(longest, time.Since(p.waitingSince))
		}
	}
	return longest
}

// progress returns a count that grows with every batch done, and whether any is in flight.
func (l *ledger) progress() (retired int64, busy bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.retired, l.weight > 0
}

// A stretch names a batch by where it begins.
type stretch struct {
	id     partitionID
	offset int64
}

// oldestInFlight returns the batches that the partitions' commits are waiting for.
func (l *ledger) oldestInFlight() []stretch {
	l.mu.Lock()
	defer l.mu.Unlock()
	var waiting []stretch
	for id, p := range l.partitions {
		if p.unsettled > 0 {
			waiting = append(waiting, stretch{id, p.acknowledged.Offset})
		}
	}
	return waiting
}
