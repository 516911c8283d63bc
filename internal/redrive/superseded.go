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

// mostKeys bounds the memory that is spent on letters for compacted targets. The
// sources are read once for each so many of their rows.
const mostKeys = 100_000

// A candidate is a letter that converts, for a compacted target.
type candidate struct {
	at     pipeline.Origin // in its dead-letter topic
	source partitionID
	place  place
	rows   []row

	key         digest // that it had in the source
	isTombstone bool

	fate fate // mended if the source still has the original
	// isStray says that its offset means nothing in the source, as when that was made again.
	isStray bool
}

type row struct {
	key, value digest
	// isOvertaken says that a later record of the same message has its key.
	isOvertaken bool
}

func rowsOf(messages []pipeline.Message) []row {
	rows := make([]row, len(messages))
	for i, m := range messages {
		rows[i] = row{key: digestOf(m.Key), value: digestOf(m.Value)}
	}
	return rows
}

// findSuperseded rules on every letter that would be written to a compacted target, where
// the last row of a key wins. It returns the histories of those targets.
func (r *redrive) findSuperseded(ctx context.Context, pending []kafka.Span, waiting map[partitionID][]int64) (map[string]*history, error) {
	histories := map[string]*history{}
	if len(waiting) == 0 {
		return histories, nil
	}
	candidates, keys := map[*history][]candidate{}, 0
	rule := func() error {
		for h, list := range candidates {
			if err := h.rule(ctx, list); err != nil {
				return err
			}
		}
		clear(candidates)
		keys = 0
		return nil
	}
	trial := r.newTrial(new(pipeline.Meter))
	err := r.eachMessage(ctx, pending, func(m *pipeline.Message) error {
		v, err := trial.convert(m)
		l := v.letter
		route := r.routes[l.source.Topic]
		if err != nil || len(v.outputs) == 0 || !route.Output.Compacted {
			return err
		}
		h := histories[route.Output.Topic]
		if h == nil {
			h = r.newHistory(route.Output, waiting)
			histories[route.Output.Topic] = h
		}
		c := candidate{
			at: m.Origin, source: partitionID{route.source.Name, l.source.Partition}, key: digestOf(l.Key), isTombstone: l.Value == nil,
			place: place{offset: l.source.Offset, millis: l.time.UnixMilli(), isWaiting: true}, rows: rowsOf(v.outputs),
		}
		candidates[h] = append(candidates[h], c)
		if keys += len(c.rows); keys >= mostKeys {
			return rule()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return histories, rule()
}

// rule gives each candidate its fate.
func (h *history) rule(ctx context.Context, candidates []candidate) error {
	last, err := h.findLastRows(ctx, candidates)
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		h.rulings.denial = "the target is compacted, so the source must show that no later message has the key: " + err.Error()
		for _, c := range candidates {
			h.rulings.set(c.at, h.assume(forbidden))
		}
		return nil
	} else if err != nil {
		return err
	}
	for _, c := range candidates {
		var withheld []int
		written := h.written
		for i, row := range c.rows {
			if row.isOvertaken || c.yieldsTo(last[row.key]) {
				withheld = append(withheld, i)
			} else {
				written = append(written, row.key.start())
			}
		}
		if len(withheld) == len(c.rows) {
			c.fate = superseded
		}
		if c.fate = h.assume(c.fate); c.fate == mended {
			if h.written = written; len(withheld) > 0 {
				h.rulings.withheld[c.at] = withheld
			}
		}
		h.rulings.set(c.at, c.fate)
	}
	return nil
}

// assume settles a doubt in the letter's favour, if the user asked for that.
func (h *history) assume(f fate) fate {
	if h.AssumeLatest && (f == outlived || f == forbidden) {
		return mended
	}
	return f
}

// yieldsTo reports whether the last row of a key is from a later message than the candidate's.
func (c *candidate) yieldsTo(last place) bool {
	if c.isStray {
		return last.millis > c.place.millis
	}
	return last.span != c.place.span || last.offset != c.place.offset
}

// findLastRows reads the sources from the candidates on. It sets their fates to what has become of their originals.
func (h *history) findLastRows(ctx context.Context, candidates []candidate) (lastRows, error) {
	if h.spans == nil {
		if err := h.look(ctx); err != nil {
			return nil, err
		}
	}
	last, bySpan, earliest := lastRows{}, map[int32][]*candidate{}, int64(math.MaxInt64)
	for i := range candidates {
		c := &candidates[i]
		number, exists := h.numbers[c.source]
		c.fate, c.isStray = outlived, true
		if exists {
			c.place.span, bySpan[number] = number, append(bySpan[number], c)
		}
		earliest = min(earliest, c.place.millis)
		for _, row := range c.rows {
			last[row.key] = nowhere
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
		slices.SortFunc(own, func(a, b *candidate) int { return cmp.Compare(a.place.offset, b.place.offset) })
		start := starts[span.Topic][span.Partition]
		if len(own) > 0 {
			start = min(start, own[0].place.offset)
		}
		if err := h.read(ctx, int32(number), start, own, last); err != nil {
			return nil, err
		}
	}
	return last, nil
}

// read offers the rows of one partition from an offset on, and among them those of its candidates, which are in order.
func (h *history) read(ctx context.Context, number int32, start int64, candidates []*candidate, last lastRows) error {
	span := h.spans[number]
	// pass deals with the candidates up to a message, or with all that are left.
	pass := func(m *pipeline.Message, rows []row) {
		var overtaken map[row]bool
		for ; len(candidates) > 0 && (m == nil || candidates[0].place.offset <= m.Origin.Offset); candidates = candidates[1:] {
			c := candidates[0]
			if c.fate, c.isStray = h.findOriginal(c, span, m); c.isStray || c.fate == superseded {
				continue
			}
			if m != nil && m.Origin.Offset == c.place.offset {
				c.place.millis = m.Time.UnixMilli() // the letter's own may be its broker's
				if overtaken == nil && len(rows) > 1 {
					overtaken = findOvertaken(rows)
				}
				for i, row := range c.rows {
					c.rows[i].isOvertaken = overtaken[row]
				}
			}
			for _, row := range c.rows {
				last.offer(row.key, c.place)
			}
		}
	}
	err := h.eachMessage(ctx, []kafka.Span{span.Since(start)}, func(m *pipeline.Message) error {
		outputs, err := h.replay(*m)
		if err != nil {
			return err
		}
		rows := rowsOf(outputs)
		pass(m, rows)
		if h.onceGaveItsKey(m) {
			last.offer(digestOf(m.Key), h.placeOf(m))
		}
		for _, row := range rows {
			last.offer(row.key, h.placeOf(m))
		}
		return nil
	})
	if err == nil {
		pass(nil, nil)
	}
	return err
}

// findOvertaken returns the rows of one message that differ from its last with their key.
// It goes by values, as older letters have no number, and a mended table may count otherwise.
func findOvertaken(rows []row) map[row]bool {
	overtaken, last := map[row]bool{}, map[digest]row{}
	for _, r := range slices.Backward(rows) {
		if _, isKnown := last[r.key]; !isKnown {
			last[r.key] = r
		}
		overtaken[r] = r != last[r.key]
	}
	return overtaken
}

// findOriginal says what has become of a candidate's original, given the first message
// at its offset or later, or nil. It is a stray if that offset is not its own.
func (h *history) findOriginal(c *candidate, span kafka.Span, m *pipeline.Message) (f fate, isStray bool) {
	source := h.routes[span.Topic].source
	// Compaction removes a tombstone with nothing after it, so that one's absence shows nothing.
	switch offset := c.place.offset; {
	case offset >= span.To:
		return outlived, true
	case offset < span.From && (c.isTombstone || !source.OnlyCompacted()):
		return outlived, false
	case m == nil || m.Origin.Offset != offset:
		if source.Compacted() && !c.isTombstone {
			return superseded, false
		}
		return outlived, true
	case digestOf(m.Key) != c.key || m.Time.UnixMilli() != c.place.millis && h.letters[c.at.Topic].KeepsTimestamps():
		return outlived, true
	}
	// A key from a column may have had a later row in a partition that retention has cut further.
	isOld := source.Retention() > 0 && time.Since(m.Time) > source.Retention()
	if isOld && h.conversion.Rekeys() && slices.ContainsFunc(h.spans, func(s kafka.Span) bool { return s != span && s.From > 0 }) {
		return outlived, false
	}
	return mended, false
}
