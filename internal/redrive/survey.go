package redrive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/pipeline"
)

// A backlog is what the dead-letter topics hold at the redrive's start.
type backlog struct {
	whole   []kafka.Span // every partition
	pending []kafka.Span // of the same partitions, what is not yet dealt with
	current []kafka.Span // and what is pending, or went to the present targets
	hidden  []kafka.Span // what stands behind an open transaction, where any does
}

// measure lays the progress over the dead-letter topics.
func (r *redrive) measure(ctx context.Context, at *progress) (*backlog, error) {
	log := new(backlog)
	for _, topic := range slices.Sorted(maps.Keys(r.letters)) {
		spans, written, err := r.spansOf(ctx, topic)
		if err != nil {
			return nil, err
		}
		for _, span := range spans {
			next, isKnown := at.next[topic][span.Partition]
			if isKnown && next < span.From {
				r.Log.Warn("dead letters were deleted, by retention or by hand, before they were redriven", "topic", topic, "partition", span.Partition, "first_missed", next, "last_missed", span.From-1)
			}
			if last := written[span.Partition]; next > last {
				return nil, fmt.Errorf("group %s is at offset %d of topic %s partition %d, which ends at %d, so the topic was made again or has lost messages; reset the group's offsets",
					r.group, next, topic, span.Partition, last)
			} else if span.To < last {
				r.Log.Warn("a transaction is open; what stands behind it waits for the next redrive", "topic", topic, "partition", span.Partition, "offset", span.To)
				log.hidden = append(log.hidden, kafka.Span{Topic: topic, Partition: span.Partition, From: span.To, To: last})
			}
			since := min(next, at.served.Since[bookmarkKey(r.letters[topic], span.Partition)])
			log.whole, log.pending, log.current = append(log.whole, span), append(log.pending, span.Since(next)), append(log.current, span.Since(since))
		}
	}
	return log, nil
}

// spansOf returns what can be read of each of a topic's partitions, in their order, and how far each is written.
func (r *redrive) spansOf(ctx context.Context, topic string) (spans []kafka.Span, written map[int32]int64, err error) {
	partitions, err := r.reader.Partitions(ctx, topic)
	if err == nil {
		spans, written, err = r.reader.Spans(ctx, r.reader.Admin().ListStartOffsets, topic, partitions)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("topic %s: %w", topic, err)
	}
	return spans, written, nil
}

// survey tries every letter that is not yet dealt with. It returns the offset
// after the last one that is settled, for the partitions that have any.
func (r *redrive) survey(ctx context.Context, pending []kafka.Span, summary *Summary) (offsets, error) {
	ends, meter := offsets{}, new(pipeline.Meter)
	trial := r.newTrial(meter)
	summary.verdicts = newVerdicts()
	err := r.eachMessage(ctx, pending, func(m *pipeline.Message) error {
		v, err := trial.try(m)
		if err != nil {
			return err
		}
		at := m.Origin
		// A repeat alone is no reason to write the failing letters before it again.
		if v.fate == mended || v.fate == superseded || v.fate == repeated && ends[at.Topic][at.Partition] > 0 {
			ends.set(at.Topic, at.Partition, at.Offset+1)
		}
		v.tally.Count()
		if v.fate != ofAnother || !r.isOrphan(v.letter) { // which the census has counted
			summary.add(v, r.rulings.denial)
		}
		return nil
	})
	summary.work = meter.Stats()
	return ends, err
}

// awaitHidden counts the letters that open transactions kept from the survey. It comes
// last, since joining the group ends the transaction of a redrive that was killed.
func (r *redrive) awaitHidden(ctx context.Context, hidden []kafka.Span, summary *Summary) error {
	r.reader.Patience = r.Config.Kafka.TransactionTimeout
	for _, span := range hidden {
		for record, err := range r.reader.Records(ctx, span) {
			if errors.Is(err, kerr.OffsetNotAvailable) || errors.Is(err, context.DeadlineExceeded) {
				summary.stillOpen = append(summary.stillOpen, fmt.Sprintf("topic %s, partition %d, from offset %d", span.Topic, span.Partition, span.From))
				return nil
			} else if err != nil {
				return err
			}
			if l, isLetter := open(messageOf(record)); isLetter && (l.header(atPipeline) == r.name || r.isOrphan(l)) {
				summary.hidden++
			}
		}
	}
	return nil
}
