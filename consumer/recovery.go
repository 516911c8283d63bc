package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A partition's new owner may find batches that earlier ones prepared. The one that the
// commit names is published. Any other may be discarded only if the group reads, or has
// read, the same input again. After crashes alone that always holds, since no batch is prepared
// before its start is committed. After expiry, a reset or retention it may not. The run then
// stops with nothing committed for that partition, so the next run finds the same state.

// recoverStaged settles what earlier owners staged for a newly assigned partition.
// It returns nil for a topic whose output is not staged.
func (c *Consumer) recoverStaged(ctx context.Context, r recoveryState, start, sentTo kgo.EpochOffset) (*stagingState, error) {
	if c.cfg.NewCommitter == nil {
		return nil, nil
	}
	id, last, targets := r.id, r.metadata, c.cfg.Sources[r.id.topic].Targets
	staging, isStaged := c.cfg.Staged[id.topic]
	if isStaged && c.ledger.find(id) != nil { // The last attempt was cut short by a rebalance.
		c.release([]partitionID{id})
	}

	// The log's bounds are looked up only when a batch has been found, because a zombie
	// may have prepared it a moment ago.
	lookUp := sync.OnceValue(func() error { return c.lookUp(&r) })
	var lookUpErr error
	committer := c.cfg.NewCommitter(id.topic, id.number)
	err := committer.Recover(ctx, start.Offset, last.Token, func(pipeline string, first, end int64) error {
		if lookUpErr = lookUp(); lookUpErr != nil {
			return lookUpErr
		}
		isOmitted := slices.ContainsFunc(targets, func(t Target) bool { return t.Pipeline == pipeline && last.omits(t.Name) })
		return r.atRisk(first, end, last.Version != 0 && !isOmitted)
	})
	switch {
	case lookUpErr != nil:
		return nil, fmt.Errorf("%w: %w", errAssignLater, lookUpErr)
	case err != nil:
		return nil, c.classifyPublishError(id, last.Token, err)
	case !isStaged:
		return nil, nil
	}
	return &stagingState{
		committer: committer, digest: staging.Digest, sentDigest: last.Digest, targets: servedAfter(last, targets),
		published: start, sentTo: sentTo, cleanupSeq: 1,
	}, nil
}

// classifyPublishError tells a batch that is lost from one that the group has moved past,
// and that another member has therefore published and cleaned up.
func (c *Consumer) classifyPublishError(id partitionID, token Token, failure error) error {
	if !errors.Is(failure, ErrBatchMissing) {
		return failure
	}
	committed, err := c.fetchCommit(id)
	last, _ := parseMetadata(committed.Metadata)
	if err == nil && committed.At >= 0 && last.Batch != token.Batch {
		return fmt.Errorf("%s has a new owner: %w", id, ErrBatchGone)
	}
	return failure
}

// A recoveryState is where the group and a partition's log stand when it is assigned.
type recoveryState struct {
	group string
	id    partitionID

	committed int64 // -1 for no offset
	metadata  commitMetadata
	// stored is the offset that the group has, which is -1 where the commit is a bookmark's.
	stored int64
	// The log holds the offsets from first up to end.
	first, end int64
}

// lookUp fills in the log's bounds. It fails if the commit has moved, as this member
// then holds the partition no longer, and the batch may be its successor's.
func (c *Consumer) lookUp(r *recoveryState) error {
	var boundsErr error
	r.first, r.end, boundsErr = c.boundsOf(r.id)
	now, err := c.fetchCommit(r.id)
	if err == nil && now.At != r.stored {
		err = fmt.Errorf("the offset of %s has moved since it was assigned", r.id)
	}
	return errors.Join(boundsErr, err)
}

// atRisk is the [RiskFunc] of one pipeline. isServed says that the commit was made by a
// run that wrote that pipeline's target.
func (r *recoveryState) atRisk(first, end int64, isServed bool) error {
	if isServed {
		// Each owner that led up to this commit made this check. So the batch is a
		// zombie's, and its successor has published what lies before the commit.
		first = max(first, r.committed)
	}
	switch {
	case first >= end:
		return nil
	case r.end < end:
		return fmt.Errorf("the partition ends at offset %d, so the topic was made again or has lost messages", r.end)
	case r.first > first:
		return fmt.Errorf("the messages before offset %d are deleted%s", r.first, r.overlap(end))
	case r.committed < 0: // Even "earliest" is not safe, as a topic that is made again has other messages there.
		return fmt.Errorf("group %s has no offset there, as after expiry or the topic's deletion. If the topic is the same, reset that offset to %d to read the rows again, or to %d if you publish them",
			r.group, first, end)
	case r.committed > first:
		return fmt.Errorf("the offset of group %s was set to %d from outside%s. To read the rows again, reset it to %d", r.group, r.committed, r.overlap(end), first)
	default:
		return nil
	}
}

// overlap warns where a batch that is published would have some of its input read again.
func (r *recoveryState) overlap(end int64) string {
	if r.first >= end || r.committed >= end {
		return ""
	}
	return fmt.Sprintf(" (if you publish the batch, reset the offset to %d, or its last rows may come twice)", end)
}

// fetchCommit asks the group for a partition's commit, whose offset is -1 if there is none.
func (c *Consumer) fetchCommit(id partitionID) (kadm.Offset, error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	offsets, err := c.admin.FetchOffsets(ctx, c.cfg.Group)
	if committed, found := offsets.Lookup(id.topic, id.number); found && err == nil {
		return committed.Offset, committed.Err
	}
	return kadm.Offset{At: -1}, err
}
