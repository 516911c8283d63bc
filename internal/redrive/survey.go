package redrive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/pause"
	"github.com/streamserde/streamserde/internal/pipeline"
)

// silenceLimit ends a read that gets nothing, as the client would wait without a word.
const silenceLimit = time.Minute

// survey tries every letter that is not yet dealt with. It returns the offset
// after the last mended one, for the partitions that have any.
func (r *redrive) survey(ctx context.Context, at *progress) (*Summary, offsets, error) {
	summary, ends, meter := newSummary(r.Pipeline, r.Disclosure), offsets{}, new(pipeline.Meter)
	trial := r.newTrial(meter)
	err := r.read(ctx, r.topics, at.next, func(record *kgo.Record) error {
		m := messageOf(record)
		v, err := trial.try(&m)
		if err != nil {
			return err
		}
		if v.fate == mended {
			ends.set(record.Topic, record.Partition, record.Offset+1)
		}
		v.tally.Count()
		summary.add(v)
		return nil
	})
	summary.work = meter.Stats()
	return summary, ends, err
}

// read visits the committed messages that the topics hold now, outside any group.
// A partition that from lacks is read whole.
func (r *redrive) read(ctx context.Context, topics []string, from offsets, visit func(*kgo.Record) error) error {
	starts, ends, err := r.unread(ctx, topics, from)
	if err != nil || len(starts) == 0 {
		return err
	}
	client, err := kgo.NewClient(append(slices.Clip(r.Client),
		kgo.ConsumePartitions(starts),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // a partition may end with one
		kgo.FetchMaxBytes(4<<20),
		kgo.MaxConcurrentFetches(2),
		kgo.MaxDecompressBatchBytes(r.BatchBytes),
	)...)
	if err != nil {
		return err
	}
	defer client.Close()

	for len(ends) > 0 {
		wait, cancel := context.WithTimeout(ctx, silenceLimit)
		fetches := client.PollFetches(wait)
		cancel()
		err := fetches.Err()
		if _, tooLarge := errors.AsType[*kgo.ErrDecompressTooLarge](err); tooLarge {
			return fmt.Errorf("reading topics %v: %w; raise limits.batch_bytes", topics, err)
		} else if err != nil {
			return fmt.Errorf("reading topics %v: %w", topics, err)
		}
		for record := range fetches.RecordsAll() {
			id := partitionID{record.Topic, record.Partition}
			end, wanted := ends[id]
			if record.Offset < end && !record.Attrs.IsControl() {
				if err := visit(record); err != nil {
					return err
				}
			}
			if wanted && record.Offset+1 >= end {
				delete(ends, id)
				client.PauseFetchPartitions(map[string][]int32{id.topic: {id.number}})
			}
		}
	}
	return nil
}

type partitionID struct {
	topic  string
	number int32
}

// unread returns where to start and end, in the partitions that have anything to read.
func (r *redrive) unread(ctx context.Context, topics []string, from offsets) (starts map[string]map[int32]kgo.Offset, ends map[partitionID]int64, err error) {
	// In this order, only an open transaction leaves the stable end short of the other.
	firsts, firstErr := list(ctx, r.admin.ListStartOffsets, topics)
	written, writtenErr := list(ctx, r.admin.ListEndOffsets, topics)
	stable, stableErr := list(ctx, r.admin.ListCommittedOffsets, topics)
	if err := cmp.Or(firstErr, writtenErr, stableErr); err != nil {
		return nil, nil, fmt.Errorf("listing the offsets of topics %v: %w", topics, err)
	}
	starts, ends = map[string]map[int32]kgo.Offset{}, map[partitionID]int64{}
	for _, topic := range topics {
		starts[topic] = map[int32]kgo.Offset{}
		for number, end := range stable[topic] {
			next, known := from[topic][number]
			start := max(next, firsts[topic][number].Offset)
			if known && next < start {
				r.Log.Warn("dead letters were deleted, by retention or by hand, before they were redriven", "topic", topic, "partition", number, "first_missed", next, "last_missed", start-1)
			}
			if last := written[topic][number].Offset; start > last {
				return nil, nil, fmt.Errorf("group %s is at offset %d of topic %s partition %d, which ends at %d, so the topic was made again or has lost messages; reset the group's offsets",
					r.group, start, topic, number, last)
			} else if end.Offset < last {
				r.Log.Warn("a transaction is open; what stands behind it waits for the next redrive", "topic", topic, "partition", number, "offset", end.Offset)
			}
			if start < end.Offset {
				starts[topic][number], ends[partitionID{topic, number}] = kgo.NewOffset().At(start), end.Offset
			}
		}
		if len(starts[topic]) == 0 {
			delete(starts, topic)
		}
	}
	return starts, ends, nil
}

// list asks until every partition has a leader to answer.
func list(ctx context.Context, ask func(context.Context, ...string) (kadm.ListedOffsets, error), topics []string) (kadm.ListedOffsets, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for {
		listed, err := ask(ctx, topics...)
		if err = cmp.Or(err, listed.Error()); !kerr.IsRetriable(err) || !pause.For(ctx, rejoinPause) {
			return listed, err
		}
	}
}
