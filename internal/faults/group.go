//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/streamserde/streamserde/internal/pause"
)

// catchUp keeps the instances running until the group has committed all that the source holds now.
func (t *trial) catchUp(ctx context.Context) error {
	var ends map[int32]int64
	err := persist(ctx, func() (err error) {
		if t.roll(); ends == nil {
			if ends, err = t.ends(ctx); err != nil {
				return err
			}
		}
		committed, err := t.committed(ctx, t.Name, t.source())
		for partition, end := range ends {
			if at, found := committed[partition]; err == nil && (!found || at < end) {
				return fmt.Errorf("the group has not committed offset %d of partition %d: its offsets are %v", end, partition, committed)
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%w; %s", err, t.describeGroup(ctx))
	}
	return nil
}

// awaitCommits keeps the instances running until the group has moved by so many offsets.
// Each move renews the patience.
func (t *trial) awaitCommits(ctx context.Context, count int64) error {
	var at int64
	look := func() error {
		offsets, err := t.committed(ctx, t.Name, t.source())
		at = 0
		for _, offset := range offsets {
			at += offset
		}
		return err
	}
	err := persist(ctx, look)
	for goal := at + count; err == nil && at < goal; {
		before := at
		err = persist(ctx, func() error {
			t.roll()
			if err := look(); err != nil || at > before {
				return err
			}
			return fmt.Errorf("nothing is committed, with %d offsets to go", goal-at)
		})
	}
	return err
}

// ends returns the source's end offsets.
func (t *trial) ends(ctx context.Context) (map[int32]int64, error) {
	listed, err := t.Admin().ListEndOffsets(ctx, t.source())
	if err := errors.Join(err, listed.Error()); err != nil {
		return nil, err
	}
	ends := map[int32]int64{}
	listed.Each(func(end kadm.ListedOffset) { ends[end.Partition] = end.Offset })
	if _, partitions := t.size(); len(ends) < int(partitions) {
		return nil, fmt.Errorf("only %d of the source's %d partitions are listed", len(ends), partitions)
	}
	return ends, nil
}

// committed returns a group's offsets in a topic.
func (t *trial) committed(ctx context.Context, group, topic string) (map[int32]int64, error) {
	fetched, err := t.Admin().FetchOffsets(ctx, group)
	offsets := map[int32]int64{}
	for partition, offset := range fetched[topic] {
		if offset.At >= 0 {
			offsets[partition] = offset.At
		}
	}
	return offsets, errors.Join(err, fetched.Error())
}

// persist tries until it succeeds, or returns the last error when patience runs out.
func persist(ctx context.Context, try func() error) (err error) {
	await(ctx, patience, func() bool {
		err = try()
		return err == nil || !pause.For(ctx, 100*time.Millisecond)
	})
	if err != nil {
		return fmt.Errorf("for %v: %w", patience, err)
	}
	return nil
}

// describeGroup says who holds what, by the coordinator's account.
func (t *trial) describeGroup(ctx context.Context) string {
	groups, err := t.Admin().DescribeGroups(ctx, t.Name)
	if err := errors.Join(err, groups.Error()); err != nil {
		return "describing the group: " + err.Error()
	}
	lines := []string{"the group is " + groups[t.Name].State}
	for _, member := range groups[t.Name].Members {
		var held []int32
		if assigned, ok := member.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
			held = assigned.Topics[0].Partitions
		}
		lines = append(lines, fmt.Sprintf("%s holds %v", member.MemberID, held))
	}
	return strings.Join(lines, "\n\t")
}
