package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/support/retry"
)

const lastCommitTimeout = 5 * time.Second

// errInDoubt is wrapped by the error of a commit that may yet land. No later commit may
// lead to publishing, since the late one would then move the offsets back behind what is published.
var errInDoubt = errors.New("a commit went unanswered")

// commit stores the acknowledged positions that the group does not have yet.
func (c *Consumer) commit(ctx context.Context) error {
	c.committing.Lock()
	defer c.committing.Unlock()
	if c.inDoubt != nil {
		return c.inDoubt
	}
	positions := c.ledger.uncommitted()
	if len(positions) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	var failure error
	var isSent bool
	stored := commitPoints{}
	ctx = kgo.PreCommitFnContext(ctx, func(req *kmsg.OffsetCommitRequest) error {
		isSent = true
		positions.setMetadata(req)
		return nil
	})
	c.client.CommitOffsetsSync(ctx, positions.byTopic(), func(_ *kgo.Client, req *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse, err error) {
		failure = err
		if err != nil {
			if _, isAnswer := errors.AsType[*kerr.Error](err); c.stagesOutput() && !isAnswer {
				failure = c.classifyUnansweredCommit(err, isSent)
			}
			return
		}
		// A partition's failure shows only here.
		for _, t := range resp.Topics {
			for _, asked := range req.Topics {
				if t.Topic == "" && t.TopicID == asked.TopicID { // Newer brokers answer by ID.
					t.Topic = asked.Topic
				}
			}
			for _, p := range t.Partitions {
				id := partitionID{t.Topic, p.Partition}
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					failure = fmt.Errorf("%s: %w", id, err)
				} else {
					stored[id] = positions[id]
				}
			}
		}
	})
	c.copyCommit(stored) // This comes first, so that no batch is published before its bookmark is written.
	c.ledger.setCommitted(stored)
	for id := range stored {
		c.checkedTopics.Store(id.topic, true)
	}
	if failure != nil {
		return fmt.Errorf("committing the offsets of group %s: %w", c.cfg.Group, failure)
	}
	c.counts.commits.Add(1)
	return nil
}

// classifyUnansweredCommit returns the error for a commit that got no answer, where staged
// output depends on commits. If the commit was sent, it also ends the run.
func (c *Consumer) classifyUnansweredCommit(err error, isSent bool) error {
	if !isSent { // The client holds commits back while it joins.
		return kerr.RebalanceInProgress
	}
	c.inDoubt = fmt.Errorf("%w: %w", errInDoubt, err)
	c.fail(c.inDoubt)
	return c.inDoubt
}

// noCommitRetries keeps the client from sending a commit outside a transaction again.
// The retry's success would hide that the first is still on its way, and that one
// could land after later transactions or published batches, and move the offsets back.
func (c *Consumer) noCommitRetries() kgo.Opt {
	return kgo.RetryTimeoutFn(func(key int16) time.Duration {
		switch kmsg.Key(key) {
		case kmsg.OffsetCommit:
			return time.Nanosecond // Zero would mean no limit.
		case kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat: // This and the default are the client's own values.
			return c.cfg.SessionTimeout
		default:
			return 30 * time.Second
		}
	})
}

func (ps commitPoints) setMetadata(req *kmsg.OffsetCommitRequest) {
	for _, t := range req.Topics {
		for i := range t.Partitions {
			if metadata := ps[partitionID{t.Topic, t.Partitions[i].Partition}].metadata; metadata != "" {
				t.Partitions[i].Metadata = &metadata
			}
		}
	}
}

// commitLast is the commit that ends a run. It retries through a rebalance, as there is
// one whenever several members stop together.
func (c *Consumer) commitLast() error {
	ctx, cancel := context.WithTimeout(context.Background(), lastCommitTimeout)
	defer cancel()
	canRetry := func(err error) bool {
		return !isFatal(err) && !isOneOf(err, errInDoubt, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID)
	}
	if err := (retry.Policy{If: canRetry, Backoff: 100 * time.Millisecond}).Do(ctx, func() error { return c.commit(ctx) }); err != nil {
		return fmt.Errorf("%w; what was written since the last commit will be written again", err)
	}
	return nil
}

// drain waits for the answer to every write. Failures show only in the ledger.
func (c *Consumer) drain() error {
	if c.output.Flush(c.drainCtx) != nil || !c.ledger.drain(c.drainCtx, c.ledger.assigned()) {
		return fmt.Errorf("gave up after %v on %w; its input will be read again", c.cfg.StopTimeout, ErrUnacknowledged)
	}
	return nil
}
