package redrive

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/sink"
)

// maxRestorePasses ends the chase of a key that changes all the time, which its next row puts right anyway.
const maxRestorePasses = 5

// restoreNewer deals with the messages that reached the sources after they were read. Run may
// have written their rows before the redrive wrote an older one, so each such key's last row is
// written again. The same can befall that write, hence the rounds.
func (h *replayer) restoreNewer(ctx context.Context, summary *Summary) error {
	for pass := 0; pass < maxRestorePasses && len(h.writtenKeys) > 0; pass++ {
		before := slices.Clone(h.spans)
		if err := h.refreshSpans(ctx); err != nil {
			return err
		}
		arrived := slices.Clone(h.spans)
		for i, span := range before {
			arrived[i] = arrived[i].Since(span.To)
		}

		slices.Sort(h.writtenKeys)
		last := lastRows{}
		err := h.eachRow(ctx, arrived, func(_ pipeline.Message, key digest, at rowPosition) error {
			if _, isOurs := slices.BinarySearch(h.writtenKeys, key.prefix()); isOurs {
				if other, isKnown := last[key]; !isKnown || at.replaces(other) {
					last[key] = at
				}
			}
			return nil
		})
		if h.writtenKeys = h.writtenKeys[:0]; err == nil && len(last) > 0 {
			err = h.writeAgain(ctx, arrived, last)
		}
		if err != nil {
			return fmt.Errorf("restoring the rows that reached topic %s during the redrive, which it may have replaced with older ones: %w", h.target.Topic, err)
		}
		summary.restored += int64(len(h.writtenKeys))
	}
	return nil
}

func (h *replayer) eachRow(ctx context.Context, spans []kafka.Span, visit func(row pipeline.Message, key digest, at rowPosition) error) error {
	return h.eachMessage(ctx, spans, func(m *pipeline.Message) error {
		rows, err := h.replay(*m)
		for i := 0; i < len(rows) && err == nil; i++ {
			err = visit(rows[i], digestOf(rows[i].Key), h.positionOf(m))
		}
		return err
	})
}

// writeAgain writes the last rows, and notes their keys.
func (h *replayer) writeAgain(ctx context.Context, spans []kafka.Span, last lastRows) error {
	client, err := kgo.NewClient(slices.Concat(h.cluster.ClientOptions(), sink.ClientOptions([]sink.Target{h.target}), []kgo.Opt{
		kgo.TransactionalID(h.group + "/restore"), kgo.TransactionTimeout(h.Config.Kafka.TransactionTimeout),
	})...)
	if err != nil {
		return err
	}
	defer client.Close()
	defer context.AfterFunc(ctx, client.Close)() // nothing else ends a write that is waiting for a broker

	outputs := map[string]pipeline.Sink{}
	for source := range h.workers {
		target, partitions := h.target, int32(len(h.partitionsOf(source)))
		if route := h.routes[source]; route.Output.Topic == h.target.Topic {
			target, partitions = route.Output, route.source.Partitions
		}
		outputs[source] = sink.NewTopic(client, target, partitions, h.Log)
	}
	writes, size := map[pipeline.Sink][]pipeline.Message{}, 0
	flush := func() error {
		return kafka.Transact(ctx, client, func() error {
			done := make(chan error, 1)
			writeAll(writes, func(err error) { done <- err })
			writes, size = map[pipeline.Sink][]pipeline.Message{}, 0
			return <-done
		})
	}
	err = h.eachRow(ctx, spans, func(row pipeline.Message, key digest, at rowPosition) error {
		const batchBytes, rowBytes = 4 << 20, 256
		if lastAt, isWanted := last[key]; !isWanted || lastAt != at {
			return nil
		}
		output := outputs[row.Origin.Topic]
		writes[output], h.writtenKeys = append(writes[output], row), append(h.writtenKeys, key.prefix())
		if size += rowBytes + len(row.Value); size < batchBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}
