package redrive

import (
	"sync"

	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// A refusal is a broker's, of something that came of a letter.
type refusal struct {
	letter pipeline.Origin
	// isOfReason says that it was the letter itself, with a new reason, and not a row.
	isOfReason bool
}

// refusals are what no trial can foresee. Each aborts its transaction, which is then made
// again with the refusal known. The zero value is ready for use, by any number of goroutines.
type refusals struct {
	mu      sync.RWMutex
	reasons map[refusal]*serde.BadRecord
}

func (r *refusals) note(what refusal, why *serde.BadRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reasons == nil {
		r.reasons = map[refusal]*serde.BadRecord{}
	}
	r.reasons[what] = why
}

func (r *refusals) of(what refusal) *serde.BadRecord {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.reasons[what]
}

func (r *refusals) count() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.reasons)
}
