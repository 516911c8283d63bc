package regex

import (
	"slices"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/codec/scan"
)

// A charRun is a run of characters from one set, prepared for scanning.
type charRun struct {
	set      Set
	min, max int

	// takes has the bytes that the run can pass over without decoding them.
	takes [256]bool
	// decodes says that the set has characters beyond ASCII that takes lacks.
	decodes bool
	// stops are all the bytes that takes lacks, where those are few enough to search for.
	stops []byte
	few   bool
}

func newCharRun(set Set, least, most int) *charRun {
	c := &charRun{set: set, min: least, max: most}
	beyondASCII := set.minus(Set{{0, utf8.RuneSelf - 1}})
	// Bytes will do for characters where the set has them all, and nothing is counted.
	allBytes := least <= 1 && most == unbounded && slices.Equal(beyondASCII, Set{{utf8.RuneSelf, utf8.MaxRune}})
	for b := range c.takes {
		if c.takes[b] = b < utf8.RuneSelf && set.Contains(rune(b)) || b >= utf8.RuneSelf && allBytes; !c.takes[b] {
			c.stops = append(c.stops, byte(b))
		}
	}
	c.decodes, c.few = !allBytes && len(beyondASCII) > 0, len(c.stops) <= 1
	return c
}

// extent returns where a run that begins at start can end, at the least and at the
// most. Where it is too short, most is less than least.
func (c *charRun) extent(text []byte, start int) (least, most int) {
	if c.few {
		if len(c.stops) > 0 {
			return start + c.min, scan.Index(text, start, c.stops[0])
		}
		return start + c.min, len(text)
	}
	most, limit := start, start+min(len(text)-start, c.max)
	for most < limit && c.takes[text[most]] {
		most++
	}
	if c.decodes && most < limit && text[most] >= utf8.RuneSelf {
		return c.decodedExtent(text, start)
	}
	return start + c.min, most
}

func (c *charRun) decodedExtent(text []byte, start int) (least, most int) {
	least, most = len(text)+1, start
	for count := 0; ; count++ {
		if count == c.min {
			least = most
		}
		r, size := utf8.DecodeRune(text[most:])
		if count == c.max || size == 0 || !c.set.Contains(r) {
			return least, most
		}
		most += size
	}
}
