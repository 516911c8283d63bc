package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/support/retry"
)

const (
	// A transaction ends soon while the input is caught up, since readers wait for
	// it, and later while there is a backlog, since ending it stalls the work.
	promptTransaction  = 100 * time.Millisecond
	backlogTransaction = time.Second
)

// A producedFlag is a client hook that records whether the broker has taken any record.
// The client aborts a transaction in which it has taken none, and calls that success.
type producedFlag struct{ atomic.Bool }

func (f *producedFlag) OnProduceRecordUnbuffered(_ *kgo.Record, err error) {
	if err == nil && !f.Load() {
		f.Store(true)
	}
}

// initTransactions takes over the transactional id. That fences whoever had it, and aborts
// the transaction that they left open, for which readers and the group would wait.
//
// It waits for the join, so that a predecessor that finds itself fenced can tell
// from the group that it has been replaced, and does not fence us back.
func (c *Consumer) initTransactions() {
	select {
	case <-c.assigned:
	case <-c.pollCtx.Done():
		return
	}
	if err := kafka.ClaimTransactionalID(c.pollCtx, c.output.TransactionClient(), c.cfg.Log); err == nil {
		close(c.claimed)
	} else if c.pollCtx.Err() == nil {
		c.fail(err)
	}
}

// runTransactions is the loop of exactly-once delivery. No rebalance gets in
// between a transaction's first poll and its end, so none is open when partitions are revoked.
func (c *Consumer) runTransactions(workerSets []*workerSet) error {
	for c.pollCtx.Err() == nil {
		var err error
		if fetches := c.poll(c.idleWait()); fetches.NumRecords() > 0 {
			err = c.transact(workerSets, fetches)
		} else {
			c.handleFetchErrors(fetches)
			err = c.commitWithoutOutput()
		}
		if err != nil {
			c.stopPolling()
			return err
		}
		c.advanceDue()
		c.client.AllowRebalance()
	}
	return c.finishStaged(c.ledger.assigned(), c.commitLast)
}

// transact converts fetches, and those that follow soon, in one transaction.
func (c *Consumer) transact(workerSets []*workerSet, fetches kgo.Fetches) error {
	select {
	case <-c.claimed:
	case <-c.pollCtx.Done():
		return nil
	}
	if err := c.output.TransactionClient().BeginTransaction(); err != nil {
		return fmt.Errorf("beginning a transaction: %w", err)
	}
	c.produced.Store(false)

	for began := time.Now(); len(fetches) > 0; {
		length := promptTransaction
		if hasBacklog(fetches) {
			length = min(backlogTransaction, c.cfg.TransactionTimeout/4)
		}
		c.convert(workerSets, fetches)
		c.handleFetchErrors(fetches)
		fetches = nil
		if c.canExtendTransaction(began.Add(length)) {
			fetches = c.poll(min(length-time.Since(began), promptTransaction))
		}
	}

	err := c.commitTransaction()
	if err != nil {
		c.counts.aborts.Add(1)
		if err := kafka.AbortTransaction(context.Background(), c.output.TransactionClient()); err != nil {
			c.cfg.Log.Debug("could not abort the transaction", "error", err)
		}
	}
	return err
}

// canExtendTransaction reports whether a transaction that should end at a deadline may take another
// round. It waits for the pacer, as committing each of the first small rounds would be slow.
func (c *Consumer) canExtendTransaction(deadline time.Time) bool {
	ctx, cancel := context.WithDeadline(c.pollCtx, deadline)
	defer cancel()
	return c.awaitAllowance(ctx) > 0 && ctx.Err() == nil
}

func hasBacklog(fetches kgo.Fetches) (behind bool) {
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		behind = behind || len(p.Records) > 0 && p.Records[len(p.Records)-1].Offset+1 < p.LastStableOffset
	})
	return behind
}

// commitTransaction commits the open transaction, if every write in it has succeeded. The
// client would commit one in which some had failed.
func (c *Consumer) commitTransaction() (err error) {
	if err := c.drain(); err != nil {
		return err
	}
	if err := c.ledger.writeError(); err != nil {
		return err
	}
	if !c.produced.Load() {
		// The client would not end a transaction that holds only offsets.
		return errors.Join(c.output.TransactionClient().EndTransaction(c.drainCtx, kgo.TryAbort), c.commitWithoutOutput())
	}

	c.committing.Lock()
	defer c.committing.Unlock()
	if c.inDoubt != nil {
		return c.inDoubt
	}
	defer func() {
		if err != nil && c.stagesOutput() { // The transaction may have committed after all.
			c.inDoubt = fmt.Errorf("%w: %w", errInDoubt, err)
		}
	}()
	positions, tally := c.ledger.takeAcknowledged()
	if err := c.addBookmarks(positions); err != nil {
		return err
	}
	if err := c.addOffsets(positions); err != nil {
		return fmt.Errorf("adding the offsets of group %s to a transaction: %w", c.cfg.Group, err)
	}
	if err := kafka.CommitTransaction(c.drainCtx, c.output.TransactionClient()); err != nil {
		return err
	}
	c.ledger.setCommitted(positions)
	c.counts.commits.Add(1)
	tally.Count()
	return nil
}

// commitWithoutOutput commits positions that nothing was written for, which needs
// no transaction. No later one may begin while its fate is unknown, as it could
// land after that one and move the offsets back.
func (c *Consumer) commitWithoutOutput() error {
	tally := c.ledger.markAcknowledgedSafe()
	err := c.commit(c.drainCtx)
	if err != nil && !isRebalance(err) {
		return err
	}
	tally.Count()
	return nil
}

// The client's own way to put offsets in a transaction takes all that was polled, converted
// or not, and aborts at each rebalance. So the consumer sends the requests itself.

// explicitOffsets keeps a client to the versions in which the group is added to a
// transaction by a request of its own. Every broker since 2.5 has those.
func explicitOffsets() kgo.Opt {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.TxnOffsetCommit), 4)
	return kgo.MaxVersions(versions)
}

// addOffsets makes the positions a part of the open transaction. The group takes
// them only from a member of its present generation, which fences one that it
// has given up on.
//
// A rebalance that began before the transaction may end during it. Trying again in
// the new generation is safe: no partition goes to another member before our
// hand-over, which waits for us, and a member that was thrown out gets no new
// generation before it has dropped its partitions.
func (c *Consumer) addOffsets(positions commitPoints) error {
	ctx, cancel := context.WithTimeout(c.drainCtx, min(requestTimeout, c.cfg.TransactionTimeout))
	defer cancel()
	canRetry := func(err error) bool {
		return isRebalance(err) || kafka.IsTransient(err) || errors.Is(err, kerr.ConcurrentTransactions)
	}
	return retry.Policy{If: canRetry, Backoff: 20 * time.Millisecond}.Do(ctx, func() error { return c.sendOffsets(ctx, positions) })
}

func (c *Consumer) sendOffsets(ctx context.Context, positions commitPoints) error {
	producer, epoch, err := c.output.TransactionClient().ProducerID(ctx)
	if err != nil {
		return err
	}
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.ProducerID, add.ProducerEpoch, add.Group = c.transactionalID, producer, epoch, c.cfg.Group
	added, err := add.RequestWith(ctx, c.auxClient)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(added.ErrorCode); err != nil {
		return err
	}

	commit := kmsg.NewPtrTxnOffsetCommitRequest()
	commit.TransactionalID, commit.ProducerID, commit.ProducerEpoch, commit.Group = c.transactionalID, producer, epoch, c.cfg.Group
	commit.InstanceID = c.instanceID()
	if commit.MemberID, commit.Generation = c.client.GroupMetadata(); commit.MemberID == "" || commit.Generation < 0 {
		return kerr.UnknownMemberID // the broker would take the commit for a non-member's, and check no generation
	}
	for topic, partitions := range positions.byTopic() {
		t := kmsg.TxnOffsetCommitRequestTopic{Topic: topic}
		for number, position := range partitions {
			metadata := positions[partitionID{topic, number}].metadata
			t.Partitions = append(t.Partitions, kmsg.TxnOffsetCommitRequestTopicPartition{Partition: number, Offset: position.Offset, LeaderEpoch: position.Epoch, Metadata: &metadata})
		}
		commit.Topics = append(commit.Topics, t)
	}
	committed, err := commit.RequestWith(ctx, c.auxClient)
	if err != nil {
		return err
	}
	if committed.Version < 3 {
		return fmt.Errorf("exactly_once needs Kafka 2.5 or later: %w", kerr.UnsupportedVersion)
	}
	for _, t := range committed.Topics {
		for _, p := range t.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
		}
	}
	return err
}
