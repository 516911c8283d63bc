package registry

import (
	"sync"
	"time"
)

const (
	maxEntries    = 4096
	maxCacheBytes = 32 << 20

	// A refusal is remembered for a while, so that a run of junk costs one request.
	errorTTL = 10 * time.Second
)

// A cache remembers a bounded number of answers. Those who ask the same thing at once share one.
type cache[K comparable, V any] struct {
	sizeOf func(V) int // nil for small answers

	mu      sync.Mutex
	entries map[K]*cacheEntry[V]
	bytes   int
}

type cacheEntry[V any] struct {
	ready chan struct{}
	value V
	err   error

	// These are under the memo's lock.
	bytes   int
	expires time.Time // zero for never
}

func (m *cache[K, V]) get(key K, fetch func() (V, error)) (V, error) {
	entry, isNew := m.find(key)
	if isNew {
		entry.value, entry.err = fetch()
		m.finish(key, entry)
		close(entry.ready)
	}
	<-entry.ready
	return entry.value, entry.err
}

func (m *cache[K, V]) find(key K) (_ *cacheEntry[V], isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if entry := m.entries[key]; entry != nil && (entry.expires.IsZero() || time.Now().Before(entry.expires)) {
		return entry, false
	}
	if m.entries == nil {
		m.entries = map[K]*cacheEntry[V]{}
	}
	m.entries[key] = &cacheEntry[V]{ready: make(chan struct{})}
	return m.entries[key], true
}

func (m *cache[K, V]) finish(key K, entry *cacheEntry[V]) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.entries[key] != entry: // it was pushed out meanwhile
	case IsOutage(entry.err):
		delete(m.entries, key)
	case entry.err != nil:
		entry.expires = time.Now().Add(errorTTL)
	case m.sizeOf != nil:
		entry.bytes = m.sizeOf(entry.value)
		m.bytes += entry.bytes
	}
	for other, old := range m.entries { // which are in no order
		if len(m.entries) <= maxEntries && m.bytes <= maxCacheBytes {
			break
		}
		if other != key {
			delete(m.entries, other)
			m.bytes -= old.bytes
		}
	}
}
