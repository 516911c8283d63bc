package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/support/pause"
)

const lastCommitTimeout = 5 * time.Second

// errInDoubt is wrapped by the error of a commit that may yet land. No later one
// may show files, since that one would then move the offsets back behind them.
var errInDoubt = errors.New("a commit went unanswered")

// commit stores the acknowledged positions that the group does not have yet.
func (c *Consumer) commit(ctx context.Context) error {
	c.committing.Lock()
	defer c.committing.Unlock()
	if c.doubt != nil {
		return c.doubt
	}
	positions := c.ledger.uncommitted()
	if len(positions) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	var failure error
	var isSent bool
	stored := marks{}
	ctx = kgo.PreCommitFnContext(ctx, func(req *kmsg.OffsetCommitRequest) error {
		isSent = true
		positions.annotate(req)
		return nil
	})
	c.client.CommitOffsetsSync(ctx, positions.byTopic(), func(_ *kgo.Client, req *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse, err error) {
		if failure = err; err != nil {
			if _, isAnswer := errors.AsType[*kerr.Error](err); c.writesFiles() && !isAnswer {
				failure = c.weighSilence(err, isSent)
			}
			return
		}
		// A partition's failure shows only here.
		for _, t := range resp.Topics {
			for _, asked := range req.Topics {
				if t.Topic == "" && t.TopicID == asked.TopicID { // newer brokers answer by ID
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
	c.copyCommit(stored) // first, so that no file is shown whose bookmark is behind
	c.ledger.setAllCommitted(stored)
	for id := range stored {
		c.admitted.add(id.topic)
	}
	if failure != nil {
		return fmt.Errorf("committing the offsets of group %s: %w", c.cfg.Group, failure)
	}
	c.counts.commits.Add(1)
	return nil
}

// weighSilence returns the error for a commit that got no answer, where files depend on commits.
func (c *Consumer) weighSilence(err error, isSent bool) error {
	if !isSent { // the client holds commits back while it joins
		return kerr.RebalanceInProgress
	}
	c.doubt = fmt.Errorf("%w: %w", errInDoubt, err)
	c.fail(c.doubt)
	return c.doubt
}

// commitOnlyOnce keeps the client from sending a commit outside a transaction again.
// The retry's success would hide that the first is still on its way, and that one
// could land after later transactions or files and move the offsets back.
func (c *Consumer) commitOnlyOnce() kgo.Opt {
	return kgo.RetryTimeoutFn(func(key int16) time.Duration {
		switch kmsg.Key(key) {
		case kmsg.OffsetCommit:
			return time.Nanosecond // zero would mean no limit
		case kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat: // the rest is as the client has it
			return c.cfg.SessionTimeout
		default:
			return 30 * time.Second
		}
	})
}

func (ms marks) annotate(req *kmsg.OffsetCommitRequest) {
	for _, t := range req.Topics {
		for i := range t.Partitions {
			if note := ms[partitionID{t.Topic, t.Partitions[i].Partition}].note; note != "" {
				t.Partitions[i].Metadata = &note
			}
		}
	}
}

// commitLast is the commit that ends a run. It outlasts a rebalance, as there is
// one whenever several members stop together.
func (c *Consumer) commitLast() error {
	ctx, cancel := context.WithTimeout(context.Background(), lastCommitTimeout)
	defer cancel()
	for {
		err := c.commit(ctx)
		if err == nil {
			return nil
		}
		if isRefusal(err) || isOneOf(err, errInDoubt, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID) || !pause.For(ctx, 100*time.Millisecond) {
			return fmt.Errorf("%w; what was written since the last commit will be written again", err)
		}
	}
}
