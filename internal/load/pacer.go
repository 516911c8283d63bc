package load

import "time"

const (
	// maxCatchUp bounds the burst after a stall. It is longer than a commit takes.
	maxCatchUp = 500 * time.Millisecond
	// maxWait keeps sums of durations in range.
	maxWait = 100 * 365 * 24 * time.Hour
)

// A pacer says when each message is due. It keeps a schedule and not a gap between
// messages, so that short sleeps and commits do not add up to a slower pace.
type pacer struct {
	rate, speed float64 // zero for none

	from  time.Time // when the rate's schedule began
	count float64   // the messages since then

	first, firstDue time.Time // the first timestamp, and when its message was due
}

func (p *pacer) isSet() bool { return p.rate > 0 || p.speed > 0 }

// due is called once for each message, with its timestamp if it has one.
func (p *pacer) due(now, timestamp time.Time) time.Time {
	due := now
	if p.speed > 0 && !timestamp.IsZero() {
		if p.first.IsZero() {
			p.first, p.firstDue = timestamp, now
		}
		due = later(due, p.firstDue.Add(seconds(timestamp.Sub(p.first).Seconds()/p.speed)))
	}
	if p.rate > 0 {
		slot := p.from.Add(seconds(p.count / p.rate))
		if p.from.IsZero() || due.Sub(slot) > maxCatchUp {
			p.from, p.count, slot = due, 0, due
		}
		p.count++
		due = later(due, slot)
	}
	return due
}

func seconds(s float64) time.Duration {
	return time.Duration(min(max(s, 0), maxWait.Seconds()) * float64(time.Second))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

const (
	minWindow = 16 << 10
	// A window of this size never blocks, as all the batches together hold no more.
	maxWindow = batchCount * batchBytes
)

// A window limits the bytes that are written before waiting for acknowledgements, so that a
// commit is not late under a broker's quota. It grows slowly, because a broker accepts about
// ten seconds' worth of a quota at once before it begins to throttle.
type window struct {
	size, used int
	opened     time.Time
}

func (w *window) add(bytes int) {
	if w.used == 0 {
		w.opened = time.Now()
	}
	w.used += bytes
}

func (w *window) isFull() bool {
	return w.size < maxWindow && w.used >= max(w.size, minWindow)
}

// resize is called when the whole window is acknowledged. It sizes the next to take no longer than the interval.
func (w *window) resize(interval time.Duration) {
	perInterval := float64(w.used) * float64(interval) / float64(max(time.Since(w.opened), 1))
	w.size, w.used = int(min(float64(w.used)*1.25, perInterval)), 0
}
