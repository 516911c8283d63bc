package registry

import (
	"context"
	"sync"
	"time"
)

const (
	maxEntries    = 4096
	maxCacheBytes = 32 << 20

	// An error is cached for a while, so that many messages with one bad schema id cost one request.
	errorTTL = 10 * time.Second
)

// A cache holds a bounded number of responses. Concurrent calls for one key share one request.
type cache[K comparable, V any] struct {
	sizeOf func(V) int // nil for small values

	mu      sync.Mutex
	entries map[K]*cacheEntry[V]
	bytes   int
}

type cacheEntry[V any] struct {
	ready chan struct{}
	value V
	err   error

	// The cache's lock guards these.
	bytes   int
	expires time.Time // zero for never
}

// get stops waiting when ctx ends. The request goes on, as others may be waiting for it.
func (m *cache[K, V]) get(ctx context.Context, key K, fetch func() (V, error)) (none V, _ error) {
	entry, isNew := m.find(key)
	if isNew {
		go func() {
			entry.value, entry.err = fetch()
			m.finish(key, entry)
			close(entry.ready)
		}()
	}
	select {
	case <-entry.ready:
	case <-ctx.Done():
	}
	select {
	case <-entry.ready: // a response that is there already is given even after ctx has ended
		return entry.value, entry.err
	default:
		return none, ctx.Err()
	}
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
	case m.entries[key] != entry: // it was evicted meanwhile
	case IsOutage(entry.err):
		delete(m.entries, key)
	case entry.err != nil:
		entry.expires = time.Now().Add(errorTTL)
	case m.sizeOf != nil:
		entry.bytes = m.sizeOf(entry.value)
		m.bytes += entry.bytes
	}
	for other, old := range m.entries { // a map's order makes the eviction random
		if len(m.entries) <= maxEntries && m.bytes <= maxCacheBytes {
			break
		}
		if other != key {
			delete(m.entries, other)
			m.bytes -= old.bytes
		}
	}
}
