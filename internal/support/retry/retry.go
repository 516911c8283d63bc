// Package retry repeats an operation after a transient failure, and limits how often that is logged.
package retry

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/streamserde/streamserde/internal/support/pause"
)

// RemindEvery is the least time between two warnings about one lasting failure.
const RemindEvery = 30 * time.Second

// A Policy says which failures are retried, and how.
type Policy struct {
	// If reports whether another attempt could succeed after an error.
	If func(error) bool
	// Backoff is the wait between attempts.
	Backoff time.Duration
	// Warn, if set, is given the first error that is retried, and then one in each [RemindEvery].
	Warn func(error)
}

// Do calls attempt until it succeeds, its error is not one to retry, or ctx ends.
// It returns the last attempt's error, which says more than that of ctx.
func (p Policy) Do(ctx context.Context, attempt func() error) error {
	var reminder Reminder
	for {
		err := attempt()
		if err == nil || !p.If(err) || !pause.For(ctx, p.Backoff) {
			return err
		}
		if p.Warn != nil && reminder.IsDue() {
			p.Warn(err)
		}
	}
}

// A Reminder limits the warnings about one lasting failure. Its zero value is due at
// once. It is safe for concurrent use.
type Reminder struct {
	last atomic.Pointer[time.Time]
}

// IsDue reports whether to warn now. If so, it is not due again for [RemindEvery].
func (r *Reminder) IsDue() bool {
	last := r.last.Load()
	return (last == nil || time.Since(*last) >= RemindEvery) && r.last.CompareAndSwap(last, new(time.Now()))
}
