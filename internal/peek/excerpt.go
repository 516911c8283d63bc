package peek

import (
	"strings"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/support/show"
)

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
