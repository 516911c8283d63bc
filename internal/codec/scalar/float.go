package scalar

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/streamserde/streamserde/internal/codec/scan"
)

// ParseFloat reads text by Java's grammar and returns the nearest value. On
// overflow that is an infinity, with [ErrRange].
func ParseFloat(text []byte, bitSize int) (float64, error) {
	_, unsigned := cutSign(text)
	switch {
	case string(unsigned) == "NaN":
		return math.NaN(), nil
	case string(unsigned) == "Infinity":
		// Go spells it the same.
	case len(unsigned) == 0 || unsigned[0] > '9' || bytes.IndexByte(text, '_') >= 0:
		return 0, ErrSyntax // Go alone takes "inf", "nan" and underscores
	case text[len(text)-1]|0x20 == 'f' || text[len(text)-1]|0x20 == 'd':
		text = text[:len(text)-1]
	}
	value, err := strconv.ParseFloat(scan.String(text), bitSize)
	switch {
	case err == nil:
		return value, nil
	case errors.Is(err, strconv.ErrRange):
		return value, ErrRange
	default:
		return 0, ErrSyntax
	}
}

// AppendFloat appends the shortest text that reads back as value, with an
// exponent where JavaScript would use one.
func AppendFloat(dst []byte, value float64, bitSize int) []byte {
	size := math.Abs(value)
	switch {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case size == 0, math.IsNaN(value),
		bitSize == 64 && 1e-6 <= size && size < 1e21,
		bitSize == 32 && 1e-6 <= float32(size) && float32(size) < 1e21:
		return strconv.AppendFloat(dst, value, 'f', -1, bitSize)
	}
	dst = strconv.AppendFloat(dst, value, 'e', -1, bitSize)
	if n := len(dst); string(dst[n-4:n-1]) == "e-0" {
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst
}

// IsFinite reports whether a canonical float is neither NaN nor an infinity.
func IsFinite(canonical []byte) bool { return canonical[len(canonical)-1] <= '9' }

// AppendJavaFloat appends a canonical float as Java prints it: 42.0 from a
// thousandth up to ten million, and 1.0E7 outside that.
func AppendJavaFloat(dst, canonical []byte) []byte {
	n, ok := ParseNumber(canonical)
	if !ok {
		return append(dst, canonical...)
	}
	return n.appendJava(dst)
}

func (n *Number) appendJava(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	if -2 <= n.point && n.point <= 7 {
		dst = n.appendDigits(dst, min(0, n.point-1), n.point)
		return n.appendDigits(append(dst, '.'), n.point, max(n.length(), n.point+1))
	}
	dst = n.appendDigits(dst, 0, 1)
	dst = n.appendDigits(append(dst, '.'), 1, max(n.length(), 2))
	return strconv.AppendInt(append(dst, 'E'), int64(n.point-1), 10)
}
