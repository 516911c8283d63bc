package redrive

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/streamserde/streamserde/internal/config"
)

type partitionID struct {
	topic  string
	number int32
}

// A census is what one reading of the dead-letter topics shows, with no conversion.
type census struct {
	// suspects has, for each span of the backlog, the pending letters that may be repeats.
	suspects [][]digest
	// waiting has the offsets, in order, of the messages that have a pending letter for a compacted target.
	waiting map[partitionID][]int64
}

// A recordID is a record's place within its partition.
type recordID struct {
	offset int64
	record int
}

func (a recordID) compare(b recordID) int {
	return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.record, b.record))
}

// takeCensus reads the whole of the topics, since letters under other names stay behind the
// mark, and so may the first copy of a repeat. It counts the orphans in the summary.
func (r *redrive) takeCensus(ctx context.Context, log *backlog, summary *Summary) (*census, error) {
	c := &census{suspects: make([][]digest, len(log.whole)), waiting: map[partitionID][]int64{}}
	marks := map[string]offsets{} // by the orphans' names
	for i, span := range log.whole {
		furthest := map[partitionID]recordID{} // by source
		for record, err := range r.reader.Records(ctx, span) {
			if err != nil {
				return nil, err
			}
			l, isLetter := open(messageOf(record))
			if !isLetter {
				continue
			}
			if l.header(atPipeline) != r.name {
				if err := r.countIfOrphan(ctx, l, marks, summary); err != nil {
					return nil, err
				}
				continue
			}
			source, id := partitionID{l.source.Topic, l.source.Partition}, recordID{l.source.Offset, l.record}
			isPending := record.Offset >= log.pending[i].From
			// Letters are written in their source's order, so only one that steps back can be a repeat.
			if last, isSeen := furthest[source]; !isSeen || id.compare(last) > 0 {
				furthest[source] = id
			} else if isPending && mayRepeat(l, record) {
				c.suspects[i] = append(c.suspects[i], l.identity())
			}
			if isPending && r.routes[source.topic].Output.Compacted {
				c.waiting[source] = append(c.waiting[source], id.offset)
			}
		}
	}
	for source, offsets := range c.waiting {
		slices.Sort(offsets)
		c.waiting[source] = slices.Clone(slices.Compact(offsets)) // with no spare room, as it is kept to the end
	}
	return c, nil
}

// isOrphan reports whether a letter came from the pipeline's source under a name that
// nothing answers to, as after a pipeline is renamed.
func (r *redrive) isOrphan(l letter) bool {
	name := l.header(atPipeline)
	return r.routes[l.source.Topic].source != nil && !slices.Contains(r.Elsewhere, name) &&
		!slices.ContainsFunc(r.Config.Pipelines, func(p config.Pipeline) bool { return p.Name == name })
}

// countIfOrphan counts one that no redrive under its own name has dealt with. It keeps those redrives' marks.
func (r *redrive) countIfOrphan(ctx context.Context, l letter, marks map[string]offsets, summary *Summary) error {
	const mostNames = 100 // that are looked up, as they come from the data
	if !r.isOrphan(l) {
		return nil
	}
	name := l.header(atPipeline)
	if marks[name] == nil && len(marks) < mostNames {
		switch at, err := r.findProgress(ctx, groupName(r.Config.Kafka.Group, name)); {
		case errors.Is(err, kerr.GroupAuthorizationFailed) || errors.Is(err, kerr.TopicAuthorizationFailed):
			marks[name] = offsets{}
		case err != nil:
			return err
		default:
			marks[name] = at.next
		}
	}
	if l.Origin.Offset >= marks[name][l.Origin.Topic][l.Origin.Partition] {
		name = clip(name)
		summary.orphans.add("of pipeline "+name, l.source, "if it was renamed, redrive with --formerly "+name+"; if another config has it, add --elsewhere "+name)
	}
	return nil
}
