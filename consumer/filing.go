package consumer

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// A partition's rows gather in a batch of hidden files. Between two rounds the batch
// is sealed; a commit then moves the offset to its end, with its id in the metadata;
// then it is published; and the next commit drops the id. Meanwhile commits leave
// the offset where it is, and only note how far topics are written.
//
// Only the group can tell an owner from a zombie. So a batch is published only after
// its commit, and what Take found is discarded only after a later commit: that shows
// that we held the partition then, and that nobody can still commit those batches.
// takeover.go first makes sure that their rows are not lost with them.

// An Archive describes the pipelines that take one topic to files.
type Archive struct {
	Stores map[string]pipeline.BatchStore // by pipeline
	// Digest changes with anything that decides what the topic's pipelines send to topics.
	Digest string
	// TakesAll says that one of the pipelines that write files has no from.match.
	TakesAll bool
}

// A filing is the state of one assignment of a partition that goes to files.
type filing struct {
	digest  string
	targets map[string]int32 // for its notes
	// sentDigest is that of the pipelines which wrote up to sentTo.
	sentDigest string
	hurried    atomic.Bool // no more is to be read

	// work guards the next four, and is held while the disk is.
	work    sync.Mutex
	batches map[string]pipeline.Batches // by pipeline
	open    string                      // the id of the batch that takes rows
	tidied  int                         // changes, when they were last tidied
	ended   bool                        // by its release, or by a failure

	// The ledger's lock guards the rest.
	filed  kgo.EpochOffset // how far all is published
	sealed *sealed         // the batch after that, if it is sealed
	sentTo kgo.EpochOffset // how far earlier owners have written to topics
	// changes counts the times that there was something new to tidy. A commit that
	// was made after the last of them allows that.
	changes int
}

// A sealed batch waits for its commit. One with no rows has no id.
type sealed struct {
	id        string
	pipelines []string
	end       kgo.EpochOffset
}

func (c *Consumer) writesFiles() bool { return len(c.cfg.Archives) > 0 }

func fileError(name string, err error) error {
	return fmt.Errorf("pipeline %s: %w", name, err)
}

// begin opens a batch whose id says where it starts.
func (f *filing) begin(offset int64) {
	f.open = fmt.Sprintf("%020d-%s", offset, strings.ToLower(rand.Text()[:12]))
	for _, batches := range f.batches {
		batches.Open(f.open)
	}
}

func (c *Consumer) publish(id partitionID, f *filing, batch string, pipelines []string) error {
	for _, name := range pipelines {
		err := f.batches[name].Publish(batch)
		if errors.Is(err, pipeline.ErrBatchMissing) && c.hasMovedOn(id, batch) {
			return fmt.Errorf("%s has a new owner: %w", id, pipeline.ErrBatchGone)
		} else if err != nil {
			return fileError(name, err)
		}
	}
	return nil
}

// hasMovedOn reports whether the group is known to be past a batch, which another
// member has then published and tidied away.
func (c *Consumer) hasMovedOn(id partitionID, batch string) bool {
	committed, err := c.fetchCommit(id)
	last, _ := parseNote(committed.Metadata)
	return err == nil && committed.At >= 0 && last.Batch != batch
}

// filingMark is [partition.markAt] for a partition that goes to files.
func (p *partition) filingMark(reach kgo.EpochOffset) mark {
	f := p.filing
	m, n := mark{at: f.filed, reach: reach, changes: f.changes}, note{Targets: f.targets}
	// Offsets go back where a log is cut, so having nothing in hand counts too.
	hasCaughtUp := len(p.queue) == 0 && reach == p.acknowledged
	if s := f.sealed; s != nil && (reach.Offset >= s.end.Offset || hasCaughtUp || p.committed.covers == s) {
		m.at, m.covers, n.Batch, n.Pipelines = s.end, s, s.id, s.pipelines
	}
	sent, digest := reach, f.digest
	if f.sentTo.Offset > reach.Offset {
		sent, digest = f.sentTo, f.sentDigest
	}
	if sent.Offset > m.at.Offset {
		n.Sent, n.Digest, n.Epoch = sent.Offset, digest, &sent.Epoch
	}
	m.note = n.String()
	return m
}

// filings returns the partitions that go to files.
func (l *ledger) filings() []*partition { return l.filingsOf(l.held()) }

func (l *ledger) filingsOf(ids []partitionID) (found []*partition) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		if p := l.partitions[id]; p != nil && p.filing != nil {
			found = append(found, p)
		}
	}
	return found
}

// finishFiles takes the partitions' files all the way, as far as commits succeed.
func (c *Consumer) finishFiles(partitions []*partition, commit func() error) error {
	for more := len(partitions) > 0; more; {
		if err := commit(); err != nil {
			return err
		}
		more = c.tendFiles(partitions, true)
	}
	return nil
}

// tendDueFiles is called after each round.
func (c *Consumer) tendDueFiles() {
	if c.writesFiles() {
		c.tendFiles(c.ledger.filings(), false)
	}
}

// tendFiles takes each partition's files as far as they can go before the next
// commit, and reports whether any got further. No round runs meanwhile.
func (c *Consumer) tendFiles(partitions []*partition, atOnce bool) bool {
	var moved atomic.Bool
	var disks sync.WaitGroup
	for _, p := range partitions {
		if !c.needsTending(p, atOnce) {
			continue
		}
		disks.Go(func() {
			f := p.filing
			f.work.Lock()
			defer f.work.Unlock()
			for step := c.nextStep(p, atOnce); step != nil; step = c.nextStep(p, atOnce) {
				if err := step(p); err != nil {
					f.ended = true
					c.fail(err)
				}
				moved.Store(true)
			}
		})
	}
	disks.Wait()
	return moved.Load()
}

func (c *Consumer) needsTending(p *partition, atOnce bool) bool {
	p.filing.work.Lock()
	defer p.filing.work.Unlock()
	return c.nextStep(p, atOnce) != nil
}

// nextStep returns nil where there is nothing to do until more is read or committed.
func (c *Consumer) nextStep(p *partition, atOnce bool) func(*partition) error {
	f := p.filing
	c.ledger.mu.Lock()
	waiting, committed, changes, next, filed := f.sealed, p.committed, f.changes, p.next, f.filed
	c.ledger.mu.Unlock()
	switch {
	case f.ended:
		return nil
	case committed.changes == changes && f.tidied != changes: // first, as publishing puts it off again
		return c.tidy
	case waiting != nil && committed.covers == waiting:
		return c.publishSealed
	case waiting != nil, c.patience.Err() != nil: // past that, a round may still be storing rows
		return nil
	case committed.at.Offset != filed.Offset: // after a crash, nothing would say where to read the batch again from
		return nil
	}
	var filled, due bool
	for _, batches := range f.batches {
		filled, due = filled || batches.Filled(), due || batches.Due()
	}
	isAtEnd := c.cfg.UntilEnd && (next.Offset >= c.ends[p.id] || f.hurried.Load())
	if filled && (due || atOnce || isAtEnd) || !filled && next != filed {
		return c.seal
	}
	return nil
}

func (c *Consumer) seal(p *partition) error {
	f, s := p.filing, new(sealed)
	for _, name := range slices.Sorted(maps.Keys(f.batches)) {
		if f.batches[name].Filled() {
			if err := f.batches[name].Seal(); err != nil {
				return fileError(name, err)
			}
			s.id, s.pipelines = f.open, append(s.pipelines, name)
		}
	}
	c.ledger.mu.Lock()
	s.end, f.sealed = p.next, s
	c.ledger.mu.Unlock()
	f.begin(s.end.Offset)
	return nil
}

func (c *Consumer) publishSealed(p *partition) error {
	f := p.filing
	s := f.sealed // which only the holder of work changes
	if err := c.publish(p.id, f, s.id, s.pipelines); err != nil {
		return err
	}
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	if f.filed, f.sealed = s.end, nil; s.id != "" {
		f.changes++
	}
	return nil
}

func (c *Consumer) tidy(p *partition) error {
	f := p.filing
	f.tidied = f.changes
	for name, batches := range f.batches {
		if err := batches.Tidy(); err != nil {
			c.cfg.Log.Warn("could not remove hidden files that are of no more use; the partition's next owner tries again", "pipeline", name, "error", err)
		}
	}
	return nil
}

func (f *filing) release() {
	f.work.Lock()
	defer f.work.Unlock()
	f.ended = true
	for _, batches := range f.batches {
		batches.Release()
	}
}
