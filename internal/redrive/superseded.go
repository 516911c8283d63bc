package redrive

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/pipeline"
)

// maxKeys bounds the memory that is spent on letters for compacted targets. The
// sources are read once for each so many of their rows.
const maxKeys = 100_000

// A candidate is a letter that converts, for a compacted target.
type candidate struct {
	at       pipeline.Origin // in its dead-letter topic
	source   partitionID
	position rowPosition
	rows     []rowDigest

	key         digest // that it had in the source
	isTombstone bool

	outcome outcome // mended if the source still has the original
	// offsetIsStale says that its offset means nothing in the source, as when that was made again.
	offsetIsStale bool
}

type rowDigest struct {
	key, value digest
	// isOverwritten says that a later record of the same message has its key.
	isOverwritten bool
}

func rowsOf(messages []pipeline.Message) []rowDigest {
	rows := make([]rowDigest, len(messages))
	for i, m := range messages {
		rows[i] = rowDigest{key: digestOf(m.Key), value: digestOf(m.Value)}
	}
	return rows
}

// markSuperseded rules on every letter that would be written to a compacted target, where
// the last row of a key wins. It returns the histories of those targets.
func (r *redrive) markSuperseded(ctx context.Context, pending []kafka.Span, pendingOffsets map[partitionID][]int64) (map[string]*replayer, error) {
	replayers := map[string]*replayer{}
	if len(pendingOffsets) == 0 {
		return replayers, nil
	}
	candidates, keys := map[*replayer][]candidate{}, 0
	flush := func() error {
		for h, list := range candidates {
			if err := h.classifyCandidates(ctx, list); err != nil {
				return err
			}
		}
		clear(candidates)
		keys = 0
		return nil
	}
	classifier := r.newClassifier(new(pipeline.Meter))
	err := r.eachMessage(ctx, pending, func(m *pipeline.Message) error {
		v, err := classifier.convert(m)
		l := v.letter
		route := r.routes[l.source.Topic]
		if err != nil || len(v.outputs) == 0 || !route.Output.Compacted {
			return err
		}
		h := replayers[route.Output.Topic]
		if h == nil {
			h = r.newReplayer(route.Output, pendingOffsets)
			replayers[route.Output.Topic] = h
		}
		c := candidate{
			at: m.Origin, source: partitionID{route.source.Name, l.source.Partition}, key: digestOf(l.Key), isTombstone: l.Value == nil,
			position: rowPosition{offset: l.source.Offset, millis: l.time.UnixMilli(), hasPendingLetter: true}, rows: rowsOf(v.outputs),
		}
		candidates[h] = append(candidates[h], c)
		if keys += len(c.rows); keys >= maxKeys {
			return flush()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return replayers, flush()
}

// classifyCandidates gives each candidate its fate.
func (h *replayer) classifyCandidates(ctx context.Context, candidates []candidate) error {
	last, err := h.findLastRows(ctx, candidates)
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		h.decisions.sourceError = "the target is compacted, so the source must show that no later message has the key: " + err.Error()
		for _, c := range candidates {
			h.decisions.set(c.at, h.applyAssumeLatest(sourceDenied))
		}
		return nil
	} else if err != nil {
		return err
	}
	for _, c := range candidates {
		var withheld []int
		written := h.writtenKeys
		for i, row := range c.rows {
			if row.isOverwritten || c.isOlderThan(last[row.key]) {
				withheld = append(withheld, i)
			} else {
				written = append(written, row.key.prefix())
			}
		}
		if len(withheld) == len(c.rows) {
			c.outcome = superseded
		}
		if c.outcome = h.applyAssumeLatest(c.outcome); c.outcome == converted {
			if h.writtenKeys = written; len(withheld) > 0 {
				h.decisions.withheld[c.at] = withheld
			}
		}
		h.decisions.set(c.at, c.outcome)
	}
	return nil
}

// applyAssumeLatest settles a doubt in the letter's favour, if the user asked for that.
func (h *replayer) applyAssumeLatest(f outcome) outcome {
	if h.AssumeLatest && (f == sourceExpired || f == sourceDenied) {
		return converted
	}
	return f
}

// isOlderThan reports whether the last row of a key is from a later message than the candidate's.
func (c *candidate) isOlderThan(last rowPosition) bool {
	if c.offsetIsStale {
		return last.millis > c.position.millis
	}
	return last.span != c.position.span || last.offset != c.position.offset
}

// findLastRows reads the sources from the candidates on. It sets their fates to what has become of their originals.
func (h *replayer) findLastRows(ctx context.Context, candidates []candidate) (lastRows, error) {
	if h.spans == nil {
		if err := h.refreshSpans(ctx); err != nil {
			return nil, err
		}
	}
	last, bySpan, earliest := lastRows{}, map[int32][]*candidate{}, int64(math.MaxInt64)
	for i := range candidates {
		c := &candidates[i]
		number, exists := h.spanIndexes[c.source]
		c.outcome, c.offsetIsStale = sourceExpired, true
		if exists {
			c.position.span, bySpan[number] = number, append(bySpan[number], c)
		}
		earliest = min(earliest, c.position.millis)
		for _, row := range c.rows {
			last[row.key] = noRow
		}
	}

	sinceEarliest := h.reader.ListAfter(time.UnixMilli(earliest))
	starts := offsets{}
	for number, span := range h.spans {
		if starts[span.Topic] == nil {
			var err error
			if starts[span.Topic], err = h.reader.Offsets(ctx, sinceEarliest, span.Topic, h.partitionsOf(span.Topic)...); err != nil {
				return nil, err
			}
		}
		own := bySpan[int32(number)]
		slices.SortFunc(own, func(a, b *candidate) int { return cmp.Compare(a.position.offset, b.position.offset) })
		start := starts[span.Topic][span.Partition]
		if len(own) > 0 {
			start = min(start, own[0].position.offset)
		}
		if err := h.replayPartition(ctx, int32(number), start, own, last); err != nil {
			return nil, err
		}
	}
	return last, nil
}

// replayPartition offers the rows of one partition from an offset on, and among them those of its candidates, which are in order.
func (h *replayer) replayPartition(ctx context.Context, number int32, start int64, candidates []*candidate, last lastRows) error {
	span := h.spans[number]
	// pass deals with the candidates up to a message, or with all that are left.
	resolveUpTo := func(m *pipeline.Message, rows []rowDigest) {
		var overwritten map[rowDigest]bool
		for ; len(candidates) > 0 && (m == nil || candidates[0].position.offset <= m.Origin.Offset); candidates = candidates[1:] {
			c := candidates[0]
			if c.outcome, c.offsetIsStale = h.findOriginal(c, span, m); c.offsetIsStale || c.outcome == superseded {
				continue
			}
			if m != nil && m.Origin.Offset == c.position.offset {
				c.position.millis = m.Time.UnixMilli() // the letter's own may be its broker's
				if overwritten == nil && len(rows) > 1 {
					overwritten = findOverwritten(rows)
				}
				for i, row := range c.rows {
					c.rows[i].isOverwritten = overwritten[row]
				}
			}
			for _, row := range c.rows {
				last.update(row.key, c.position)
			}
		}
	}
	err := h.eachMessage(ctx, []kafka.Span{span.Since(start)}, func(m *pipeline.Message) error {
		outputs, err := h.replay(*m)
		if err != nil {
			return err
		}
		rows := rowsOf(outputs)
		resolveUpTo(m, rows)
		if h.wasLikelyWritten(m) {
			last.update(digestOf(m.Key), h.positionOf(m))
		}
		for _, row := range rows {
			last.update(row.key, h.positionOf(m))
		}
		return nil
	})
	if err == nil {
		resolveUpTo(nil, nil)
	}
	return err
}

// findOverwritten returns the rows of one message that differ from its last with their key.
// It goes by values, as older letters have no number, and a mended table may count otherwise.
func findOverwritten(rows []rowDigest) map[rowDigest]bool {
	overwritten, last := map[rowDigest]bool{}, map[digest]rowDigest{}
	for _, r := range slices.Backward(rows) {
		if _, isKnown := last[r.key]; !isKnown {
			last[r.key] = r
		}
		overwritten[r] = r != last[r.key]
	}
	return overwritten
}

// findOriginal says what has become of a candidate's original, given the first message
// at its offset or later, or nil. It is a stray if that offset is not its own.
func (h *replayer) findOriginal(c *candidate, span kafka.Span, m *pipeline.Message) (f outcome, offsetIsStale bool) {
	source := h.routes[span.Topic].source
	// Compaction removes a tombstone with nothing after it, so that one's absence shows nothing.
	switch offset := c.position.offset; {
	case offset >= span.To:
		return sourceExpired, true
	case offset < span.From && (c.isTombstone || !source.OnlyCompacted()):
		return sourceExpired, false
	case m == nil || m.Origin.Offset != offset:
		if source.Compacted() && !c.isTombstone {
			return superseded, false
		}
		return sourceExpired, true
	case digestOf(m.Key) != c.key || m.Time.UnixMilli() != c.position.millis && h.letters[c.at.Topic].KeepsTimestamps():
		return sourceExpired, true
	}
	// A key from a column may have had a later row in a partition that retention has cut further.
	isOld := source.Retention() > 0 && time.Since(m.Time) > source.Retention()
	if isOld && h.conversion.Rekeys() && slices.ContainsFunc(h.spans, func(s kafka.Span) bool { return s != span && s.From > 0 }) {
		return sourceExpired, false
	}
	return converted, false
}
