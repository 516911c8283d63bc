package scan

import (
	"bytes"
	"math/bits"
	"slices"
	"unsafe"
)

// A Replacer replaces one literal text with another.
type Replacer struct {
	old, replacement []byte

	// If both texts fit in a word and the result cannot grow, they are kept as words too.
	short                             bool
	oldWord, oldMask, replacementWord uint64
}

// NewReplacer returns a replacer of old, which must not be empty.
func NewReplacer(old, replacement string) Replacer {
	r := Replacer{old: Padded(old), replacement: Padded(replacement)}
	if r.short = len(replacement) <= len(old) && len(old) <= 8; r.short {
		r.oldWord, r.oldMask, r.replacementWord = word(old), 1<<(8*len(old))-1, word(replacement)
	}
	return r
}

// Append appends text with each match replaced, from left to right, and counts
// the matches. It may give up once the result is longer than limit.
func (r *Replacer) Append(dst, text []byte, limit int) (_ []byte, count int) {
	if r.short && cap(text)-len(text) >= Slack {
		return r.appendWords(dst, text)
	}
	for ; len(dst) <= limit; count++ {
		i := bytes.Index(text, r.old)
		if i < 0 {
			return append(dst, text...), count
		}
		dst = Append(Append(dst, text[:i]), r.replacement)
		text = text[i+len(r.old):]
	}
	return dst, count
}

// appendWords copies two words at a time while it looks for a match's first byte.
func (r *Replacer) appendWords(dst, text []byte) (_ []byte, count int) {
	// No more is written than read, so dst has slack wherever text has.
	dst = slices.Grow(dst, len(text)+2*Slack)
	from, to := unsafe.Pointer(unsafe.SliceData(text)), unsafe.Pointer(unsafe.SliceData(dst))
	read, written, firsts := 0, len(dst), uint64(r.old[0])*ones
	for read < len(text) {
		low, high := load(from, read), load(from, read+8)
		store(to, written, low)
		store(to, written+8, high)
		n := bits.TrailingZeros64(zeros(low^firsts)) >> 3
		n += bits.TrailingZeros64(zeros(high^firsts)) >> 3 & -(n >> 3)
		read, written = read+n, written+n
		if load(from, read)&r.oldMask == r.oldWord && read+len(r.old) <= len(text) {
			store(to, written, r.replacementWord)
			read, written, count = read+len(r.old), written+len(r.replacement), count+1
		} else if n < 16 {
			read, written = read+1, written+1
		}
	}
	return dst[:written-(read-len(text))], count
}
