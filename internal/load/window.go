package load

import "time"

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
