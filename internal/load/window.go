package load

import "time"

const (
	minWindow = 16 << 10
	// A window this large holds nothing back, as the batches hold no more.
	maxWindow = batchCount * batchBytes
)

// A window is how many bytes are written before they are waited for, so that a round
// ends in time under a broker's quota. It grows slowly, because a broker lets some ten
// seconds' worth of a quota through at once before it begins to throttle.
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

// resize is called when all that was added is acknowledged. The next should take no longer than a round.
func (w *window) resize(interval time.Duration) {
	perInterval := float64(w.used) * float64(interval) / float64(max(time.Since(w.opened), 1))
	w.size, w.used = int(min(float64(w.used)*1.25, perInterval)), 0
}
