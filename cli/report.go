package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// A fileReporter prints what became of a file's lines, as compilers do.
type fileReporter struct {
	stderr io.Writer
	name   string
}

func (r fileReporter) BadRecord(line int, bad *serde.BadRecord) { r.Notice(line, bad.Error()) }

func (r fileReporter) Notice(line int, text string) {
	show.Printf(r.stderr, "%s:%d: %s", r.name, line, text)
}

// summarize returns the counts, or "" if every record became a row unchanged.
func summarize(stats pipeline.Stats, empties string) string {
	var notes []string
	note := func(what string, count int64) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d", what, count))
		}
	}
	note("bad records", stats.Bad)
	note("tombstones", stats.Tombstones)
	note(empties, stats.Empty)
	note("ignored", stats.Ignored)
	note("left to other pipelines", stats.Unmatched)
	if notes = append(notes, describeChanges(stats)...); len(notes) == 0 {
		return ""
	}
	return fmt.Sprintf("rows: %d, %s", stats.Rows, strings.Join(notes, ", "))
}

// describeChanges returns a phrase for each count of changed values.
func describeChanges(stats pipeline.Stats) (phrases []string) {
	for change, count := range stats.Changes {
		what := string(change.Kind)
		if change.Column != "" {
			what += " in " + change.Column
		}
		phrases = append(phrases, fmt.Sprintf("%s: %d", what, count))
	}
	slices.Sort(phrases)
	return phrases
}
