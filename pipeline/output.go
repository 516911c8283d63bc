package pipeline

import "github.com/streamserde/streamserde/internal/support/recycle"

// An output gathers written records in one buffer.
type output struct {
	buffer []byte

	// What the last input record gave begins at start, and each written record of it has an end.
	start int
	ends  []int

	// Messages that take their key or time from a column have a stamp for each end, as do staged rows.
	stamps []stamp
	keys   []byte
}

// begin starts on what the next input record gives.
func (o *output) begin() { o.start, o.ends, o.stamps = len(o.buffer), o.ends[:0], o.stamps[:0] }

// stamp gives s to the records that have none yet.
func (o *output) stamp(s stamp) {
	for len(o.stamps) < len(o.ends) {
		o.stamps = append(o.stamps, s)
	}
}

// record returns one of those that the last input record gave.
func (o *output) record(i int) []byte {
	start, end := o.start, o.ends[i]
	if i > 0 {
		start = o.ends[i-1]
	}
	return o.buffer[start:end:end]
}

// last returns all that the last input record gave.
func (o *output) last() []byte { return o.buffer[o.start:] }

// undo takes that back.
func (o *output) undo() { o.buffer, o.ends = o.buffer[:o.start], o.ends[:0] }

func (o *output) reset() { o.buffer, o.keys = recycle.Bytes(o.buffer), recycle.Bytes(o.keys) }
