package pipeline

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/streamserde/streamserde/internal/support/ack"
)

// Callers bound a batch by its input, and a few bytes of that can make a wide row.
// These bound the output.
const (
	// pieceBytes is how much a pipeline makes of a batch before it writes that, and goes on.
	pieceBytes = 2 << 20
	// unansweredBytes is shared among the workers that can run at once.
	unansweredBytes = 24 << 20
)

// A window holds back a worker that has too much output with the sinks.
type window struct {
	mu       sync.Mutex
	answered sync.Cond
	room     int
}

func newWindow() *window {
	w := &window{room: max(unansweredBytes/runtime.GOMAXPROCS(0), 2*pieceBytes)}
	w.answered.L = &w.mu
	return w
}

func (w *window) await() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.room <= 0 {
		w.answered.Wait()
	}
}

func (w *window) add(room int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.room += room
	w.answered.Signal()
}

// writeInPieces is write for a batch of which only the first n messages are converted yet.
func (w *Worker) writeInPieces(batch []Message, n int, done func(error)) (_ int, _ Tally, err error) {
	// A piece's tally may change until the piece is done, so they are added up last.
	var tallies []Tally
	sums := make(Tally, len(w.lanes))
	for i := range sums {
		sums[i].meter = w.lanes[i].Meter
	}
	pieces := ack.NewGroup(func(err error) {
		for _, tally := range tallies {
			for i, s := range tally {
				sums[i].stats.Add(s.stats)
				sums[i].last = s.last
			}
		}
		done(err)
	})
	defer pieces.Done(nil)

	var hasFailed atomic.Bool
	settle := func(err error) {
		if err != nil {
			hasFailed.Store(true)
		}
		pieces.Done(err)
	}
	for written := 0; written < n; {
		pieces.Add()
		tallies, written = append(tallies, w.write(batch[written:n], settle)), n
		if n < len(batch) && err == nil && !hasFailed.Load() {
			var more int
			more, err = w.fill(batch[n:])
			n += more
		}
	}
	return n, sums, err
}
