package load

import (
	"cmp"
	"slices"
	"sync"

	"github.com/streamserde/streamserde/pipeline"
)

// A refusal is a message that was counted as sent, and that the broker did not take.
type refusal struct {
	at      pipeline.Origin
	expired bool
	remark
}

// refusals gathers those of a round, as the broker's answers come.
type refusals struct {
	mu   sync.Mutex
	list []refusal
	last pipeline.Origin // of the record last rejected, whose rows may span two rounds
}

func (r *refusals) add(messages []pipeline.Message, stored [][]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range messages {
		if m := &messages[i]; m.Rejected != nil {
			r.list = append(r.list, refusal{m.Origin, m.Expired, remark{line: int(m.Origin.Offset), text: m.Rejected.Error(), stored: stored[i]}})
		}
	}
}

// rejectRefused makes bad records of the round's refusals. Every write must have its answer.
func (s *sender) rejectRefused() {
	r := &s.refused
	slices.SortStableFunc(r.list, func(a, b refusal) int {
		return cmp.Or(cmp.Compare(a.at.Partition, b.at.Partition), cmp.Compare(a.at.Offset, b.at.Offset))
	})
	for _, bad := range r.list {
		if s.at.Messages--; bad.expired {
			s.at.Expired--
		}
		if bad.at != r.last {
			s.at.Bad++
			s.keep(&bad.remark)
		}
		r.last = bad.at
		s.job.Report(bad.at.Topic, bad.line, bad.text)
	}
	r.list = nil
}
