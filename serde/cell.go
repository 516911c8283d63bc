package serde

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"time"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/internal/codec/scan"
)

// A Cell is one value of a [Row], or the head of a nested one. The zero Cell is a null.
//
// A cell does not know its type. Each typed accessor, such as [Cell.Int], is for a cell that is not
// null and whose column has a type that it names. For any other cell it may panic, or return nonsense.
type Cell cell

// cell has no exported fields, and is declared beside the assembly that reads and writes it.
type cell = scan.Cell

// IsNull reports whether the value is null.
func (c *Cell) IsNull() bool { return (*cell)(c).Form() == scan.FormNull }

// Text returns a scalar's canonical text.
func (c *Cell) Text() []byte { return (*cell)(c).Text() }

// Size returns the number of cells that the value takes, this one included.
func (c *Cell) Size() int { return (*cell)(c).Extent() + 1 }

// Tag returns the position of a union's alternative.
func (c *Cell) Tag() int { return (*cell)(c).Tag() }

// Bool returns a boolean's value.
func (c *Cell) Bool() bool { return c.Text()[0] == 't' }

// Int returns the value of an integer of any width, or the unscaled value of a decimal of up to 18 digits.
func (c *Cell) Int() int64 { return canonicalInt(c.Text()) }

// canonicalInt takes eight bytes at a time, as the end of a loop over each cannot be predicted.
func canonicalInt(text []byte) int64 {
	if cap(text) < 8 {
		var padded [8]byte
		text = padded[:copy(padded[:], text)]
	}
	first := (len(text)-1)&7 + 1
	n, _ := eightDigits(binary.LittleEndian.Uint64(text[:8]) << ((64 - 8*uint(first)) & 63))
	for rest := text[first:]; len(rest) >= 8; rest = rest[8:] {
		value, hasPoint := eightDigits(binary.LittleEndian.Uint64(rest))
		if hasPoint {
			n = n*1e7 + value
		} else {
			n = n*1e8 + value
		}
	}
	if text[0] == '-' {
		n = -n
	}
	return int64(n)
}

// eightDigits reads a word of digits. It passes over a point, and takes a sign or a zero byte for 0.
func eightDigits(word uint64) (value uint64, hasPoint bool) {
	const ones = 0x0101010101010101
	point := word >> 1 &^ (word >> 4) & ones // only digits have bit 4, and of the rest only the point has bit 1
	word &= (word >> 4 & ones) * 15
	var before uint64
	if point != 0 {
		before = word & (point - 1)
	}
	word += before<<8 - before
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32, point != 0
}

// Float returns the value of a float, for which bitSize is 32, or of a double, for which it is 64.
func (c *Cell) Float(bitSize int) float64 {
	text := c.Text()
	// Up to these lengths the digits and the power of ten are exact, so one division rounds rightly.
	if len(text) > 15 || bitSize == 32 && len(text) > 7 || text[len(text)-1] > '9' || bytes.IndexByte(text, 'e') >= 0 {
		value, _ := strconv.ParseFloat(scan.String(text), bitSize) // it knows NaN and Infinity
		return value
	}
	value, divisor := float64(canonicalInt(text)), 1.0
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		divisor = float64(powersOfTen[len(text)-1-point])
	}
	if value == 0 && text[0] == '-' {
		return math.Copysign(0, -1)
	} else if bitSize == 32 {
		return float64(float32(value) / float32(divisor))
	}
	return value / divisor
}

// Decimal returns a decimal's digits without the point, so -0.50 gives -50. Its [Type] has the scale.
func (c *Cell) Decimal() Int128 {
	text := c.Text()
	if len(text) <= 18 {
		return Int128Of(canonicalInt(text))
	}
	var high, low uint64
	for _, b := range text {
		if b >= '0' {
			over, product := bits.Mul64(low, 10)
			var carry uint64
			low, carry = bits.Add64(product, uint64(b-'0'), 0)
			high = high*10 + over + carry
		}
	}
	if text[0] == '-' {
		return Int128{int64(high), low}.Negated()
	}
	return Int128{int64(high), low}
}

const secondsPerDay = 24 * 60 * 60

// Time returns a timestamp, or the start of a date, in UTC.
func (c *Cell) Time() time.Time {
	seconds, nanos := c.Unix()
	return time.Unix(seconds, int64(nanos)).UTC()
}

// Days returns how long after 1970-01-01 a date is, in the proleptic Gregorian calendar.
func (c *Cell) Days() int64 {
	seconds, _ := c.Unix()
	return seconds / secondsPerDay
}

// Unix returns how long after 1970 a timestamp or a date is. The nanoseconds are never negative.
func (c *Cell) Unix() (seconds int64, nanos int) {
	text := c.Text()
	if text[0] < '0' { // a year with a sign
		clock, _ := scalar.ParseClock(text)
		return clock.Time().Unix(), clock.Nano
	}
	seconds = secondsPerDay * int64(daysOf(twoDigits(text)*100+twoDigits(text[2:]), twoDigits(text[5:]), twoDigits(text[8:])))
	if len(text) == scalar.DateLength {
		return seconds, 0
	}
	seconds += int64(twoDigits(text[11:])*3600 + twoDigits(text[14:])*60 + twoDigits(text[17:]))
	if fraction := text[19:]; len(fraction) > 0 {
		nanos = int(canonicalInt(fraction) * powersOfTen[10-len(fraction)])
	}
	return seconds, nanos
}

func twoDigits(text []byte) int { return int(text[0]-'0')*10 + int(text[1]-'0') }

// daysOf is for the years from 0 on. It counts from a March, so that a leap day is a year's last.
func daysOf(year, month, day int) int {
	const era, toEpoch = 400, 865566 // from 1 March of the year -400, counting that day
	year += era
	if month < 3 {
		year, month = year-1, month+12
	}
	return year*365 + year/4 - year/100 + year/400 + (153*(month-3)+2)/5 + day - toEpoch
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}
