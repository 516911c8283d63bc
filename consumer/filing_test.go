package consumer

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// busyBatches are always due, and count those that are published and not tidied away.
type busyBatches struct {
	pipeline.Batches
	published, untidied int
}

func (*busyBatches) Open(string)  {}
func (*busyBatches) Filled() bool { return true }
func (*busyBatches) Due() bool    { return true }
func (*busyBatches) Seal() error  { return nil }

func (b *busyBatches) Publish(string) error {
	b.published++
	b.untidied++
	return nil
}

func (b *busyBatches) Tidy() error {
	b.untidied = 0
	return nil
}

func TestBatchesAreTidiedWhileEveryCommitNamesAnother(t *testing.T) {
	c, batches := &Consumer{ledger: newLedger(nil, false), patience: t.Context()}, new(busyBatches)
	c.ledger.add(partitionID{"in", 0}, kgo.EpochOffset{}, kgo.EpochOffset{}, &filing{batches: map[string]pipeline.Batches{"p": batches}, open: "first", changes: 1}, "")
	for range 10 {
		c.tendFiles(c.ledger.filings(), false)
		c.ledger.setAllCommitted(c.ledger.uncommitted())
	}
	// The last must stay, as the commit before this one named it.
	if batches.published != 9 || batches.untidied != 1 {
		t.Errorf("published %d batches, and left %d", batches.published, batches.untidied)
	}
}
