package consumer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/support/ack"
)

// Kafka deletes the offsets of a group that is idle or deleted, and a run would then behave
// as if it were the first. So each commit is copied to a compacted topic, as a bookmark.

// copyWait is how long a commit outside a transaction waits for its bookmarks.
const copyWait = 2 * time.Second

// IfLost says what to do where the group has lost offsets that it once had.
type IfLost uint8

const (
	// Refuse ends the run.
	Refuse IfLost = iota
	// StartAfresh starts as if the group had never read there.
	StartAfresh
	// Resume goes on from the bookmarks.
	Resume
)

// Bookmarks is the topic that keeps a copy of a group's commits.
type Bookmarks struct {
	Topic string
	// MaxMessageBytes is the topic's max.message.bytes.
	MaxMessageBytes int
	Reader          *kafka.Reader
	IfLost          IfLost
}

// producerOptions are for the client that writes bookmarks outside a transaction.
func (b *Bookmarks) producerOptions() []kgo.Opt {
	if b == nil {
		return nil
	}
	return []kgo.Opt{
		kgo.RecordPartitioner(kgo.ManualPartitioner()),                            // Only partition 0 is read back.
		kgo.ProducerBatchMaxBytes(int32(min(max(b.MaxMessageBytes, 512), 1<<20))), // The client takes no limit below 512.
		kgo.MaxBufferedBytes(64 << 20),
		kgo.MaxBufferedRecords(1 << 18),
	}
}

// A bookmark is the value of a message in that topic. It is a stored format, which
// docs/reference/offsets.md describes.
type bookmark struct {
	Offset   int64  `json:"offset"`
	Epoch    int32  `json:"epoch"`
	Metadata string `json:"metadata"`
}

// bookmarkKey has the topic's id, so that a bookmark does not outlive its topic.
func (c *Consumer) bookmarkKey(id partitionID) []byte {
	return fmt.Appendf(nil, "%s %s %d", id.topic, c.cfg.Sources[id.topic].ID, id.number)
}

// writeBookmarks produces the positions' bookmarks. Once all are answered, the channel gets
// their first failure, or nil.
func (c *Consumer) writeBookmarks(client *kgo.Client, positions commitPoints) <-chan error {
	answer := make(chan error, 1)
	acks := ack.NewGroup(func(err error) { answer <- err })
	defer acks.Done(nil)
	if c.cfg.Bookmarks == nil {
		return answer
	}
	for id, m := range positions {
		value, _ := json.Marshal(bookmark{m.at.Offset, m.at.Epoch, m.metadata}) // strings and numbers always marshal
		record := &kgo.Record{Topic: c.cfg.Bookmarks.Topic, Key: c.bookmarkKey(id), Value: value}
		acks.Add()
		client.TryProduce(context.Background(), record, func(_ *kgo.Record, err error) {
			if err != nil {
				err = fmt.Errorf("copying the group's offsets to topic %s: %w", record.Topic, err)
			}
			acks.Done(err)
		})
	}
	return answer
}

// addBookmarks makes the positions' bookmarks a part of the open transaction.
func (c *Consumer) addBookmarks(positions commitPoints) error {
	answer := c.writeBookmarks(c.output.TransactionClient(), positions)
	if err := c.drain(); err != nil {
		return err
	}
	return <-answer
}

// copyCommit follows a commit outside a transaction. The commit stands whatever becomes
// of the copy, which the client goes on sending through an outage.
func (c *Consumer) copyCommit(positions commitPoints) {
	select {
	case err := <-c.writeBookmarks(c.auxClient, positions):
		if isFatal(err) {
			c.fail(err)
		} else if err != nil && c.bookmarkReminder.IsDue() {
			c.cfg.Log.Warn("could not copy a commit; trying again with the next", "error", err)
		}
	case <-time.After(copyWait):
	}
}

// recoverOffsets returns the bookmarks to resume from where the group has no offset. It ends the run
// if the group has lost offsets, unless [Bookmarks.IfLost] allows that.
func (c *Consumer) recoverOffsets(ctx context.Context, assigned map[string]map[int32]kgo.Offset) (*Commits, error) {
	b := c.cfg.Bookmarks
	if b == nil || b.IfLost == StartAfresh || !lacksOffsets(assigned) {
		return newCommits(c.cfg.Group), nil
	}
	if b.IfLost == Resume { // an open transaction would hide the other members' later bookmarks
		if open, err := c.awaitTransactions(ctx, []string{b.Topic}); err != nil || open != nil {
			return nil, cmp.Or(err, open)
		}
	}
	kept, lost, err := b.findLost(ctx, c.cfg.Group, c.cfg.Sources)
	if err != nil {
		return nil, err
	}
	if err = b.lostOffsetsError(lost); b.IfLost == Resume {
		err = c.checkTargets(lost)
	}
	if err != nil {
		c.fail(err)
	}
	return kept, err
}

// Check fails if the group has lost any of its offsets for the sources.
func (b *Bookmarks) Check(ctx context.Context, group string, sources map[string]Source) error {
	_, lost, err := b.findLost(ctx, group, sources)
	if err != nil {
		return err
	}
	return b.lostOffsetsError(lost)
}

// findLost returns the sources' bookmarks, and those of them for which the group has no offset.
func (b *Bookmarks) findLost(ctx context.Context, group string, sources map[string]Source) (kept, lost *Commits, err error) {
	lost = newCommits(group)
	if kept, err = b.Read(ctx, group, sources); err != nil || kept.IsEmpty() {
		return kept, lost, err
	}
	// A bookmark comes after its commit, so asking in this order finds no loss where there is none.
	present, err := ReadCommits(kadm.RequireStable(ctx), b.Reader.Admin(), group)
	if err != nil {
		return nil, nil, err
	}
	for topic, commits := range kept.byTopic {
		for number, last := range commits {
			if id := (partitionID{topic, number}); !present.has(id) {
				lost.set(id, last)
			}
		}
	}
	return kept, lost, nil
}

func (b *Bookmarks) lostOffsetsError(lost *Commits) error {
	if lost.IsEmpty() {
		return nil
	}
	return fmt.Errorf("group %s has read topic %s before, and its offsets have expired or were deleted. "+
		"Run once with --resume to go on from their copy in topic %s, or with --start-afresh to go by kafka.start, which repeats or skips messages",
		lost.group, slices.Min(slices.Collect(maps.Keys(lost.byTopic))), b.Topic)
}

func lacksOffsets(assigned map[string]map[int32]kgo.Offset) bool {
	for _, partitions := range assigned {
		for _, offset := range partitions {
			if offset.EpochOffset().Offset < 0 {
				return true
			}
		}
	}
	return false
}

// Read returns the last bookmark of each partition of the sources. It ignores messages that are not
// bookmarks, even under a bookmark's key, because a hidden bookmark would make lost offsets look like a first run.
func (b *Bookmarks) Read(ctx context.Context, group string, sources map[string]Source) (*Commits, error) {
	kept := newCommits(group)
	for record, err := range b.Reader.Records(ctx, kafka.Span{Topic: b.Topic, From: kafka.Earliest, To: kafka.StableEnd}) {
		if err != nil {
			return nil, err
		}
		topic, rest, _ := strings.Cut(string(record.Key), " ")
		topicID, partition, _ := strings.Cut(rest, " ")
		number, err := strconv.ParseInt(partition, 10, 32)
		var last bookmark
		if source, isRead := sources[topic]; isRead && source.ID == topicID && err == nil && json.Unmarshal(record.Value, &last) == nil {
			kept.set(partitionID{topic, int32(number)}, commit{kgo.EpochOffset{Epoch: last.Epoch, Offset: last.Offset}, last.Metadata})
		}
	}
	return kept, nil
}
