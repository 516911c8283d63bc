package directory

import "sync"

// OpenFiles bounds the unfinished files of any number of directories, in number and in
// memory. Past a bound a file is finished early, and stays hidden with its batch.
type OpenFiles struct {
	maxFiles, maxMemory int

	mu     sync.Mutex
	files  map[*file]*usage
	memory int   // the sum over files
	clock  int64 // ticks whenever a file is used
}

type usage struct {
	memory   int // in bytes
	lastUsed int64
}

// NewOpenFiles allows so many files, which hold so many bytes of memory between them.
func NewOpenFiles(maxFiles, maxMemory int) *OpenFiles {
	return &OpenFiles{maxFiles: maxFiles, maxMemory: maxMemory, files: map[*file]*usage{}}
}

// add counts a file that is about to be created. If there are too many, it evicts the
// least recently used and returns it, and the caller must finish that one.
func (o *OpenFiles) add(f *file) (evicted *file) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.files) >= o.maxFiles {
		evicted = o.evict(func(a, b *usage) bool { return a.lastUsed < b.lastUsed })
	}
	o.clock++
	o.files[f] = &usage{lastUsed: o.clock}
	return evicted
}

// touch records that a file was written, and how much memory it now holds.
func (o *OpenFiles) touch(f *file, memory int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if u := o.files[f]; u != nil {
		o.clock++
		o.memory += memory - u.memory
		*u = usage{memory, o.clock}
	}
}

// evictLargest returns the file that holds the most memory, or nil if all are within the limit.
func (o *OpenFiles) evictLargest() *file {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.memory <= o.maxMemory {
		return nil
	}
	return o.evict(func(a, b *usage) bool { return a.memory > b.memory })
}

func (o *OpenFiles) evict(before func(a, b *usage) bool) (first *file) {
	for f, u := range o.files {
		if first == nil || before(u, o.files[first]) {
			first = f
		}
	}
	o.removeLocked(first)
	return first
}

func (o *OpenFiles) remove(f *file) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.removeLocked(f)
}

func (o *OpenFiles) removeLocked(f *file) {
	if u := o.files[f]; u != nil {
		o.memory -= u.memory
		delete(o.files, f)
	}
}
