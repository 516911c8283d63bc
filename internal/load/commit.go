package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/support/pause"
)

const (
	claimTimeout = 15 * time.Second
	abortTimeout = 3 * time.Second
)

// claim takes over the load's transactional id. That fences any earlier run, and ends
// its last transaction one way or the other.
func (s *sender) claim(ctx context.Context) error {
	for warned := time.Now(); ; {
		asking, cancel := context.WithTimeout(ctx, claimTimeout)
		_, _, err := s.client.ProducerID(asking)
		cancel()
		switch {
		case err == nil:
			return nil
		case errors.Is(err, kerr.TransactionalIDAuthorizationFailed):
			return fmt.Errorf("not allowed to use the transactional id %s; grant Write on the ids that start as it does, up to the slash", s.saved.ID)
		case !kafka.IsPassing(err) && !errors.Is(err, kerr.ConcurrentTransactions):
			return fmt.Errorf("starting transactions as %s: %w", s.saved.ID, err)
		case time.Since(warned) >= claimTimeout:
			s.job.Log.Warn("cannot start transactions yet; trying again. A cluster of fewer than three brokers needs a lower transaction.state.log.replication.factor", "error", err)
			warned = time.Now()
		}
		if !pause.For(ctx, 200*time.Millisecond) {
			return ctx.Err()
		}
	}
}

func (s *sender) begin() error {
	s.inRound, s.began = true, time.Now()
	if s.transactional {
		return explainFence(s.client.BeginTransaction())
	}
	return nil
}

// commit ends the round, if one is open. Each part is safe before the next relies on it.
func (s *sender) commit() (err error) {
	if !s.inRound {
		return nil
	}
	if err := s.client.Flush(s.working); err != nil {
		return err
	}
	// The client would commit a transaction in which some writes had failed.
	if s.pending.Wait(); s.failure.Load() != nil {
		return explainFence(*s.failure.Load())
	}
	s.rejectRefused()
	if s.at.Kept, err = s.bad.flush(); err != nil {
		return err
	}
	if s.marks != nil {
		if err := s.marks.write(s.working, s.client, &s.at); err != nil {
			return explainFence(err)
		}
	}
	if s.transactional {
		if err := s.client.EndTransaction(s.working, kgo.TryCommit); err != nil {
			return explainFence(fmt.Errorf("committing a transaction: %w", err))
		}
	}
	s.inRound, s.saved.Progress = false, s.at.clone()
	if s.marks != nil && time.Since(s.saved.savedAt) < longRound {
		return nil // the bookmark is enough
	}
	return s.saved.save()
}

// abort frees the topic's readers at once. Where it fails, the next run or the
// broker's timeout does.
func (s *sender) abort() {
	if !s.transactional || !s.inRound {
		return
	}
	ctx, cancel := context.WithTimeout(s.working, abortTimeout)
	defer cancel()
	if s.client.AbortBufferedRecords(ctx) == nil {
		_ = s.client.EndTransaction(ctx, kgo.TryAbort)
	}
}

// explainFence knows each answer that a broker gives for a transaction that it has already aborted.
func explainFence(err error) error {
	if errors.Is(err, kerr.ProducerFenced) || errors.Is(err, kerr.InvalidProducerEpoch) || errors.Is(err, kerr.InvalidTxnState) {
		return fmt.Errorf("%w; the transaction outlasted kafka.transaction_timeout, or another load has started with a copy of the checkpoint", err)
	}
	return err
}
