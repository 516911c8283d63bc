package peek

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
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
