package peek

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/streamserde/streamserde/internal/kafka"
)

// mergeBytes is the memory that the cursors of all the waiting partitions share.
const mergeBytes = 32 << 20

// A mergeQueue is a partition that is being merged.
type mergeQueue struct {
	cursor  *kafka.Cursor
	next    time.Time // the timestamp of its next message, which the cursor may have dropped
	isEmpty bool
}

func (q *mergeQueue) lookAhead(ctx context.Context) error {
	record, err := q.cursor.Head(ctx)
	if q.isEmpty = record == nil; !q.isEmpty {
		q.next = kafka.TimeOf(record)
	}
	return err
}

// merge visits the spans' records, always taking the oldest that is next in its partition.
func (t *topicReader) merge(ctx context.Context, spans []kafka.Span) error {
	queues, share := make([]mergeQueue, len(spans)), mergeBytes/max(len(spans), 1)
	if err := forEach(ctx, len(spans), func(ctx context.Context, i int) error {
		queues[i].cursor = t.reader.Cursor(spans[i])
		defer queues[i].cursor.Shrink(share)
		return queues[i].lookAhead(ctx)
	}); err != nil {
		return err
	}
	for previous := (*mergeQueue)(nil); ctx.Err() == nil; {
		var oldest *mergeQueue
		for i := range queues {
			if q := &queues[i]; !q.isEmpty && (oldest == nil || q.next.Before(oldest.next)) {
				oldest = q
			}
		}
		if oldest == nil {
			return nil
		}
		if previous != nil && previous != oldest {
			previous.cursor.Shrink(share)
		}
		previous = oldest
		if err := t.visitNext(ctx, oldest); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *topicReader) visitNext(ctx context.Context, q *mergeQueue) error {
	record, err := q.cursor.Head(ctx)
	if err != nil {
		return err
	}
	if record != nil { // it may have been deleted since the cursor dropped it
		if err := t.visitor.Message(record); err != nil {
			return err
		}
		q.cursor.Advance()
	}
	return q.lookAhead(ctx)
}

// An offsetTime is all that is kept of a message while looking for the last ones.
type offsetTime struct {
	offset int64
	time   time.Time
}

// seekToLast moves the spans' starts so that together they hold the topic's last messages.
func (t *topicReader) seekToLast(ctx context.Context, spans []kafka.Span) error {
	tails := make([][]offsetTime, len(spans))
	if err := forEach(ctx, len(spans), func(ctx context.Context, i int) (err error) {
		tails[i], err = t.tail(ctx, spans[i])
		spans[i].From = spans[i].To
		return err
	}); err != nil {
		return err
	}
	last := func(i int) offsetTime { return tails[i][len(tails[i])-1] }
	for range t.Last {
		newest := -1
		for i, tail := range tails {
			if len(tail) > 0 && (newest < 0 || !last(i).time.Before(last(newest).time)) {
				newest = i
			}
		}
		if newest < 0 {
			break
		}
		spans[newest].From = last(newest).offset
		tails[newest] = tails[newest][:len(tails[newest])-1]
	}
	return nil
}

// tail returns the last messages of a span. Offsets do not count messages,
// so it reads ever longer pieces, backwards, until it has enough.
func (t *topicReader) tail(ctx context.Context, whole kafka.Span) (tail []offsetTime, _ error) {
	for piece, length := whole, int64(t.Last); len(tail) < t.Last && piece.To > whole.From; length *= 4 {
		piece.From = max(piece.To-length, whole.From)
		var found []offsetTime
		for record, err := range t.reader.Cursor(piece).All(ctx) {
			if err != nil {
				return nil, err
			}
			if found = append(found, offsetTime{record.Offset, kafka.TimeOf(record)}); len(found) > t.Last {
				found = found[1:]
			}
		}
		tail, piece.To = slices.Concat(found, tail), piece.From
	}
	return tail, nil
}

// forEach works on a few of n partitions at once, and stops at the first failure.
func forEach(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}
