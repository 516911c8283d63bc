package scan

import (
	"math"
	"unicode/utf8"
	"unsafe"
)

// A ByteSet holds the bytes that can come next, and perhaps the end of the text.
type ByteSet [EndOfText + 1]bool

// EndOfText stands in a [ByteSet] for the byte after the last.
const EndOfText = 256

// HasAt reports whether s holds what comes at a place in text.
func (s *ByteSet) HasAt(text []byte, at int) bool {
	if at < len(text) {
		return s[text[at]]
	}
	return s[EndOfText]
}

// A Move is one step of a way through a text that never turns back. It is a fork,
// or else takes a run of bytes and then a literal, of which either may be empty.
type Move struct {
	literal [Chunk]byte
	// A byte ends the run if the entry for its low four bits has all the bits of that for its high four.
	byLow, byHigh [16]byte

	// Ahead is what must follow the run, or what a fork goes to Next for. It may be nil for a run.
	Ahead       *ByteSet
	Next, Other *Move // nil at the end of the way
	// Start and End get the places where the run begins and ends.
	Start, End Slot

	least, most, literalMask uint32
	literalLength            uint8
	gait                     gait
	wide                     Wide
	resumes                  bool // a lazy run can pass over the literal's first byte
}

// A Slot is one end of one of the spans.
type Slot uint32

// NoSlot is for a place that is not kept.
const NoSlot Slot = math.MaxUint32

// Slots returns those of the span with an index, which may be -1 for none.
func Slots(span int) (start, end Slot) {
	if span < 0 {
		return NoSlot, NoSlot
	}
	return Slot(2 * span), Slot(2*span + 1)
}

type gait uint8

const (
	noRun  gait = iota
	greedy      // gives bytes back until what must follow does
	lazy
	trimming // takes the rest, less the bytes of Ahead at its end
	fork
)

// Wide says what a run does at a character beyond ASCII.
type Wide uint8

// The ways to meet such a character.
const (
	WideEnds Wide = iota
	WideTaken
	WideFails
)

// A Run describes the bytes that a move passes over.
type Run struct {
	Takes       *[256]bool // of which only ASCII counts
	Wide        Wide
	Least, Most int
	// Lazy ends the run at the first byte that can follow it, and not at the last.
	Lazy bool
}

// LiteralMove returns the move that takes a text of up to [Chunk] bytes.
func LiteralMove(literal string) Move {
	m := Move{Start: NoSlot, End: NoSlot, literalLength: uint8(len(literal)), literalMask: uint32(uint64(1)<<len(literal) - 1)}
	copy(m.literal[:], literal)
	return m
}

// ForkMove returns the move that goes to Next if ahead has the next byte, or else to Other.
func ForkMove(ahead *ByteSet) Move { return Move{Start: NoSlot, End: NoSlot, Ahead: ahead, gait: fork} }

// RunMove returns the move that takes a run and then a literal. Only a greedy run may have a nil ahead.
func RunMove(run Run, literal string, ahead *ByteSet) Move {
	m := LiteralMove(literal)
	m.Ahead, m.gait, m.wide = ahead, greedy, run.Wide
	m.least, m.most = uint32(min(run.Least, math.MaxInt32)), uint32(min(run.Most, math.MaxInt32))
	if run.Lazy {
		m.gait, m.resumes = lazy, literal != "" && literal[0] < utf8.RuneSelf && run.Takes[literal[0]]
		if m.wide == WideTaken && ahead[0xc2] {
			m.wide = WideFails
		}
	}
	for b := range utf8.RuneSelf {
		m.byHigh[b>>4] = 1 << (b >> 4)
		if !run.Takes[b] || run.Lazy && ahead[b] {
			m.byLow[b&15] |= 1 << (b >> 4)
		}
		if m.wide == WideTaken {
			m.byHigh[8+b>>4] = 1
		}
	}
	return m
}

// TrimmingMove returns the move that takes at least so many bytes, and all the rest but
// those at the end that are in the set.
func TrimmingMove(least int, trimmed *ByteSet) Move {
	return Move{Start: NoSlot, End: NoSlot, Ahead: trimmed, gait: trimming, least: uint32(least)}
}

// Follow makes the moves from the start of text, and returns where they end. It returns
// -1 if one fails, or if text lacks [Slack]. Either way it may have changed the spans.
func Follow[Span ~struct{ Start, End int }](first *Move, text []byte, spans []Span) int {
	if cap(text)-len(text) < Slack {
		return -1
	}
	return follow(first, text, unsafe.Slice((*int)(unsafe.Pointer(unsafe.SliceData(spans))), 2*len(spans)))
}

// followByByte is the portable twin of the assembly.
func followByByte(m *Move, text []byte, slots []int) (at int) {
	keep := func(slot Slot, place int) {
		if uint(slot) < uint(len(slots)) {
			slots[slot] = place
		}
	}
	for m != nil {
		if keep(m.Start, at); m.gait == fork && !m.Ahead.HasAt(text, at) {
			m = m.Other
			continue
		}
		if m.gait != fork {
			end := m.runEnd(text, at)
			if end < 0 {
				return -1
			}
			keep(m.End, end)
			at = end + int(m.literalLength)
		}
		m = m.Next
	}
	return at
}

func (m *Move) runEnd(text []byte, start int) int {
	least, limit := start+int(m.least), start+min(len(text)-start, int(m.most))
	if end := len(text); m.gait == trimming {
		for end > least && m.Ahead[text[end-1]] {
			end--
		}
		if end < least {
			return -1
		}
		return end
	}
	for end := start; ; end++ {
		for end < limit && m.takes(text[end]) {
			end++
		}
		if m.wide == WideFails && end < limit && text[end] >= utf8.RuneSelf {
			return -1
		}
		for m.gait != lazy && end > least && !m.isFollowed(text, end) {
			end--
		}
		if end >= least && m.isFollowed(text, end) {
			return end
		}
		if !m.resumes || end == limit || text[end] != m.literal[0] {
			return -1
		}
	}
}

func (m *Move) takes(b byte) bool {
	if b >= utf8.RuneSelf {
		return m.wide == WideTaken
	}
	return m.byLow[b&15]>>(b>>4)&1 == 0
}

func (m *Move) isFollowed(text []byte, at int) bool {
	n := int(m.literalLength)
	return n <= len(text)-at && (n == 0 || text[at] == m.literal[0] && (n == 1 || string(text[at:at+n]) == string(m.literal[:n]))) &&
		(m.Ahead == nil || m.Ahead.HasAt(text, at))
}
