package redrive

import (
	"sync"

	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// A rejection is a broker's, of something that came of a letter.
type rejection struct {
	letter pipeline.Origin
	// isOfLetter says that it was the letter itself, with a new reason, and not a row.
	isOfLetter bool
}

// rejections are what no trial can foresee. Each aborts its transaction, which is then made
// again with the refusal known. The zero value is ready for use, by any number of goroutines.
type rejections struct {
	mu      sync.RWMutex
	reasons map[rejection]*serde.BadRecord
}

func (r *rejections) add(what rejection, why *serde.BadRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reasons == nil {
		r.reasons = map[rejection]*serde.BadRecord{}
	}
	r.reasons[what] = why
}

func (r *rejections) get(what rejection) *serde.BadRecord {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.reasons[what]
}

func (r *rejections) count() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.reasons)
}
