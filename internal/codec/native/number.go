package native

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/streamserde/streamserde/internal/codec/scan"
)

// Int returns an integer's value, or the unscaled one of a decimal of up to 18 digits.
// It takes eight bytes at a time, as the end of a loop over each cannot be predicted.
func Int(text []byte) int64 {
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

// Float returns the value of a float or a double.
func Float(text []byte, bitSize int) float64 {
	// Up to these lengths the digits and the power of ten are exact, so one division rounds rightly.
	if len(text) > 15 || bitSize == 32 && len(text) > 7 || text[len(text)-1] > '9' || bytes.IndexByte(text, 'e') >= 0 {
		value, _ := strconv.ParseFloat(scan.String(text), bitSize) // it knows NaN and Infinity
		return value
	}
	value, divisor := float64(Int(text)), 1.0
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
