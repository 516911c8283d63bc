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

// A letterIndex is what one reading of the dead-letter topics shows, with no conversion.
type letterIndex struct {
	// possibleDuplicates has, for each span of the backlog, the pending letters that may be repeats.
	possibleDuplicates [][]digest
	// pendingOffsets has the offsets, in order, of the messages that have a pending letter for a compacted target.
	pendingOffsets map[partitionID][]int64
}

// A recordID is a record's place within its partition.
type recordID struct {
	offset int64
	record int
}

func (a recordID) compare(b recordID) int {
	return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.record, b.record))
}

// indexLetters reads the whole of the topics, since letters under other names stay behind the
// mark, and so may the first copy of a repeat. It counts the orphans in the summary.
func (r *redrive) indexLetters(ctx context.Context, spans *backlog, summary *Summary) (*letterIndex, error) {
	c := &letterIndex{possibleDuplicates: make([][]digest, len(spans.whole)), pendingOffsets: map[partitionID][]int64{}}
	otherOffsets := map[string]offsets{} // by the orphans' names
	for i, span := range spans.whole {
		furthest := map[partitionID]recordID{} // by source
		for record, err := range r.reader.Records(ctx, span) {
			if err != nil {
				return nil, err
			}
			l, isLetter := parseDeadLetter(messageOf(record))
			if !isLetter {
				continue
			}
			if l.header(pipelineHeader) != r.name {
				if err := r.countIfOfUnknownPipeline(ctx, l, otherOffsets, summary); err != nil {
					return nil, err
				}
				continue
			}
			source, id := partitionID{l.source.Topic, l.source.Partition}, recordID{l.source.Offset, l.record}
			isPending := record.Offset >= spans.pending[i].From
			// Letters are written in their source's order, so only one that steps back can be a repeat.
			if last, isSeen := furthest[source]; !isSeen || id.compare(last) > 0 {
				furthest[source] = id
			} else if isPending && mayBeDuplicate(l, record) {
				c.possibleDuplicates[i] = append(c.possibleDuplicates[i], l.identity())
			}
			if isPending && r.routes[source.topic].Output.Compacted {
				c.pendingOffsets[source] = append(c.pendingOffsets[source], id.offset)
			}
		}
	}
	for source, offsets := range c.pendingOffsets {
		slices.Sort(offsets)
		c.pendingOffsets[source] = slices.Clone(slices.Compact(offsets)) // with no spare room, as it is kept to the end
	}
	return c, nil
}

// isOfUnknownPipeline reports whether a letter came from the pipeline's source under a name that
// nothing answers to, as after a pipeline is renamed.
func (r *redrive) isOfUnknownPipeline(l deadLetter) bool {
	name := l.header(pipelineHeader)
	return r.routes[l.source.Topic].source != nil && !slices.Contains(r.Elsewhere, name) &&
		!slices.ContainsFunc(r.Config.Pipelines, func(p config.Pipeline) bool { return p.Name == name })
}

// countIfOfUnknownPipeline counts one that no redrive under its own name has dealt with. It keeps those redrives' marks.
func (r *redrive) countIfOfUnknownPipeline(ctx context.Context, l deadLetter, otherOffsets map[string]offsets, summary *Summary) error {
	const maxNames = 100 // that are looked up, as they come from the data
	if !r.isOfUnknownPipeline(l) {
		return nil
	}
	name := l.header(pipelineHeader)
	if otherOffsets[name] == nil && len(otherOffsets) < maxNames {
		switch done, err := r.findProgress(ctx, groupName(r.Config.Kafka.Group, name)); {
		case errors.Is(err, kerr.GroupAuthorizationFailed) || errors.Is(err, kerr.TopicAuthorizationFailed):
			otherOffsets[name] = offsets{}
		case err != nil:
			return err
		default:
			otherOffsets[name] = done.next
		}
	}
	if l.Origin.Offset >= otherOffsets[name][l.Origin.Topic][l.Origin.Partition] {
		name = clip(name)
		summary.ofUnknownPipelines.add("of pipeline "+name, l.source, "if it was renamed, redrive with --formerly "+name+"; if another config has it, add --elsewhere "+name)
	}
	return nil
}
