package consumer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/support/pause"
	"github.com/streamserde/streamserde/internal/support/retry"
)

// The end is looked for as soon as this member is idle, and less often while others are still working.
const (
	minEndCheck = 20 * time.Millisecond
	maxEndCheck = 500 * time.Millisecond
)

// listEnds returns each partition's last stable offset, which is as far as a
// reader of committed messages can get.
func (c *Consumer) listEnds(ctx context.Context) (map[partitionID]int64, error) {
	ends := map[partitionID]int64{}
	if c.cfg.Ends != nil {
		for topic, partitions := range c.cfg.Ends {
			for number, end := range partitions {
				ends[partitionID{topic, number}] = end
			}
		}
		return ends, nil
	}
	if c.cfg.UntilEnd {
		open, err := c.awaitTransactions(ctx, c.cfg.Topics)
		c.unreadErr = open
		if err != nil {
			return nil, err
		}
	}
	return listOffsets(ctx, c.admin.ListCommittedOffsets, c.cfg.Topics)
}

// awaitTransactions waits, for as long as one of ours may last, until those that are now
// open in the topics have ended. If some have not, open says what they hold back.
func (c *Consumer) awaitTransactions(ctx context.Context, topics []string) (open, err error) {
	ends, err := listOffsets(ctx, c.admin.ListEndOffsets, topics)
	if err != nil {
		return nil, err
	}
	var reminder retry.Reminder
	for began := time.Now(); ; {
		stable, err := listOffsets(ctx, c.admin.ListCommittedOffsets, topics)
		if err != nil {
			return nil, err
		}
		var left []string
		for id, end := range ends {
			if stable[id] < end {
				left = append(left, fmt.Sprintf("offsets %d to %d of %s", stable[id], end-1, id))
			}
		}
		slices.Sort(left)
		switch waited := time.Since(began); {
		case left == nil:
			return nil, nil
		case waited >= c.cfg.TransactionTimeout:
			return fmt.Errorf("a transaction that is still open after %v keeps %s from being read; run again once its producer has ended it, or it has timed out",
				c.cfg.TransactionTimeout, strings.Join(left, ", and ")), nil
		case waited >= time.Second && reminder.IsDue():
			c.cfg.Log.Info("waiting for an open transaction to end", "holds_back", left[0], "at_most", c.cfg.TransactionTimeout)
		}
		if !pause.For(ctx, 100*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

// listOffsets waits for the leaders of a topic that was just created, or whose broker has gone.
func listOffsets(ctx context.Context, list kafka.Lister, topics []string) (map[partitionID]int64, error) {
	var listed kadm.ListedOffsets
	err := kafka.Retry(ctx, requestTimeout, func(ctx context.Context) (err error) {
		listed, err = list(ctx, topics...)
		return cmp.Or(err, listed.Error())
	})
	if err != nil {
		return nil, fmt.Errorf("listing the end offsets of topics %v: %w", topics, err)
	}
	offsets := map[partitionID]int64{}
	listed.Each(func(o kadm.ListedOffset) { offsets[partitionID{o.Topic, o.Partition}] = o.Offset })
	return offsets, nil
}

// beforeEnd returns the records that this run is to convert. It stops fetching a
// partition that has none left.
func (c *Consumer) beforeEnd(id partitionID, records []*kgo.Record) []*kgo.Record {
	if !c.cfg.UntilEnd {
		return records
	}
	n := sort.Search(len(records), func(i int) bool { return records[i].Offset >= c.ends[id] })
	if n < len(records) {
		c.client.PauseFetchPartitions(map[string][]int32{id.topic: {id.number}})
	}
	return records[:n]
}

// stopAtEnd ends the run when the group has reached the end of every partition.
// Going by the group's offsets, not this member's, makes it right whoever holds
// which partition, and however often they change hands.
func (c *Consumer) stopAtEnd() {
	var before int64
	var reminder retry.Reminder
	for wait := minEndCheck; pause.For(c.pollCtx, wait); {
		retired, inFlight := c.ledger.progress()
		if inFlight > 0 || retired != before || !c.joined.Load() {
			before, wait = retired, minEndCheck
			continue
		}
		reached, err := c.reachedEnd()
		switch {
		case reached && c.unreadErr != nil:
			c.fail(c.unreadErr)
		case reached:
			c.cfg.Log.Info("reached the end of every partition")
			c.stopPolling()
		case isFatal(err):
			c.fail(err)
		case err != nil && !isRebalance(err) && c.pollCtx.Err() == nil && reminder.IsDue():
			c.cfg.Log.Warn("could not tell whether the end is reached; trying again", "error", err)
		}
		wait = min(2*wait, maxEndCheck)
	}
}

func (c *Consumer) reachedEnd() (bool, error) {
	if !c.cfg.ExactlyOnce { // With transactions, the polling loop makes all the commits.
		if err := c.commit(c.drainCtx); err != nil {
			return false, err
		}
	}
	ctx, cancel := context.WithTimeout(c.pollCtx, requestTimeout)
	defer cancel()
	if err := c.markExhausted(ctx); err != nil {
		return false, err
	}
	committed, err := ReadCommits(ctx, c.admin, c.cfg.Group)
	if err != nil {
		return false, err
	}
	if err := c.checkTargets(committed); err != nil { // What another config has read does not count as done.
		c.fail(err)
		return false, nil
	}
	for id, end := range c.ends {
		last, found := committed.byTopic[id.topic][id.number]
		if !found || last.parsed().namesBatch() { // Its owner has yet to start on it, or to publish its last batch.
			return false, nil
		}
		if last.at.Offset >= end {
			continue
		}
		// A poll cannot tell that the rest is empty. When compaction has removed a partition's
		// tail, or it is all aborted messages, the client just has nothing to return.
		if empty, err := c.reader.IsEmpty(ctx, id.span(last.at.Offset, end)); !empty {
			return false, err
		}
	}
	return true, nil
}

// markExhausted makes the staged output due in each partition that has nothing more to read.
func (c *Consumer) markExhausted(ctx context.Context) error {
	positions := c.ledger.positions()
	for _, p := range c.ledger.staged(c.ledger.assigned()) {
		from, isHeld := positions[p.id]
		if !isHeld || from >= c.ends[p.id] || p.staging.exhausted.Load() {
			continue
		}
		empty, err := c.reader.IsEmpty(ctx, p.id.span(from, c.ends[p.id]))
		if err != nil {
			return err
		}
		p.staging.exhausted.Store(empty)
	}
	return nil
}
