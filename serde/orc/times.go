package orc

import (
	"time"

	"github.com/streamserde/streamserde/internal/codec/native"
)

const (
	epoch = 1420070400 // 2015-01-01, from which timestamps count

	// Java's writer once rounded milliseconds towards zero to get seconds. So a time before
	// 1970 with at least this fraction is stored as if it were a second later.
	oneMilli = 1_000_000
)

// packNanos moves from two to eight trailing zeros into a count in the low three bits.
func packNanos(nanos int) int64 {
	if nanos == 0 || nanos%100 != 0 {
		return int64(nanos) << 3
	}
	zeros := 1
	for nanos /= 100; nanos%10 == 0 && zeros < 7; nanos /= 10 {
		zeros++
	}
	return int64(nanos)<<3 | int64(zeros)
}

// unpackNanos allows the negative fractions that Arrow writes before 1970.
func unpackNanos(packed int64) (nanos int64, isFraction bool) {
	digits := packed >> 3
	nanos = digits * [...]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}[packed&7]
	return nanos, max(digits, -digits) < 1e9 && max(nanos, -nanos) < 1e9
}

// A writerZone turns stored seconds back into what the writer's clock showed.
type writerZone struct {
	name     string
	offsetAt func(seconds int64) int64 // or nil, for UTC
	epoch    int64
}

var utc = writerZone{epoch: epoch}

func newWriterZone(name string, location *time.Location, isJava bool) writerZone {
	if location == nil || location == time.UTC {
		return writerZone{name: name, epoch: epoch}
	}
	return writerZone{name: name, offsetAt: native.Offsets(location, isJava), epoch: time.Date(2015, 1, 1, 0, 0, 0, 0, location).Unix()}
}

// clock returns seconds since 1970.
func (z *writerZone) clock(seconds, nanos int64) int64 {
	if seconds += z.epoch; seconds < 0 && nanos >= oneMilli {
		seconds--
	}
	if z.offsetAt == nil {
		return seconds
	}
	return seconds + z.offsetAt(seconds+native.FloorDiv(nanos, 1e9))
}
