package load

import (
	"fmt"
	"sync"
	"time"
)

// A byteProgress estimates how much of the input comes before a record. Only the stored
// sizes are known in advance, so a file's compression ratio is assumed to be constant.
type byteProgress struct {
	total, before int64 // stored bytes of all the files (zero if unknown), and of those before the current one
	stored, plain int64 // bytes read from the current file, before and after decompression
}

func newByteProgress(inputs []input, done int) (p byteProgress) {
	for i := range inputs {
		if inputs[i].isStream() {
			return byteProgress{}
		}
		p.total += inputs[i].Bytes
		if i < done {
			p.before = p.total
		}
	}
	return p
}

// fraction returns a number from 0 to 1, or -1 for unknown.
func (p byteProgress) fraction(plain int64) float64 {
	if p.total == 0 {
		return -1
	}
	within := float64(p.stored) * min(float64(plain)/float64(max(p.plain, 1)), 1)
	return min((float64(p.before)+within)/float64(p.total), 1)
}

// A Meter tracks a running load, for a status line. It is safe for concurrent use.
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
	m.last = meterSample{time.Now(), p.Messages, p.Bad, fraction}
	if m.first.at.IsZero() {
		m.first = m.last
	}
}

// Status returns one line of ASCII. The most useful parts come first, for a narrow terminal.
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
