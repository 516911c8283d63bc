package pipeline

import (
	"errors"
	"sync"
)

// A receipt waits for several writes, and calls done with the first failure, or else
// with any [ErrRefused]. It starts with one pending, its maker's, so that it cannot finish
// while writes are still being added.
type receipt struct {
	mu      sync.Mutex
	pending int
	err     error
	done    func(error)
}

// expect adds a write, which must call settle.
func (r *receipt) expect() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending++
}

func (r *receipt) settle(err error) {
	if r.note(err) {
		r.done(r.err)
	}
}

// release settles the maker's part. If that was the last, it returns true in place of calling done.
func (r *receipt) release() bool { return r.note(nil) }

func (r *receipt) note(err error) (last bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil || err != nil && errors.Is(r.err, ErrRefused) {
		r.err = err
	}
	r.pending--
	return r.pending == 0
}
