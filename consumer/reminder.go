package consumer

import (
	"sync/atomic"
	"time"
)

const remindEvery = 30 * time.Second

// A reminder spaces the warnings of one trouble. Any goroutine may use it.
type reminder struct {
	last atomic.Pointer[time.Time]
}

// isDue reports whether to warn now, and if so takes the warning as given.
func (r *reminder) isDue() bool {
	last := r.last.Load()
	return (last == nil || time.Since(*last) >= remindEvery) && r.last.CompareAndSwap(last, new(time.Now()))
}
