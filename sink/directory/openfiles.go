package directory

import (
	"sync"
)

// OpenFiles bounds the unfinished files of any number of directories, in number and in
// memory. Past a bound a file is finished early, and stays hidden with its batch.
type OpenFiles struct {
	most, mostHeld int

	mu    sync.Mutex
	files map[*file]*usage
	held  int
	clock int64
}

type usage struct {
	held int   // bytes of memory
	used int64 // by the clock
}

// NewOpenFiles allows so many files, which hold so many bytes of memory between them.
func NewOpenFiles(most, heldBytes int) *OpenFiles {
	return &OpenFiles{most: most, mostHeld: heldBytes, files: map[*file]*usage{}}
}

// admit counts a file that is about to be created. It returns the one that must
// be finished to make room, if any: that which has gone longest without a row.
func (o *OpenFiles) admit(f *file) (idlest *file) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.files) >= o.most {
		idlest = o.evict(func(a, b *usage) bool { return a.used < b.used })
	}
	o.clock++
	o.files[f] = &usage{used: o.clock}
	return idlest
}

// note records that a file was written, and what it now holds.
func (o *OpenFiles) note(f *file, held int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if u := o.files[f]; u != nil {
		o.clock++
		o.held += held - u.held
		*u = usage{held, o.clock}
	}
}

// surplus returns the file that holds most, while all hold too much.
func (o *OpenFiles) surplus() *file {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.held <= o.mostHeld {
		return nil
	}
	return o.evict(func(a, b *usage) bool { return a.held > b.held })
}

func (o *OpenFiles) evict(before func(a, b *usage) bool) (first *file) {
	for f, u := range o.files {
		if first == nil || before(u, o.files[first]) {
			first = f
		}
	}
	o.drop(first)
	return first
}

func (o *OpenFiles) forget(f *file) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drop(f)
}

func (o *OpenFiles) drop(f *file) {
	if u := o.files[f]; u != nil {
		o.held -= u.held
		delete(o.files, f)
	}
}
