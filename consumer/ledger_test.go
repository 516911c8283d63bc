package consumer

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestNoBatchIsCommittedAheadOfOneThatHasNotSucceeded(t *testing.T) {
	for answer, want := range map[error]int64{nil: 2, errors.New("refused"): 0} {
		l, id := newLedger(func(error) {}, false), partitionID{"in", 0}
		l.add(id, kgo.EpochOffset{}, kgo.EpochOffset{}, nil, "")
		first, second := l.open(t.Context(), l.find(id), 1), l.open(t.Context(), l.find(id), 1)
		l.setEnd(first, kgo.EpochOffset{Offset: 1}, nil)
		l.setEnd(second, kgo.EpochOffset{Offset: 2}, nil)
		second.done(nil)
		if points := l.uncommitted(); len(points) > 0 {
			t.Errorf("with the first batch in flight, would commit %v", points)
		}
		first.done(answer)
		if got := l.uncommitted()[id].at.Offset; got != want {
			t.Errorf("after the answer %v, would commit offset %d, want %d", answer, got, want)
		}
	}
}
