package monitor

import (
	"fmt"
	"time"

	"github.com/streamserde/streamserde/internal/support/show"
)

// ready reports whether the run is doing its job, and describes its state.
func (m *Monitor) ready() (bool, string) { return m.snapshot().readiness(m.cfg.StallTimeout) }

func (snap snapshot) readiness(stallTimeout time.Duration) (ok bool, description string) {
	stalled := snap.stalled().Round(time.Second)
	oldest, oldestAge := snap.oldestLag()
	switch outage := snap.outage(); {
	case !snap.started:
		return false, "starting: connecting, or waiting for a topic that matches"
	case outage != nil && outage.Why == nil:
		return false, "waiting for " + outage.For
	case outage != nil:
		return false, "waiting for " + outage.For + ": " + show.Line(outage.Why.Error())
	case !snap.Joined:
		return false, fmt.Sprintf("out of the group for %v", stalled)
	case snap.Waiting >= stallTimeout:
		return false, fmt.Sprintf("stalled: work in hand has not been committed for %v", snap.Waiting.Round(time.Second))
	case snap.stalled() >= stallTimeout:
		return false, fmt.Sprintf("stalled: a lag of %d and no commit for %v", snap.lag(), stalled)
	case oldestAge >= stallTimeout:
		return false, fmt.Sprintf("stalled: topic %s partition %d has stood at offset %d for %v, with a lag of %d",
			oldest.Topic, oldest.Partition, oldest.From, oldestAge.Round(time.Second), oldest.offsets())
	case !snap.lagKnown():
		return false, "starting: " + snap.err.Error()
	default:
		return true, fmt.Sprintf("in the group: partitions %d, lag %d", snap.Partitions, snap.lag())
	}
}

// healthy is false only where a restart might help: the brokers have been answering, and yet the run makes no
// progress. A restart during an outage would throw away the work in flight, and the new process would exit for
// want of a broker. A partition that is not read while others are may only be waiting behind their backlog.
func (m *Monitor) healthy() (bool, string) {
	snap := m.snapshot()
	_, description := snap.readiness(m.cfg.StallTimeout)
	return snap.outage() != nil || min(snap.stalled(), time.Since(snap.failedAt)) < m.cfg.StallTimeout, description
}
