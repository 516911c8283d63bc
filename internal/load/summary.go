package load

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
)

// A Summary counts what a load has delivered for certain.
type Summary struct {
	Counts        // over all the runs of one checkpoint
	Earlier int64 // how many of the messages earlier runs sent
	Files   int   // read to their end
	// WasFinished says that earlier runs had left nothing to do.
	WasFinished bool
}

// DescribeChanges returns a phrase for each count of what the tables let change.
func (s *Summary) DescribeChanges() []string {
	phrases := []string{} // so that JSON shows [] and not null
	for _, what := range slices.Sorted(maps.Keys(s.Changes)) {
		phrases = append(phrases, fmt.Sprintf("%s: %d", what, s.Changes[what]))
	}
	return phrases
}

// Attrs returns the summary for a program to read.
func (s *Summary) Attrs() []slog.Attr {
	return []slog.Attr{
		slog.Int("files", s.Files), slog.Int64("messages", s.Messages), slog.Int64("in_earlier_runs", s.Earlier), slog.Int64("bad", s.Bad),
		slog.Int64("empty", s.Empty), slog.Int64("unkept", s.Unkept), slog.Int64("expired", s.Expired), slog.Any("changes", s.DescribeChanges()),
	}
}
