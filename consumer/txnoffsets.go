package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/support/retry"
)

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
