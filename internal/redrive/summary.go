package redrive

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/pipeline"
	"github.com/streamserde/streamserde/internal/show"
)

// Columns' paths and headers come from the data, so the summary bounds them.
const (
	maxReasons = 20
	maxText    = 300
	theRest    = "all others"
)

// A Summary says what a redrive found and did.
type Summary struct {
	pipeline         string
	disclosure       pipeline.Disclosure
	dryRun, cutShort bool
	work             pipeline.Stats

	redriven, remaining reasons
	others, strangers   int64
}

func newSummary(name string, disclosure pipeline.Disclosure) *Summary {
	return &Summary{pipeline: name, disclosure: disclosure, redriven: reasons{}, remaining: reasons{}}
}

func (s *Summary) add(v verdict) {
	l := v.letter
	switch v.fate {
	case notALetter:
		s.strangers++
	case ofAnother:
		s.others++
	case truncated:
		s.remaining.add("truncated", l.source, "the letter holds only a part; send the original to the source again")
	case sourceless:
		s.remaining.add("from another source", l.source, "the pipeline does not read that topic, or it is gone")
	case unmatched:
		s.remaining.add("not matched by that pipeline", l.source, s.why(l, l.header(atError)))
	case mended:
		s.redriven.add("was "+placeOf(l.header(atColumn)), l.source, s.why(l, l.header(atError)))
	case failing: // each of its records is counted below
	}
	for _, m := range v.rejected {
		s.remaining.add(fmt.Sprintf("%s (%s)", placeOf(m.Rejected.Column), m.Rejected.Fault), l.source, s.why(l, m.Rejected.Reason))
	}
}

// why returns a bad record's reason, which quotes it, or else the way to see the letter.
func (s *Summary) why(l letter, reason string) string {
	switch {
	case s.disclosure.Values:
		return clip(reason)
	case s.disclosure.Peek != nil:
		return "see " + s.disclosure.Peek(s.pipeline, l.Origin)
	}
	return "--log-values gives the reason"
}

// placeOf names the column that a path such as items[2].price lies in.
func placeOf(path string) string {
	if path == "" {
		return "the whole record"
	}
	if end := strings.IndexAny(path, ".["); end > 0 {
		path = path[:end]
	}
	return "column " + clip(path)
}

func clip(text string) string {
	if len(text) > maxText {
		return strings.ToValidUTF8(text[:maxText], "") + "..."
	}
	return text
}

// Print writes the summary for a person to read.
func (s *Summary) Print(w io.Writer) {
	written := fmt.Sprintf("rows: %d", s.work.Rows)
	if s.work.Tombstones > 0 {
		written += fmt.Sprintf(", tombstones: %d", s.work.Tombstones)
	}
	if s.work.Empty > 0 {
		written += fmt.Sprintf(", empty records: %d", s.work.Empty)
	}
	if s.work.Ignored > 0 {
		written += fmt.Sprintf(", ignored: %d", s.work.Ignored)
	}
	switch {
	case s.cutShort:
		show.Printf(w, "pipeline %s: the redrive ended early (%s)", s.pipeline, written)
	case s.dryRun:
		show.Printf(w, "pipeline %s: a dry run, so nothing was written", s.pipeline)
		show.Printf(w, "would be redriven: %d (%s)", s.redriven.total(), written)
		s.redriven.print(w)
	default:
		show.Printf(w, "pipeline %s", s.pipeline)
		show.Printf(w, "redriven: %d (%s)", s.redriven.total(), written)
		s.redriven.print(w)
	}
	show.Printf(w, "still failing: %d", s.remaining.total())
	s.remaining.print(w)
	if s.others > 0 {
		show.Printf(w, "left for other pipelines: %d", s.others)
	}
	if s.strangers > 0 {
		show.Printf(w, "left, as they are not dead letters: %d", s.strangers)
	}
}

// Attrs returns the summary for a program to read.
func (s *Summary) Attrs() []slog.Attr {
	attrs := []slog.Attr{slog.String("pipeline", s.pipeline), slog.Bool("dry_run", s.dryRun), slog.Bool("ended_early", s.cutShort)}
	if !s.cutShort {
		attrs = append(attrs, slog.Int64("redriven", s.redriven.total()), slog.Any("redriven_by_reason", s.redriven.sorted()))
	}
	return append(attrs,
		slog.Int64("rows", s.work.Rows), slog.Int64("tombstones", s.work.Tombstones), slog.Int64("empty", s.work.Empty), slog.Int64("ignored", s.work.Ignored),
		slog.Int64("still_failing", s.remaining.total()), slog.Any("failing_by_reason", s.remaining.sorted()),
		slog.Int64("of_other_pipelines", s.others), slog.Int64("not_dead_letters", s.strangers))
}

// Remaining counts the pipeline's letters that still fail.
func (s *Summary) Remaining() int64 { return s.remaining.total() }

// Work returns what was delivered, or in a dry run what would be.
func (s *Summary) Work() pipeline.Stats { return s.work }

// reasons counts letters under a few labels, with the first of each as its example.
type reasons map[string]*reason

type reason struct {
	Label   string `json:"reason"`
	Count   int64  `json:"count"`
	Example string `json:"example"`
}

func (r reasons) add(label string, source pipeline.Origin, why string) {
	if r[label] == nil && len(r) >= maxReasons {
		label = theRest
	}
	if r[label] == nil {
		r[label] = &reason{Label: label, Example: fmt.Sprintf("topic %s, partition %d, offset %d: %s", clip(source.Topic), source.Partition, source.Offset, why)}
	}
	r[label].Count++
}

func (r reasons) total() (n int64) {
	for _, reason := range r {
		n += reason.Count
	}
	return n
}

// sorted puts the commonest first.
func (r reasons) sorted() []*reason {
	list := slices.AppendSeq([]*reason{}, maps.Values(r))
	slices.SortFunc(list, func(a, b *reason) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Label, b.Label)) })
	return list
}

func (r reasons) print(w io.Writer) {
	for _, reason := range r.sorted() {
		show.Printf(w, "%8d  %s", reason.Count, reason.Label)
		show.Printf(w, "%8s  such as %s", "", reason.Example)
	}
}
