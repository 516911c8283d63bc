package kafka

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// TimeOf returns a fetched record's timestamp. The client multiplies it into nanoseconds,
// which wrap round past the year 2262 and are then no whole millisecond. That is undone
// here, exactly for any timestamp below 2^57, such as one that is given in microseconds.
func TimeOf(r *kgo.Record) time.Time {
	nanos := r.Timestamp.UnixNano()
	if nanos%1e6 == 0 {
		return r.Timestamp
	}
	// A million is 15625 times 2^6. This is the inverse of 15625 modulo 2^64.
	const inverse = 8723391485480952121
	return time.UnixMilli(nanos * inverse >> 6)
}
