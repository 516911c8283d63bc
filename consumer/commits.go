package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
)

// Commits is what a group had committed at one moment.
type Commits struct {
	group   string
	byTopic map[string]map[int32]commit // and by partition
}

// A commit is a partition's offset and its metadata.
type commit struct {
	at       kgo.EpochOffset
	metadata string
}

// parsed returns the zero value for metadata that cannot be read, which the partition's owner reports.
func (c commit) parsed() commitMetadata {
	n, _ := parseMetadata(c.metadata)
	return n
}

// ReadCommits asks for a group's commits. It does not join the group.
func ReadCommits(ctx context.Context, admin *kadm.Client, group string) (*Commits, error) {
	var cs *Commits
	err := kafka.Retry(ctx, requestTimeout, func(ctx context.Context) error {
		cs = newCommits(group)
		offsets, err := admin.FetchOffsets(ctx, group)
		offsets.Each(func(o kadm.OffsetResponse) {
			if o.Err == nil && o.At >= 0 {
				cs.set(partitionID{o.Topic, o.Partition}, commit{kgo.EpochOffset{Epoch: o.LeaderEpoch, Offset: o.At}, o.Metadata})
			} else if !isOneOf(o.Err, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID) {
				err = cmp.Or(err, o.Err)
			}
		})
		return err
	})
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("fetching the offsets of group %s: %w", group, err)
	}
	return cs, nil
}

func newCommits(group string) *Commits {
	return &Commits{group: group, byTopic: map[string]map[int32]commit{}}
}

func (cs *Commits) set(id partitionID, c commit) {
	if cs.byTopic[id.topic] == nil {
		cs.byTopic[id.topic] = map[int32]commit{}
	}
	cs.byTopic[id.topic][id.number] = c
}

func (cs *Commits) has(id partitionID) bool {
	_, found := cs.byTopic[id.topic][id.number]
	return found
}

// Offset returns the offset that the group has committed for a partition, if it has one.
func (cs *Commits) Offset(topic string, partition int32) (offset int64, found bool) {
	c, found := cs.byTopic[topic][partition]
	return c.at.Offset, found
}

// IsEmpty reports whether the group has no offset at all.
func (cs *Commits) IsEmpty() bool { return len(cs.byTopic) == 0 }

// IsOurs reports whether a run of ours made any of a topic's commits, as far as their metadata shows.
func (cs *Commits) IsOurs(topic string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(cs.byTopic[topic])), func(c commit) bool { return c.parsed().Version != 0 })
}

// Targets returns the names of the targets that any of a topic's commits served, in order.
func (cs *Commits) Targets(topic string) []string {
	var names []string
	for _, c := range cs.byTopic[topic] {
		names = slices.AppendSeq(names, maps.Keys(c.parsed().Targets))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Aligned returns the [Target.Aligned] that a topic's commits give for a target.
func (cs *Commits) Aligned(topic, target string) (partitions int32) {
	for _, c := range cs.byTopic[topic] {
		aligned, _ := c.parsed().served(target)
		if max(aligned, -aligned) > max(partitions, -partitions) { // Topics only grow, so the larger is the later.
			partitions = aligned
		}
	}
	return partitions
}
