package scalar

import (
	"bytes"

	"github.com/streamserde/streamserde/internal/codec/scan"
)

// ParseClock reads a date, alone or with a time, in Hive's form or ISO 8601's.
// Bare digits are never read as a date, since they could as well count seconds.
func ParseClock(text []byte) (Clock, error) {
	var c Clock
	r := reader{rest: text}
	compact := scan.Digits(text) == 8 && len(text) > 8 && text[8] == 'T'
	least, dash, colon := 1, "-", ":"
	if compact {
		least, dash, colon = 2, "", ""
	}
	c.Year = r.year()
	c.Month = r.after(dash).number(least, 2)
	c.Day = r.after(dash).number(least, 2)

	var lostDigits bool
	if r.skip(" ") || r.skip("T") || r.skip("t") {
		c.Hour = r.number(least, 2)
		c.Minute = r.after(colon).number(least, 2)
		if r.skip(colon) && (!compact || scan.Digits(r.rest) > 0) {
			c.Second = r.number(least, 2)
			if r.skip(".") || r.skip(",") {
				c.Nano, lostDigits = r.fraction()
			}
		}
		if len(r.rest) > 0 {
			r.skip(" ")
			c.Offset, c.HasOffset = r.offset(), true
		}
	}
	switch {
	case r.failed || len(r.rest) > 0:
		return c, ErrSyntax
	case !c.IsValid():
		return c, ErrRange
	case lostDigits:
		return c, ErrFraction
	}
	return c, nil
}

// A reader takes the parts of a time from the front of its text. After a
// failure its results mean nothing, so a caller checks only once.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) skip(literal string) bool {
	found := len(r.rest) >= len(literal) && string(r.rest[:len(literal)]) == literal
	if found {
		r.rest = r.rest[len(literal):]
	}
	return found
}

func (r *reader) after(literal string) *reader {
	if !r.skip(literal) {
		r.failed = true
	}
	return r
}

func (r *reader) number(least, most int) (value int) {
	n := min(scan.Digits(r.rest), most)
	if n < least {
		r.failed = true
	}
	for _, digit := range r.rest[:n] {
		value = value*10 + int(digit-'0')
	}
	r.rest = r.rest[n:]
	return value
}

// year reads four digits, or a sign and a year that four digits cannot spell.
func (r *reader) year() int {
	switch {
	case r.skip("+"):
		return r.number(5, 10)
	case r.skip("-"):
		year := r.number(4, 10)
		r.failed = r.failed || year == 0
		return -year
	default:
		return r.number(4, 4)
	}
}

func (r *reader) fraction() (nanos int, lostDigits bool) {
	digits, rest := cutDigits(r.rest)
	nanos = r.nanos(1)
	r.rest = rest
	return nanos, len(bytes.TrimRight(digits, "0")) > 9
}

// nanos reads up to nine digits of a fraction.
func (r *reader) nanos(least int) int {
	digits := scan.Digits(r.rest)
	nanos := r.number(least, 9)
	for range 9 - digits {
		nanos *= 10
	}
	return nanos
}

// offset reads Z, UTC, +hh, +hhmm or +hh:mm.
func (r *reader) offset() (seconds int) {
	if r.skip("Z") || r.skip("z") || r.skip("UTC") {
		return 0
	}
	sign := -1
	if !r.skip("-") {
		sign = 1
		r.after("+")
	}
	hours, minutes := r.number(2, 2), 0
	if r.skip(":") || scan.Digits(r.rest) > 0 {
		minutes = r.number(2, 2)
	}
	if hours*60+minutes > 18*60 || minutes > 59 {
		r.failed = true
	}
	return sign * (hours*3600 + minutes*60)
}
