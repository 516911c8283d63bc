package faults

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"
)

// A Record is what a reader found at one offset.
type Record struct {
	Partition  int32
	Offset     int64
	Key, Value []byte
	Headers    []Header
	Time       time.Time
}

// A Header is a name and a value. Names may repeat.
type Header struct {
	Key   string
	Value []byte
}

// label returns the number of the record's input, or a mark.
func (r Record) label() string {
	if i := slices.IndexFunc(r.Headers, func(h Header) bool { return h.Key == numberHeader }); i >= 0 {
		return string(r.Headers[i].Value)
	}
	return ""
}

func (r Record) String() string {
	return fmt.Sprintf("key %q, time %s, headers %.200q, value %.100q", r.Key, r.Time.UTC().Format(time.RFC3339Nano), r.Headers, r.Value)
}

// A streamPartition is a partition of a stream.
type streamPartition struct {
	stream    Stream
	partition int32
}

// An observation is a record, cut down to what the checker needs.
type observation struct {
	offset   int64
	number   number
	origin   int64   // of a dead letter: the offset that it gives for its original
	redriven bool    // it stands behind the partition's first end mark
	defect   *defect // what is wrong with the record on its own, if anything
}

type defect struct {
	anomaly Anomaly
	record  string
}

// A history is all that one reader saw, in the order that it saw it.
type history struct {
	feed *feed

	mu    sync.Mutex
	seen  map[streamPartition][]observation
	marks map[streamPartition]int
}

func newHistory(f *feed) *history {
	return &history{feed: f, seen: map[streamPartition][]observation{}, marks: map[streamPartition]int{}}
}

func (h *history) add(stream Stream, r Record) {
	at := streamPartition{stream, r.Partition}
	s := h.observe(stream, r)
	h.mu.Lock()
	defer h.mu.Unlock()
	if r.label() == endMark {
		h.marks[at]++
	} else {
		s.redriven = h.marks[at] > 0
		h.seen[at] = append(h.seen[at], s)
	}
}

func (h *history) observe(stream Stream, r Record) observation {
	n, err := strconv.Atoi(r.label())
	if err != nil {
		n = -1
	}
	s := observation{offset: r.Offset, number: number(n)}
	var anomaly Anomaly
	switch in, wasFed := h.feed.lookUp(s.number); {
	case r.label() == abortedMark:
		anomaly = Aborted
	case !wasFed:
		anomaly = Wrong
	case stream == DeadLetters:
		anomaly, s.origin = h.feed.defectOfDeadLetter(r, in)
	default:
		want := in.row(stream)
		// A target that is added after the source has grown never had its partition count.
		if _, partitions := h.feed.size(); stream == Added && partitions > Partitions && r.Partition == javaPartition(want.Key) {
			want.Partition = r.Partition
		}
		anomaly = defectOf(r, want)
	}
	if anomaly != "" {
		s.defect = &defect{anomaly, r.String()}
	}
	return s
}

// isComplete reports whether the reader has come to the second end mark of every partition.
func (h *history) isComplete() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	ended := 0
	for _, marks := range h.marks {
		if marks >= 2 {
			ended++
		}
	}
	return ended == len(h.feed.Streams())*Partitions
}

// lengths returns how many records each partition of the output has shown.
func (h *history) lengths() (lengths [Partitions]int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for partition := range lengths {
		lengths[partition] = len(h.seen[streamPartition{Output, int32(partition)}])
	}
	return lengths
}

func (h *history) total() (total int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, seen := range h.seen {
		total += len(seen)
	}
	return total
}
