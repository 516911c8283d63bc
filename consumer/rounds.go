package consumer

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/streamserde/streamserde/internal/support/pause"
	"github.com/streamserde/streamserde/internal/support/retry"
)

const commitEvery = time.Second

// runRounds is the loop of at-least-once delivery. It waits for no acknowledgement,
// as commitPeriodically runs beside it and commits the acknowledged offsets.
func (c *Consumer) runRounds(workerSets []*workerSet) {
	for c.pollCtx.Err() == nil {
		fetches := c.poll(c.idleWait())
		c.convert(workerSets, fetches)
		c.handleFetchErrors(fetches)
		c.advanceDue()
		c.client.AllowRebalance()
	}
}

func (c *Consumer) commitPeriodically() {
	var reminder retry.Reminder
	for pause.For(c.pollCtx, commitEvery) {
		// A stop lets this commit finish, because one that is cut short could land after the last.
		ctx, cancel := context.WithTimeout(c.drainCtx, lastCommitTimeout)
		err := c.commit(ctx)
		cancel()
		switch {
		case err == nil || isRebalance(err) || errors.Is(err, errInDoubt):
		case isFatal(err):
			c.fail(err)
		case reminder.IsDue():
			c.cfg.Log.Warn("could not commit; trying again", "error", err)
		}
	}
}

// commitOnShutdown commits all that the rounds have left, and returns the error that the run ends with.
func (c *Consumer) commitOnShutdown() error {
	unacknowledged, uncommitted := c.drain(), c.commitLast()
	if unacknowledged == nil && uncommitted == nil {
		uncommitted = c.finishStaged(c.ledger.assigned(), c.commitLast)
	}
	switch failure := c.firstFailure(); {
	case errors.Is(failure, kerr.FencedInstanceID):
		return c.classifyFence()
	case isOneOf(failure, errInDoubt, ErrBatchGone):
		return c.finalError(failure, nil)
	default:
		return errors.Join(failure, unacknowledged, uncommitted)
	}
}
