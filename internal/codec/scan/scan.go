// Package scan looks at text many bytes at a time: with AVX2 where the processor has
// it, and otherwise, or under the purego tag, in words. It holds all of the project's
// unsafe code and assembly.
//
// Fields are short, and a loop over their bytes ends at a place that the
// processor cannot predict. So these functions read whole chunks, past the end
// of a slice where its capacity allows, and ignore what they find there.
//
// It offers four fast paths, each a list of ops that is compiled once for a table:
// a [ReadOp] reads a field into a [Cell], a [TextWriteOp] writes a cell as text, an
// [AvroWriteOp] writes one as Avro, and a [MatchOp] matches a part of a regex.
// An op never reports an error. It declines what it is not sure of, and leaves that to
// the slow path: the caller's plain code, which gives the same result for every input.
package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// String views text as a string, which must not outlive a change to text.
func String(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// load returns the eight bytes at an offset, which the caller has checked.
func load(base unsafe.Pointer, offset int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(base, offset))[:])
}

func store(base unsafe.Pointer, offset int, word uint64) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(base, offset))[:], word)
}

// These set the high bit of the first byte that they look for. A carry or
// a borrow may set later ones too.

func nonDigits(word uint64) uint64 {
	word ^= '0' * ones
	return (word | (word + (0x80-10)*ones)) & highs
}

func zeros(word uint64) uint64 { return (word - ones) &^ word & highs }

func nonPlain(word uint64) uint64 { return word&highs | unquotable(word) }

// unquotable finds control characters, quotes and backslashes.
func unquotable(word uint64) uint64 {
	// Flipping bit 1 puts the quote right above the control characters.
	return (((word ^ 2*ones) - 0x21*ones) | ((word ^ '\\'*ones) - ones)) &^ word & highs
}

// Digits returns the number of ASCII digits that text begins with.
func Digits(text []byte) int {
	i, base := 0, unsafe.Pointer(unsafe.SliceData(text))
	for ; i < len(text) && i+8 <= cap(text); i += 8 {
		if found := nonDigits(load(base, i)); found != 0 {
			return min(i+bits.TrailingZeros64(found)>>3, len(text))
		}
	}
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return min(i, len(text))
}

// Plain returns the length of the longest prefix of text that JSON takes as it
// is and that needs no check as UTF-8: ASCII from the space up, without quotes
// and backslashes.
func Plain(text []byte) int { return plain(text) }

func plainByWord(text []byte) int {
	i, base := 0, unsafe.Pointer(unsafe.SliceData(text))
	for ; i < len(text) && i+8 <= cap(text); i += 8 {
		if found := nonPlain(load(base, i)); found != 0 {
			return min(i+bits.TrailingZeros64(found)>>3, len(text))
		}
	}
	for i < len(text) && ' ' <= text[i] && text[i] < 0x80 && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return min(i, len(text))
}

// Chunk is how many bytes are copied at once.
const Chunk = 32

// copyChunk copies between chunks that do not overlap. The compiler would call
// memmove for the whole, but moves each half itself.
func copyChunk(dst, src *[Chunk]byte) {
	to, from := (*[2][Chunk / 2]byte)(unsafe.Pointer(dst)), (*[2][Chunk / 2]byte)(unsafe.Pointer(src))
	to[0] = from[0]
	to[1] = from[1]
}

// Append is append(dst, src...), without a call for a short src. It may
// overwrite dst's spare capacity beyond the result, where src must not lie.
func Append(dst, src []byte) []byte {
	if n := len(dst); len(src) <= Chunk && cap(src) >= Chunk && cap(dst)-n >= Chunk {
		copyChunk((*[Chunk]byte)(dst[n:n+Chunk]), (*[Chunk]byte)(src[:Chunk]))
		return dst[:n+len(src)]
	}
	return append(dst, src...)
}

// Padded returns text with the spare capacity that lets [Append] copy it quickly.
func Padded(text string) []byte { return append(make([]byte, 0, len(text)+Chunk), text...) }

// Index returns the place of the first b in text from at on, or else the length of
// text. For the short distances between fields it beats the library.
func Index(text []byte, at int, b byte) int {
	base, pattern := unsafe.Pointer(unsafe.SliceData(text)), uint64(b)*ones
	for ; uint(at)+16 <= uint(len(text)); at += 16 {
		low, high := zeros(load(base, at)^pattern), zeros(load(base, at+8)^pattern)
		if low|high != 0 {
			n := bits.TrailingZeros64(low) >> 3
			return at + n + bits.TrailingZeros64(high)>>3&-(n>>3)
		}
	}
	for at < len(text) && text[at] != b {
		at++
	}
	return at
}

// LastIndex is [bytes.LastIndexByte], a word at a time.
func LastIndex(text []byte, b byte) int {
	base, end := unsafe.Pointer(unsafe.SliceData(text)), len(text)
	for ; end >= 8; end -= 8 {
		if found := zeros(bits.ReverseBytes64(load(base, end-8)) ^ uint64(b)*ones); found != 0 {
			return end - 1 - bits.TrailingZeros64(found)>>3
		}
	}
	return bytes.LastIndexByte(text[:end], b)
}
