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

// A History is what a group had committed at one moment.
type History struct {
	group   string
	commits map[string]map[int32]commit // by topic and partition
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

// ReadHistory asks for a group's commits. It does not join the group.
func ReadHistory(ctx context.Context, admin *kadm.Client, group string) (*History, error) {
	var h *History
	err := kafka.Retry(ctx, requestTimeout, func(ctx context.Context) error {
		h = newHistory(group)
		offsets, err := admin.FetchOffsets(ctx, group)
		offsets.Each(func(o kadm.OffsetResponse) {
			if o.Err == nil && o.At >= 0 {
				h.set(partitionID{o.Topic, o.Partition}, commit{kgo.EpochOffset{Epoch: o.LeaderEpoch, Offset: o.At}, o.Metadata})
			} else if !isOneOf(o.Err, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID) {
				err = cmp.Or(err, o.Err)
			}
		})
		return err
	})
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("fetching the offsets of group %s: %w", group, err)
	}
	return h, nil
}

func newHistory(group string) *History {
	return &History{group: group, commits: map[string]map[int32]commit{}}
}

func (h *History) set(id partitionID, c commit) {
	if h.commits[id.topic] == nil {
		h.commits[id.topic] = map[int32]commit{}
	}
	h.commits[id.topic][id.number] = c
}

func (h *History) has(id partitionID) bool {
	_, found := h.commits[id.topic][id.number]
	return found
}

// Offset returns the offset that the group has committed for a partition, if it has one.
func (h *History) Offset(topic string, partition int32) (offset int64, found bool) {
	c, found := h.commits[topic][partition]
	return c.at.Offset, found
}

// IsEmpty reports whether the group has no offset at all.
func (h *History) IsEmpty() bool { return len(h.commits) == 0 }

// IsOurs reports whether a run of ours made any of a topic's commits, as far as their metadata shows.
func (h *History) IsOurs(topic string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(h.commits[topic])), func(c commit) bool { return c.parsed().Version != 0 })
}

// Targets returns the names of the targets that any of a topic's commits served, in order.
func (h *History) Targets(topic string) []string {
	var names []string
	for _, c := range h.commits[topic] {
		names = slices.AppendSeq(names, maps.Keys(c.parsed().Targets))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Aligned returns the [Target.Aligned] that a topic's commits give for a target.
func (h *History) Aligned(topic, target string) (partitions int32) {
	for _, c := range h.commits[topic] {
		aligned, _ := c.parsed().served(target)
		if max(aligned, -aligned) > max(partitions, -partitions) { // Topics only grow, so the larger is the later.
			partitions = aligned
		}
	}
	return partitions
}
