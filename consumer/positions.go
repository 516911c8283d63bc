package consumer

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// A commitPoint is what one commit says of a partition.
type commitPoint struct {
	// at is the offset that is committed, and delivered how far all is written to topics.
	// They differ while rows are staged.
	at, delivered kgo.EpochOffset
	metadata      string

	// The rest is for a topic whose output is staged.
	covers     *preparedBatch // the batch that ends at this offset
	cleanupSeq int            // see [stagingState.cleanupSeq]
}

type commitPoints map[partitionID]commitPoint

// commitPointAt returns what to commit once all is written to topics up to delivered.
func (p *partition) commitPointAt(delivered kgo.EpochOffset) commitPoint {
	if p.staging != nil {
		return p.stagedCommitPoint(delivered)
	}
	return commitPoint{at: delivered, delivered: delivered, metadata: p.metadata}
}

// uncommitted returns the safe positions that the group does not have yet.
func (l *ledger) uncommitted() commitPoints {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ahead(func(p *partition) kgo.EpochOffset { return p.safe })
}

func (l *ledger) ahead(delivered func(*partition) kgo.EpochOffset) commitPoints {
	positions := commitPoints{}
	for id, p := range l.partitions {
		if m := p.commitPointAt(delivered(p)); m != p.committed {
			positions[id] = m
		}
	}
	return positions
}

func (ps commitPoints) byTopic() map[string]map[int32]kgo.EpochOffset {
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for id, m := range ps {
		if offsets[id.topic] == nil {
			offsets[id.topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[id.topic][id.number] = m.at
	}
	return offsets
}

// takeAcknowledged returns the positions and the work that the open transaction holds.
func (l *ledger) takeAcknowledged() (commitPoints, pipeline.Tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tally := l.tally
	l.tally = nil
	return l.ahead(func(p *partition) kgo.EpochOffset { return p.acknowledged }), tally
}

// markAcknowledgedSafe makes all positions safe, where nothing was written that could be aborted.
func (l *ledger) markAcknowledgedSafe() pipeline.Tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.partitions {
		p.safe = p.acknowledged
	}
	tally := l.tally
	l.tally = nil
	return tally
}

// writeError returns the first failure of a write, if there has been one.
func (l *ledger) writeError() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.writeErr
}

func (l *ledger) setCommitted(points commitPoints) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, point := range points {
		p := l.partitions[id]
		if p == nil {
			continue
		}
		p.committed, p.waitingSince = point, time.Now()
		if l.transactional {
			p.safe = point.delivered
		}
	}
}

// positions returns the offset that each partition would be read from after a crash,
// were it not for the rows that are staged.
func (l *ledger) positions() map[partitionID]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	positions := map[partitionID]int64{}
	for id, p := range l.partitions {
		if positions[id] = p.committed.delivered.Offset; positions[id] < 0 {
			positions[id] = p.safe.Offset
		}
	}
	return positions
}

func (p *partition) isBusy() bool { return len(p.queue) > 0 || p.acknowledged != p.committed.delivered }

// waiting returns the longest that a partition with uncommitted work has gone without a commit.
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

// progress returns a count that grows with every batch done, and the weight of the input in flight.
func (l *ledger) progress() (retired int64, inFlight int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.retired, l.weight
}

// stalled finds a partition whose oldest batch has awaited its answer for [stallAfter], and that batch's offset.
func (l *ledger) stalled() (_ partitionID, offset int64, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, p := range l.partitions {
		if p.unsettled > 0 && time.Since(p.oldestSince) >= stallAfter {
			return id, p.acknowledged.Offset, true
		}
	}
	return partitionID{}, 0, false
}
