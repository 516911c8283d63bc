package load

import (
	"cmp"
	"slices"
	"sync"

	"github.com/streamserde/streamserde/pipeline"
)

// A rejectedMessage is a message that was counted as sent, and that the broker did not take.
type rejectedMessage struct {
	at      pipeline.Origin
	expired bool
	detail
}

// rejectedMessages gathers those of a round, as the broker's answers come.
type rejectedMessages struct {
	mu   sync.Mutex
	list []rejectedMessage
	last pipeline.Origin // of the record last rejected, whose rows may span two rounds
}

func (r *rejectedMessages) add(messages []pipeline.Message, stored [][]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range messages {
		if m := &messages[i]; m.Rejected != nil {
			r.list = append(r.list, rejectedMessage{m.Origin, m.Expired, detail{line: int(m.Origin.Offset), text: m.Rejected.Error(), stored: stored[i]}})
		}
	}
}

// countRejected makes bad records of the round's refusals. Every write must have its answer.
func (s *sender) countRejected() {
	r := &s.rejected
	slices.SortStableFunc(r.list, func(a, b rejectedMessage) int {
		return cmp.Or(cmp.Compare(a.at.Partition, b.at.Partition), cmp.Compare(a.at.Offset, b.at.Offset))
	})
	for _, bad := range r.list {
		if s.progress.Messages--; bad.expired {
			s.progress.Expired--
		}
		if bad.at != r.last {
			s.progress.Bad++
			s.keepBadRecord(&bad.detail)
		}
		r.last = bad.at
		s.job.Report(bad.at.Topic, bad.line, bad.text)
	}
	r.list = nil
}
