package consumer

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/streamserde/streamserde/internal/support/pause"
	"github.com/streamserde/streamserde/internal/support/retry"
	"github.com/streamserde/streamserde/pipeline"
)

const commitEvery = time.Second

// runRounds is the loop of at-least-once delivery. It waits for no acknowledgement:
// commitRegularly, beside it, stores how far they reach.
func (c *Consumer) runRounds(converters []*converter) {
	for c.running.Err() == nil {
		fetches := c.poll(c.idleWait())
		c.convert(converters, fetches)
		c.handleFetchErrors(fetches)
		c.tendDueFiles()
		c.client.AllowRebalance()
	}
}

func (c *Consumer) commitRegularly() {
	var reminder retry.Reminder
	for pause.For(c.running, commitEvery) {
		// Stopping lets a commit finish: one cut short could still land, after the last.
		ctx, cancel := context.WithTimeout(c.patience, lastCommitTimeout)
		err := c.commit(ctx)
		cancel()
		switch {
		case err == nil || isRebalance(err) || errors.Is(err, errInDoubt):
		case isRefusal(err):
			c.fail(err)
		case reminder.IsDue():
			c.cfg.Log.Warn("could not commit; trying again", "error", err)
		}
	}
}

// windUp commits all that the rounds have left, and returns the error that the run ends with.
func (c *Consumer) windUp() error {
	unacknowledged, uncommitted := c.drain(), c.commitLast()
	if unacknowledged == nil && uncommitted == nil {
		uncommitted = c.finishFiles(c.ledger.filings(), c.commitLast)
	}
	switch failure := c.firstFailure(); {
	case errors.Is(failure, kerr.FencedInstanceID):
		return c.judgeFence()
	case isOneOf(failure, errInDoubt, pipeline.ErrBatchGone):
		return c.judge(failure, nil)
	default:
		return errors.Join(failure, unacknowledged, uncommitted)
	}
}
