package timefmt

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/streamserde/streamserde/internal/codec/scalar"
)

// epochUnits gives, for each form that counts from 1970, the digits of a second
// that stand before its point. Hive knows only millis.
var epochUnits = map[string]int{"seconds": 0, "millis": 3, "micros": 6, "nanos": 9}

// parseEpoch keeps to years of four digits, so that a count in a smaller unit is
// refused and not taken for a time far in the future.
func parseEpoch(text []byte, unit int) (scalar.Clock, error) {
	number, ok := scalar.ParseNumber(text)
	if !ok || number.HasExponent { // 1.7E+12 is what a spreadsheet leaves of a time
		return scalar.Clock{}, scalar.ErrSyntax
	}
	seconds, nanos, lost, ok := number.Seconds(unit)
	c := scalar.ClockOf(time.Unix(seconds, nanos).UTC())
	switch {
	case !ok || c.Year < 0 || c.Year > 9999:
		return c, scalar.ErrRange
	case lost:
		return c, scalar.ErrFraction
	}
	return c, nil
}

func parseHiveMillis(text []byte) (r Result, err error) {
	number, ok := scalar.ParseNumber(text)
	if !ok || max(number.Exponent, -number.Exponent) > math.MaxInt32 {
		return r, scalar.ErrSyntax
	}
	seconds, nanos, lost, ok := number.Seconds(3)
	t := time.Unix(seconds, nanos-nanos%1e6).UTC()
	if !ok {
		return r, ErrHiveException
	}
	return Result{Clock: scalar.ClockOf(t), Cut: lost || nanos%1e6 != 0}, nil
}

// fitsMillis reports whether a long can count the milliseconds to t.
func fitsMillis(t time.Time) bool {
	return !t.Before(time.UnixMilli(math.MinInt64)) && !t.After(time.UnixMilli(math.MaxInt64))
}

// appendEpoch writes a whole number, which is what readers of such a field expect.
func appendEpoch(dst []byte, t time.Time, unit int) []byte {
	seconds, nanos := t.Unix(), t.Nanosecond()
	if seconds < 0 {
		dst, seconds = append(dst, '-'), -seconds
		if nanos > 0 {
			seconds, nanos = seconds-1, 1e9-nanos
		}
	}
	var room [32]byte
	digits := strconv.AppendInt(room[:0], seconds, 10)
	digits = appendDigits(digits, nanos, 9)[:len(digits)+unit]
	zeros := len(digits) - max(len(bytes.TrimLeft(digits, "0")), 1)
	return append(dst, digits[zeros:]...)
}
