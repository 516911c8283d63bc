package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/streamserde/streamserde/internal/load"
	"github.com/streamserde/streamserde/internal/support/show"
)

func printLoadSummary(stderr io.Writer, job *load.Job, s *load.Summary, took time.Duration) {
	sent := show.Count(s.Messages-s.Earlier, "message")
	switch {
	case s.WasFinished:
		show.Printf(stderr, "sent nothing: by %s, this load has already finished", job.Checkpoint)
	case s.Earlier > 0:
		show.Printf(stderr, "sent %s to %s in %v, after %d in earlier runs", sent, job.Topic, took.Round(time.Millisecond), s.Earlier)
	default:
		show.Printf(stderr, "sent %s to %s in %v", sent, job.Topic, took.Round(time.Millisecond))
	}

	counts := []string{fmt.Sprintf("files: %d, messages: %d, bad records: %d", s.Files, s.Messages, s.Bad)}
	if s.Empty > 0 {
		counts = append(counts, fmt.Sprintf("empty lines: %d", s.Empty))
	}
	counts = append(counts, s.DescribeChanges()...)
	show.Printf(stderr, "%s", strings.Join(counts, ", "))

	switch {
	case s.Unkept > 0:
		show.Printf(stderr, "the bad records are in %s, except for %d that could not be read whole", job.BadRecords, s.Unkept)
	case s.Bad > 0 && job.BadRecords != "":
		show.Printf(stderr, "the bad records are in %s", job.BadRecords)
	}
	if s.Expired > 0 {
		show.Printf(stderr, "warning: Kafka may delete %s at once, as older than the topic's retention.ms; raise it", show.Count(s.Expired, "message"))
	}
}

// resumeAdvice tells the user how to continue a load that ended early.
func resumeAdvice(job *load.Job, cause error) string {
	switch {
	case job.Checkpoint != "" && errors.Is(cause, load.ErrStopped):
		return "run the same command again to resume"
	case job.Checkpoint != "":
		return "once that is mended, run the same command again to resume"
	case slices.Contains(job.Files, stdio):
		return "a load from stdin cannot be resumed"
	default:
		return "without --checkpoint, another run starts from the beginning and repeats what was sent"
	}
}
