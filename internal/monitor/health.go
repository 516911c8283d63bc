package monitor

import (
	"fmt"
	"time"

	"github.com/streamserde/streamserde/internal/support/show"
)

// ready reports whether the run is doing its job, and says how it stands.
func (m *Monitor) ready() (bool, string) { return m.view().judge(m.cfg.StallTimeout) }

func (v view) judge(patience time.Duration) (ok bool, how string) {
	stalled := v.stalled().Round(time.Second)
	oldest, neglected := v.neglected()
	switch outage := v.outage(); {
	case !v.started:
		return false, "starting: connecting, or waiting for a topic that matches"
	case outage != nil && outage.Why == nil:
		return false, "waiting for " + outage.For
	case outage != nil:
		return false, "waiting for " + outage.For + ": " + show.Line(outage.Why.Error())
	case !v.Joined:
		return false, fmt.Sprintf("out of the group for %v", stalled)
	case v.Waiting >= patience:
		return false, fmt.Sprintf("stalled: work in hand has not been committed for %v", v.Waiting.Round(time.Second))
	case v.stalled() >= patience:
		return false, fmt.Sprintf("stalled: a lag of %d and no commit for %v", v.lag(), stalled)
	case neglected >= patience:
		return false, fmt.Sprintf("stalled: topic %s partition %d has stood at offset %d for %v, with a lag of %d",
			oldest.Topic, oldest.Partition, oldest.From, neglected.Round(time.Second), oldest.offsets())
	case !v.lagKnown():
		return false, "starting: " + v.err.Error()
	default:
		return true, fmt.Sprintf("in the group: partitions %d, lag %d", v.Partitions, v.lag())
	}
}

// healthy is false only where a restart might help: the brokers have been answering,
// and yet the run gets nowhere. A restart during an outage would throw away the
// work in hand, and the new process would exit for want of a broker. A partition
// that is not read while others are may only be waiting its turn behind a backlog.
func (m *Monitor) healthy() (bool, string) {
	v := m.view()
	_, how := v.judge(m.cfg.StallTimeout)
	return v.outage() != nil || min(v.stalled(), time.Since(v.failedAt)) < m.cfg.StallTimeout, how
}
