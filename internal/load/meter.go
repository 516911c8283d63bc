package load

import (
	"fmt"
	"sync"
	"time"
)

// A byteProgress estimates how much of the input is behind a record. Only the stored sizes
// are known ahead, so a compressed file is taken to go on as it began.
type byteProgress struct {
	total, before int64 // stored bytes: of all the files, or zero if unknown, and of those before this one
	stored, plain int64 // read so far from this one, before and after decompression
}

func newByteProgress(inputs []input, done int) (g byteProgress) {
	for i := range inputs {
		if inputs[i].isStream() {
			return byteProgress{}
		}
		if g.total += inputs[i].Bytes; i < done {
			g.before = g.total
		}
	}
	return g
}

// fraction returns a number from 0 to 1, or -1 for unknown.
func (g byteProgress) fraction(plain int64) float64 {
	if g.total == 0 {
		return -1
	}
	within := float64(g.stored) * min(float64(plain)/float64(max(g.plain, 1)), 1)
	return min((float64(g.before)+within)/float64(g.total), 1)
}

// A Meter follows a running load, for a status line. Any goroutine may use it.
type Meter struct {
	mu          sync.Mutex
	first, last meterSample
}

type meterSample struct {
	at            time.Time
	messages, bad int64
	fraction      float64
}

func (m *Meter) update(p *progress, fraction float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.last = (meterSample{time.Now(), p.Messages, p.Bad, fraction}); m.first.at.IsZero() {
		m.first = m.last
	}
}

// Status returns one line of ASCII, with first what a narrow terminal should keep.
func (m *Meter) Status(now time.Time) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.first.at.IsZero() {
		return "starting"
	}
	elapsed := now.Sub(m.first.at).Seconds()
	status := fmt.Sprintf("%d sent | %d bad | %.0f msg/s", m.last.messages, m.last.bad, float64(m.last.messages-m.first.messages)/max(elapsed, 0.1))
	if m.last.fraction < 0 {
		return status
	}
	if gained := m.last.fraction - m.first.fraction; gained > 0 && elapsed >= 1 {
		status = fmt.Sprintf("about %v left | %s", seconds(elapsed*(1-m.last.fraction)/gained).Round(time.Second), status)
	}
	return fmt.Sprintf("%d%% | %s", int(100*m.last.fraction), status)
}
