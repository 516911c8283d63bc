package redrive

import (
	"sync"

	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// A rejection identifies a write that a broker rejected, by the letter that it came from.
type rejection struct {
	letter pipeline.Origin
	// isOfLetter is set if the write was the requeued letter with its new reason, and not one of its rows.
	isOfLetter bool
}

// rejections holds the brokers' reasons, which a dry run cannot foresee. Each rejection aborts its transaction,
// which is then repeated without that write. The zero value is ready, and is safe for concurrent use.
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
