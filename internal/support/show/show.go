// Package show makes users' text safe to put in a log, a header or a terminal.
package show

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// quoteLimit is how many characters of a value an error message shows.
const quoteLimit = 60

// Quote returns text in quotes, with escapes for what is not printable. A long
// text is cut, and followed by its size.
func Quote(text []byte) string {
	end := 0
	for n := 0; n < quoteLimit && end < len(text); n++ {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	if end == len(text) {
		return strconv.Quote(string(text))
	}
	return fmt.Sprintf("%q... (%d bytes)", text[:end], len(text))
}

// Clip cuts text that is longer than limit bytes, between two characters, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return text
}

// Line returns text on one line, with control characters in caret form (^A),
// and other unprintable characters and invalid bytes as escapes.
func Line(text string) string {
	var line strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r < ' ' || r == 0x7f:
			line.WriteByte('^')
			line.WriteByte(byte(r) ^ 0x40)
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&line, `\x%02x`, text[0])
		case !strconv.IsGraphic(r):
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		default:
			line.WriteRune(r)
		}
		text = text[size:]
	}
	return line.String()
}

// Printf writes one line, as [Line] gives it.
func Printf(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, Line(fmt.Sprintf(format, args...)))
}

// OneOf lists alternatives, as in "a, b or c".
func OneOf(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}

// Count returns n and a noun that agrees with it.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
