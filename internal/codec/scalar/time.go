package scalar

import (
	"bytes"
	"strconv"
	"time"
)

// DateLength is the length of a canonical date, unless its year has a sign.
const DateLength = len("2006-01-02")

// MaxYear is the last year of Java's calendar, and its negative the first.
const MaxYear = 999_999_999

// DaysIn returns the length of a month.
func DaysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int("\x1f\x1c\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"[month-1])
}

// A Clock is a date and a time of day as text gave them.
type Clock struct {
	Year, Month, Day           int
	Hour, Minute, Second, Nano int

	HasOffset bool
	Offset    int // seconds east of UTC
}

// IsValid reports whether the calendar has such a day, and a day such a time.
func (c *Clock) IsValid() bool {
	return 1 <= c.Month && c.Month <= 12 && 1 <= c.Day && c.Day <= DaysIn(c.Year, c.Month) &&
		c.Hour <= 23 && c.Minute <= 59 && c.Second <= 59 && max(c.Year, -c.Year) <= MaxYear
}

// IsMidnight reports whether c's time of day and offset are zero.
func (c *Clock) IsMidnight() bool { return c.Hour|c.Minute|c.Second|c.Nano|c.Offset == 0 }

// ClockOf returns what the clocks of t's location show at t.
func ClockOf(t time.Time) Clock {
	year, month, day := t.Date()
	c := Clock{Year: year, Month: int(month), Day: day, Nano: t.Nanosecond(), HasOffset: true}
	c.Hour, c.Minute, c.Second = t.Clock()
	_, c.Offset = t.Zone()
	return c
}

// Time returns the instant, taking a clock with no offset to be in UTC.
func (c *Clock) Time() time.Time {
	return time.Date(c.Year, time.Month(c.Month), c.Day, c.Hour, c.Minute, c.Second-c.Offset, c.Nano, time.UTC)
}

// AppendDate appends the canonical form of t's date. A year outside 0000 to 9999
// has a sign, as in ISO 8601 and in Hive.
func AppendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	switch {
	case year > 9999:
		return t.AppendFormat(append(dst, '+'), time.DateOnly)
	case year < 0:
		return t.AppendFormat(dst, time.DateOnly)
	}
	dst = appendPair(appendPair(dst, year/100), year%100)
	return appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
}

// AppendTimestamp appends the canonical form of t.
func AppendTimestamp(dst []byte, t time.Time) []byte {
	hour, minute, second := t.Clock()
	dst = appendPair(append(AppendDate(dst, t), ' '), hour)
	dst = appendPair(append(appendPair(append(dst, ':'), minute), ':'), second)
	if nanos := t.Nanosecond(); nanos > 0 {
		point := len(dst)
		dst = bytes.TrimRight(strconv.AppendInt(dst, int64(1e9+nanos), 10), "0")
		dst[point] = '.' // in place of the 1 that kept the leading zeros
	}
	return dst
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// Seconds takes n for a count of seconds divided by ten to the power of unit. Both
// parts have its sign. It reports whether there were digits past the nanoseconds.
func (n *Number) Seconds(unit int) (seconds, nanos int64, lost, ok bool) {
	point := n.point - unit
	if point > 17 {
		return 0, 0, false, false
	}
	for i := range point {
		seconds = seconds*10 + int64(n.digit(i)-'0')
	}
	for i := range 9 {
		nanos = nanos*10 + int64(n.digit(point+i)-'0')
	}
	if n.negative {
		seconds, nanos = -seconds, -nanos
	}
	return seconds, nanos, n.length() > max(point+9, 0), true
}
