package consumer

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// Input is read again from the start of the unfinished files, but topics may have its
// outputs already. The commit's note says how far, and those are not sent a second time.

// Other pipelines, or another version, may refuse a row that was in the discarded files,
// so those of files then write their dead letters again. Where from.match may now leave
// such a row to a topic, or a target is new, all is sent again.

// trustSent returns how far a note can be believed that topics are written.
func (c *Consumer) trustSent(id partitionID, last note, start int64, b bounds) kgo.EpochOffset {
	archive := c.cfg.Archives[id.topic]
	hasNewTarget := slices.ContainsFunc(c.cfg.Sources[id.topic].Targets, func(t Target) bool { return last.leavesOut(t.Name) })
	hasDroppedFiles := len(archive.Stores) == 0 && last.Targets != nil
	if last.Sent > start && last.Digest != archive.Digest && (hasNewTarget || !archive.TakesAll && !hasDroppedFiles) {
		c.cfg.Log.Warn("the pipelines have changed, or the program has, since files were left unfinished; what these offsets gave to topics is written again, so that nothing is lost",
			"topic", id.topic, "partition", id.number, "first", start, "last", last.Sent-1)
		last.Sent = 0
	}
	if end, err := b.end.of(id); err == nil {
		last.Sent = min(last.Sent, end)
	}
	return last.sentTo()
}

// markResent marks the messages that are read again only for the files' sake.
func (f *filing) markResent(messages []pipeline.Message) {
	for i := 0; i < len(messages) && messages[i].Origin.Offset < f.sentTo.Offset; i++ {
		messages[i].Resent, messages[i].MayHaveTurnedBad = true, f.sentDigest != f.digest
	}
}

// forgetSentFrom is for a log that was cut, whose offsets will hold other messages.
func (l *ledger) forgetSentFrom(id partitionID, offset int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p := l.partitions[id]; p != nil && p.filing != nil {
		p.filing.sentTo.Offset = min(p.filing.sentTo.Offset, offset)
	}
}

// forgetSentIfReplaced is for a log that was cut while nobody read it: a message from a
// later leader than the last one that was sent cannot have been sent.
func (l *ledger) forgetSentIfReplaced(p *partition, records []*kgo.Record) {
	if p.filing == nil || p.filing.sentTo.Epoch < 0 || records[0].Offset >= p.filing.sentTo.Offset {
		return
	}
	if i := slices.IndexFunc(records, func(r *kgo.Record) bool { return r.LeaderEpoch > p.filing.sentTo.Epoch }); i >= 0 {
		l.forgetSentFrom(p.id, records[i].Offset)
	}
}
