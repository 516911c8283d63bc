package peek

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/streamserde/streamserde/internal/support/show"
)

const ellipsis = "…"

// displayWidth returns how many of a terminal's columns printable text takes.
func displayWidth(text string) (n int) {
	for _, r := range text {
		n += runeWidth(r)
	}
	return n
}

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me), 0x1160 <= r && r <= 0x11ff: // the latter: Hangul's vowels and finals
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	default:
		return 1
	}
}

// truncateEnd cuts text to at most room columns, and marks the cut.
func truncateEnd(text string, room int) string {
	used, end := 0, 0
	for i, r := range text {
		if used < room {
			end = i
		}
		if used += runeWidth(r); used > room {
			return text[:end] + ellipsis
		}
	}
	return text
}

// truncateStart is truncateEnd for the other side.
func truncateStart(text string, room int) string {
	left := displayWidth(text)
	if left <= room {
		return text
	}
	return ellipsis + strings.TrimLeftFunc(text, func(r rune) bool {
		drop := left >= room || runeWidth(r) == 0
		left -= runeWidth(r)
		return drop
	})
}

const indent = "  "

// excerpt shows as much of a record as fits a width, with a caret under the byte at place unless that is negative.
func excerpt(text []byte, place, width int) string {
	room := max(width-len(indent), 8)
	// No more bytes than this can be seen, so a huge record costs no more than a small one.
	reach := 2 * utf8.UTFMax * room
	if place < 0 || place > len(text) {
		return indent + truncateEnd(show.Line(string(text[:min(len(text), reach)])), room) + "\n"
	}
	before := show.Line(string(text[max(place-reach, 0):place]))
	after := show.Line(string(text[place:min(len(text), place+reach)]))
	before = truncateStart(before, max(room*2/3, room-max(displayWidth(after), 1)))
	at := displayWidth(before)
	return indent + before + truncateEnd(after, room-at) + "\n" + indent + strings.Repeat(" ", at) + "^\n"
}
