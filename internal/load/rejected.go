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

// rejectedMessages collects them between two commits, as the broker's answers come.
type rejectedMessages struct {
	mu   sync.Mutex
	list []rejectedMessage
	last pipeline.Origin // the record last counted as bad, whose rows may span two commits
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

// countRejected turns the rejected messages into bad records. Every write must have been answered.
func (s *sender) countRejected() {
	r := &s.rejected
	slices.SortStableFunc(r.list, func(a, b rejectedMessage) int {
		return cmp.Or(cmp.Compare(a.at.Partition, b.at.Partition), cmp.Compare(a.at.Offset, b.at.Offset))
	})
	for _, bad := range r.list {
		s.progress.Messages--
		if bad.expired {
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
