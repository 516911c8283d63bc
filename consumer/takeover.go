package consumer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// A partition's new owner finds the batches that earlier ones sealed. It publishes the
// one that the commit names. Any other it may discard only if the group reads, or has
// read, the same input again. Crashes alone always leave it so, since no batch is sealed
// before its start is committed. Expiry, a reset or retention may not, and the run then
// stops with nothing committed for that partition, so the next finds what this one did.

// errUnsure is wrapped by the error of a takeover that must be tried again.
var errUnsure = errors.New("cannot take up a partition yet")

// takeFiles takes over the files of a newly assigned partition. It returns nil for a
// topic that does not go to files.
func (c *Consumer) takeFiles(s standing, start, sentTo kgo.EpochOffset) (_ *filing, err error) {
	id, last, archive := s.id, s.note, c.cfg.Archives[s.id.topic]
	for _, name := range last.Pipelines {
		if archive.Stores[name] == nil {
			return nil, fmt.Errorf("%s: batch %q of pipeline %q is committed and may still be hidden, but no such pipeline writes a directory; run once with that pipeline as it was, and stop with SIGTERM",
				id, last.Batch, name)
		}
	}
	if len(archive.Stores) == 0 {
		return nil, nil
	}

	if c.ledger.find(id) != nil { // the last try was cut short by a rebalance
		c.release([]partitionID{id})
	}
	f := &filing{
		digest: archive.Digest, targets: servedAfter(last, c.cfg.Sources[id.topic].Targets),
		batches: map[string]pipeline.Batches{}, filed: start, sentTo: sentTo, sentDigest: last.Digest, changes: 1,
	}
	for name, store := range archive.Stores {
		if f.batches[name], err = store.Take(id.number); err != nil {
			return nil, fileError(name, err)
		}
	}
	if err := c.publish(id, f, last.Batch, last.Pipelines); err != nil {
		return nil, err
	}
	if last.Batch != "" {
		c.cfg.Log.Info("finished the files that the partition's last owner committed", "topic", id.topic, "partition", id.number, "batch", last.Batch)
	}
	if err := c.review(f, s); err != nil {
		return nil, err
	}
	f.begin(start.Offset)
	return f, nil
}

// review fails unless all that is left may be discarded.
func (c *Consumer) review(f *filing, s standing) error {
	// It is asked only where there is a batch to judge, and after that was found: a
	// zombie may have sealed it a moment ago.
	lookUp := sync.OnceValue(func() error { return c.lookUp(&s) })
	var unsure, failure error
	for _, name := range slices.Sorted(maps.Keys(f.batches)) {
		isNoted := s.note.Version != 0 && !slices.ContainsFunc(c.cfg.Sources[s.id.topic].Targets, func(t Target) bool {
			return t.Pipeline == name && s.note.leavesOut(t.Name)
		})
		err := f.batches[name].Review(func(first, end int64) error {
			if unsure = lookUp(); unsure != nil {
				return unsure
			}
			return s.atRisk(first, end, isNoted)
		})
		if err != nil {
			failure = errors.Join(failure, fileError(name, err))
		}
	}
	if unsure != nil {
		return fmt.Errorf("%w: %w", errUnsure, unsure)
	}
	return failure
}

// A standing is where a group and a partition's log are, at a takeover.
type standing struct {
	group string
	id    partitionID

	committed int64 // -1 for no offset
	note      note
	// stored is the offset that the group has, which is -1 where the commit is a bookmark's.
	stored int64
	// The log holds the offsets from first up to end.
	first, end int64
}

// lookUp fills in the log's bounds. It fails if the commit has moved, as this member
// then holds the partition no longer, and the batch may be its successor's.
func (c *Consumer) lookUp(s *standing) error {
	b := c.listBounds(c.running, []string{s.id.topic})
	var firstErr, endErr error
	s.first, firstErr = b.first.of(s.id)
	s.end, endErr = b.end.of(s.id)
	now, err := c.fetchCommit(s.id)
	if err == nil && now.At != s.stored {
		err = fmt.Errorf("the offset of %s has moved since it was assigned", s.id)
	}
	return errors.Join(firstErr, endErr, err)
}

// atRisk says why the rows of a batch with the offsets from first up to end may not
// come again. It returns nil where they will, or have. isNoted says that the commit
// is one that a writer of the batch's directory made.
func (s *standing) atRisk(first, end int64, isNoted bool) error {
	if isNoted {
		// Each owner that led up to this commit made this review. So the batch is a
		// zombie's, and its successor has published what lies before the commit.
		first = max(first, s.committed)
	}
	switch {
	case first >= end:
		return nil
	case s.end < end:
		return fmt.Errorf("the partition ends at offset %d, so the topic was made again or has lost messages", s.end)
	case s.first > first:
		return fmt.Errorf("the messages before offset %d are deleted%s", s.first, s.overlap(end))
	case s.committed < 0: // even "earliest" is not sure, as a topic that is made again has other messages there
		return fmt.Errorf("group %s has no offset there, as after expiry or the topic's deletion. If the topic is the same, reset that offset to %d to read the rows again, or to %d if you publish them",
			s.group, first, end)
	case s.committed > first:
		return fmt.Errorf("the offset of group %s was set to %d from outside%s. To read the rows again, reset it to %d", s.group, s.committed, s.overlap(end), first)
	default:
		return nil
	}
}

// overlap warns where a batch that is published would have some of its input read again.
func (s *standing) overlap(end int64) string {
	if s.first >= end || s.committed >= end {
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
