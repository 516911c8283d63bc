// Package native converts between a row's canonical text and the numbers that the
// binary formats store, and holds what else those formats share: calendars, zones and
// the matching of names. The functions that take text trust it to be canonical.
package native

import "github.com/streamserde/streamserde/internal/codec/scalar"

// Bool returns a boolean's value.
func Bool(text []byte) bool { return text[0] == 't' }

// SecondsPerDay is the length of every day, as no format counts leap seconds.
const SecondsPerDay = 24 * 60 * 60

// Days returns how long after 1970-01-01 a date is, in the proleptic Gregorian calendar.
func Days(text []byte) int64 {
	seconds, _ := Time(text)
	return seconds / SecondsPerDay
}

// Time returns how long after 1970 a timestamp or a date is. The nanoseconds are
// never negative.
func Time(text []byte) (seconds int64, nanos int) {
	if text[0] < '0' { // a year with a sign
		clock, _ := scalar.ParseClock(text)
		return clock.Time().Unix(), clock.Nano
	}
	seconds = SecondsPerDay * int64(daysOf(pair(text)*100+pair(text[2:]), pair(text[5:]), pair(text[8:])))
	if len(text) == scalar.DateLength {
		return seconds, 0
	}
	seconds += int64(pair(text[11:])*3600 + pair(text[14:])*60 + pair(text[17:]))
	if fraction := text[19:]; len(fraction) > 0 {
		nanos = int(Int(fraction) * powersOfTen[10-len(fraction)])
	}
	return seconds, nanos
}

func pair(text []byte) int { return int(text[0]-'0')*10 + int(text[1]-'0') }

// daysOf is for the years from 0 on. It counts from a March, so that a leap day is a year's last.
func daysOf(year, month, day int) int {
	const era, toEpoch = 400, 865566 // from 1 March of the year -400, counting that day
	if year += era; month < 3 {
		year, month = year-1, month+12
	}
	return year*365 + year/4 - year/100 + year/400 + (153*(month-3)+2)/5 + day - toEpoch
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}
