package load

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/streamserde/streamserde/internal/kafka"
)

func (s *sender) begin() error {
	s.isUncommitted, s.intervalStart = true, time.Now()
	if s.transactional {
		return explainFence(s.client.BeginTransaction())
	}
	return nil
}

// commit records the progress since the last commit, if there is any. The messages are
// acknowledged and the bad records are synced before the position that covers them is stored.
func (s *sender) commit() (err error) {
	if !s.isUncommitted {
		return nil
	}
	if err := s.client.Flush(s.drainCtx); err != nil {
		return err
	}
	// The client would commit a transaction in which some writes had failed.
	s.pending.Wait()
	if s.failure.Load() != nil {
		return explainFence(*s.failure.Load())
	}
	s.countRejected()
	if s.progress.Kept, err = s.bad.flush(); err != nil {
		return err
	}
	if s.bookmarks != nil {
		if err := s.bookmarks.write(s.drainCtx, s.client, &s.progress); err != nil {
			return explainFence(err)
		}
	}
	if s.transactional {
		if err := kafka.CommitTransaction(s.drainCtx, s.client); err != nil {
			return explainFence(err)
		}
	}
	s.isUncommitted, s.checkpoint.Progress = false, s.progress.clone()
	if s.bookmarks != nil && time.Since(s.checkpoint.savedAt) < maxCommitInterval {
		return nil // the bookmark is enough
	}
	return s.checkpoint.save()
}

// explainFence adds the likely causes to each error that a broker gives for a transaction that it has already aborted.
func explainFence(err error) error {
	if errors.Is(err, kerr.ProducerFenced) || errors.Is(err, kerr.InvalidProducerEpoch) || errors.Is(err, kerr.InvalidTxnState) {
		return fmt.Errorf("%w; the transaction outlasted kafka.transaction_timeout, or another load has started with a copy of the checkpoint", err)
	}
	return err
}
