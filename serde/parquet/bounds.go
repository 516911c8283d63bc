package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"
)

// maxBoundLength is where the bounds of strings and binaries are cut.
const maxBoundLength = 64

// bounds finds the least and the greatest of a chunk's values, for its statistics.
type bounds struct {
	physical physical
	width    int

	found, hasNaN bool
	least, most   []byte // in the plain encoding, without a length
}

func (b *bounds) reset() { b.found, b.hasNaN = false, false }

// include takes in a page's plain values.
func (b *bounds) include(values []byte) {
	if len(values) == 0 || b.physical == typeInt96 { // which has no order
		return
	}
	if !b.found {
		first := values[:b.width]
		if b.physical == typeBytes {
			first = values[4:][:binary.LittleEndian.Uint32(values)]
		}
		b.found = true
		b.keep(first, first)
	}
	little := binary.LittleEndian
	switch b.physical {
	case typeBoolean:
		b.least[0], b.most[0] = min(b.least[0], slices.Min(values)), max(b.most[0], slices.Max(values))
	case typeInt32:
		least, most := int32(little.Uint32(b.least)), int32(little.Uint32(b.most))
		for ; len(values) >= 4; values = values[4:] {
			n := int32(little.Uint32(values))
			least, most = min(least, n), max(most, n)
		}
		little.PutUint32(b.least, uint32(least))
		little.PutUint32(b.most, uint32(most))
	case typeInt64:
		least, most := int64(little.Uint64(b.least)), int64(little.Uint64(b.most))
		for ; len(values) >= 8; values = values[8:] {
			n := int64(little.Uint64(values))
			least, most = min(least, n), max(most, n)
		}
		little.PutUint64(b.least, uint64(least))
		little.PutUint64(b.most, uint64(most))
	case typeFloat, typeDouble:
		b.includeFloats(values)
	case typeFixed:
		b.includeDecimals(values)
	default:
		b.includeBytes(values)
	}
}

// keep copies the bounds. One byte past the longest shows that a value was longer.
func (b *bounds) keep(least, most []byte) {
	b.least = append(b.least[:0], least[:min(len(least), maxBoundLength+1)]...)
	b.most = append(b.most[:0], most[:min(len(most), maxBoundLength+1)]...)
}

func (b *bounds) includeFloats(values []byte) {
	least, most := floatOf(b.least), floatOf(b.most)
	for ; len(values) > 0; values = values[b.width:] {
		switch value := floatOf(values[:b.width]); {
		case value < least:
			least = value
		case value > most:
			most = value
		case math.IsNaN(value):
			b.hasNaN = true
		}
	}
	// Zeros compare equal, so a bound of zero is written to take in both.
	if least == 0 {
		least = math.Copysign(0, -1)
	}
	if most == 0 {
		most = 0
	}
	putFloat(b.least, least)
	putFloat(b.most, most)
}

func floatOf(stored []byte) float64 {
	if len(stored) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(stored)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(stored))
}

func putFloat(stored []byte, value float64) {
	if len(stored) == 4 {
		binary.LittleEndian.PutUint32(stored, math.Float32bits(float32(value)))
	} else {
		binary.LittleEndian.PutUint64(stored, math.Float64bits(value))
	}
}

// head returns a value's first eight bytes as a number that sorts as they do, and
// settles most comparisons.
func head(value []byte) uint64 {
	if cap(value) < 8 {
		var padded [8]byte
		copy(padded[:], value)
		return binary.BigEndian.Uint64(padded[:])
	}
	return binary.BigEndian.Uint64(value[:8]) &^ (math.MaxUint64 >> (8 * uint(len(value))))
}

func (b *bounds) includeDecimals(values []byte) {
	least, most := b.least, b.most
	leastHead, mostHead := int64(head(least)), int64(head(most)) // signed, as two's complement sorts
	for ; len(values) > 0; values = values[b.width:] {
		value := values[:b.width]
		switch h := int64(head(value)); {
		case h < leastHead, h == leastHead && bytes.Compare(value, least) < 0:
			least, leastHead = value, h
		case h > mostHead, h == mostHead && bytes.Compare(value, most) > 0:
			most, mostHead = value, h
		}
	}
	b.keep(least, most)
}

func (b *bounds) includeBytes(values []byte) {
	least, most := b.least, b.most
	leastHead, mostHead := head(least), head(most)
	for len(values) > 0 {
		value := values[4:][:binary.LittleEndian.Uint32(values)]
		switch h := head(value); {
		case h < leastHead, h == leastHead && bytes.Compare(value, least) < 0:
			least, leastHead = value, h
		case h > mostHead, h == mostHead && bytes.Compare(value, most) > 0:
			most, mostHead = value, h
		}
		values = values[4+len(value):]
	}
	b.keep(least, most)
}

// build adds the bounds to a chunk's statistics. Readers differ on where NaN sorts, so a
// chunk that has one gets no bounds, and none will skip it wrongly.
func (b *bounds) build(out *builder, isText bool) {
	if !b.found || b.hasNaN {
		return
	}
	least, most := cutBound(b.least, isText), cutBound(b.most, isText)
	leastIsExact, mostIsExact := len(least) == len(b.least), len(most) == len(b.most)
	if !mostIsExact {
		if most = above(most, isText); most == nil {
			return
		}
	}
	out.bytes(5, most)
	out.bytes(6, least)
	out.flag(7, mostIsExact)
	out.flag(8, leastIsExact)
}

func cutBound(value []byte, isText bool) []byte {
	if len(value) <= maxBoundLength {
		return value
	}
	end := maxBoundLength
	for isText && end > 0 && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// above changes prefix into a value that is greater than all that begin with it, or
// returns nil if there is none.
func above(prefix []byte, isText bool) []byte {
	for len(prefix) > 0 {
		last, size := rune(prefix[len(prefix)-1]), 1
		if isText {
			last, size = utf8.DecodeLastRune(prefix)
		}
		prefix = prefix[:len(prefix)-size]
		switch {
		case isText && utf8.ValidRune(last+1):
			return utf8.AppendRune(prefix, last+1)
		case !isText && last < math.MaxUint8:
			return append(prefix, byte(last+1))
		}
	}
	return nil
}
