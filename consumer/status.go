package consumer

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/streamserde/streamserde/internal/kafka"
)

// counts are handed from one consumer to its successor.
type counts struct {
	commits, aborts, rebalances, missed, truncations atomic.Int64
}

// Status is how a consumer is doing. Its counts include those of its predecessors.
type Status struct {
	// Joined says that it is running, and is a member of the group.
	Joined bool
	// Partitions is how many it holds.
	Partitions int
	// Waiting is how long uncommitted work has gone without a commit, in the
	// partition that has waited longest. It is zero when there is none.
	Waiting time.Duration

	Commits    int64 // of offsets or of transactions
	Aborts     int64 // transactions that did not commit, or not for certain
	Rebalances int64
	// Missed counts the offsets that were deleted before they were read.
	Missed int64
	// Truncations counts the times that a broker lost messages that were already read.
	Truncations int64
}

// Status may be called at any time, from any goroutine.
func (c *Consumer) Status() Status {
	return Status{
		Joined:      c.joined.Load() && c.pollCtx.Err() == nil,
		Partitions:  len(c.ledger.assigned()),
		Waiting:     c.ledger.waiting(),
		Commits:     c.counts.commits.Load(),
		Aborts:      c.counts.aborts.Load(),
		Rebalances:  c.counts.rebalances.Load(),
		Missed:      c.counts.missed.Load(),
		Truncations: c.counts.truncations.Load(),
	}
}

// A Lag is the range of a partition from the group's commit to the last stable offset.
type Lag kafka.Span

// Offsets returns its length.
func (l Lag) Offsets() int64 { return max(l.To-l.From, 0) }

// Lags asks the brokers for the lag of each partition that this member holds. The
// result may be partial, and the error then says why.
func (c *Consumer) Lags(ctx context.Context) (lags []Lag, failure error) {
	positions := c.ledger.positions()
	if len(positions) == 0 {
		return nil, nil
	}
	var ends listedOffsets
	ends.offsets, ends.err = c.admin.ListCommittedOffsets(ctx, c.cfg.Topics...)
	for id, position := range positions {
		if end, err := ends.of(id); err != nil {
			failure = err
		} else {
			lags = append(lags, Lag(id.span(position, end)))
		}
	}
	return lags, failure
}

// IsEmpty reports whether the lag is known to hold nothing to read, as where
// compaction has removed its messages or all were aborted. It costs a fetch.
func (c *Consumer) IsEmpty(ctx context.Context, l Lag) bool {
	empty, _ := c.reader.IsEmpty(ctx, kafka.Span(l))
	return empty
}
