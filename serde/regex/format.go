package regex

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// A part is one piece of a written record: fixed text, or else a column.
type part struct {
	literal string

	column      int
	valueFormat valueFormat
}

func (p *part) isColumn() bool { return p.literal == "" }

// A valueFormat pads and cuts a value. Like Java it counts UTF-16 code units. The
// zero value does neither.
type valueFormat struct {
	width     int
	alignLeft bool
	zeros     bool // pad a number after its sign, as only a template does
	cut       bool
	precision int
}

// specifier has the shape of any of Java's: %[index$][flags][width][.precision]conversion.
var specifier = regexp.MustCompile(`(?s)^%(?:(\d+)\$)?([-#+ 0,(<]*)(\d*)(?:\.(\d+))?(.?)`)

// fixedText reaches to the next specifier that writes a column, and unescapeFormat gives what it writes.
var (
	fixedText      = regexp.MustCompile(`^(?:[^%]|%[%n])+`)
	unescapeFormat = strings.NewReplacer("%%", "%", "%n", "\n").Replace
)

// parseFormat compiles a Java format string whose arguments are the columns.
func parseFormat(format string, columns, maxBytes int) ([]part, error) {
	if !utf8.ValidString(format) {
		return nil, serde.Setting(keyFormat, "is not valid UTF-8; save the file as UTF-8")
	}
	p := formatParser{columns: columns, maxBytes: maxBytes}
	for format != "" {
		if text := fixedText.FindString(format); text != "" {
			p.parts = append(p.parts, part{literal: unescapeFormat(text)})
			format = format[len(text):]
			continue
		}
		m := specifier.FindStringSubmatch(format)
		if problem := p.addColumn(m[1], m[2], m[3], m[4], m[5]); problem != "" {
			return nil, serde.Setting(keyFormat, "%s %s", show.Quote([]byte(m[0])), problem)
		}
		format = format[len(m[0]):]
	}
	return p.parts, nil
}

type formatParser struct {
	columns, maxBytes int

	parts      []part
	unnumbered int // how many specifiers have named no column
	previous   int // the number, from 1, of the last column written
}

// addColumn adds the part for a specifier, or says what is wrong with it.
func (p *formatParser) addColumn(index, flags, width, precision, conversion string) (problem string) {
	if conversion != "s" {
		return "is not supported; write %s or %1$s for a column of any type, and %% for a percent sign"
	}
	if flags != "" && flags != "-" && flags != "<" && flags != "-<" && flags != "<-" {
		return "has a flag that does not apply to %s; pad with spaces, as in %5s or %-5s"
	}
	l := valueFormat{width: number(width), alignLeft: strings.Contains(flags, "-"), cut: precision != "", precision: number(precision)}
	if l.alignLeft && width == "" {
		return "has no width after the -; give one, as in %-5s"
	}
	if l.width > p.maxBytes {
		return "is wider than a record may be; narrow it, or raise limits.record_bytes"
	}
	switch {
	case strings.Contains(flags, "<"):
		if p.previous == 0 {
			return "repeats the column before it, but there is none; name one, as in %1$s"
		}
	case index != "":
		p.previous = number(index)
	default:
		p.unnumbered++
		p.previous = p.unnumbered
	}
	if p.previous < 1 || p.previous > p.columns {
		return "asks for column " + strconv.Itoa(p.previous) + ", but the columns are numbered 1 to " + strconv.Itoa(p.columns) + "; remove or renumber it"
	}
	p.parts = append(p.parts, part{column: p.previous - 1, valueFormat: l})
	return ""
}

// number reads digits. None give 0, and too many the largest int.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// append adds text to dst in this format.
func (l valueFormat) append(dst, text []byte) []byte {
	if l == (valueFormat{}) {
		return append(dst, text...)
	}
	if l.zeros {
		return appendZeroPadded(dst, text, l.width)
	}
	end, units := 0, 0
	for end < len(text) {
		r, size := utf8.DecodeRune(text[end:])
		if l.cut && units+utf16.RuneLen(r) > l.precision {
			break
		}
		end, units = end+size, units+utf16.RuneLen(r)
	}
	if l.alignLeft {
		return appendRepeated(append(dst, text[:end]...), ' ', l.width-units)
	}
	return append(appendRepeated(dst, ' ', l.width-units), text[:end]...)
}

// appendZeroPadded leaves alone what is no number, such as a null.
func appendZeroPadded(dst, text []byte, width int) []byte {
	digits := bytes.TrimPrefix(text, []byte("-"))
	if len(digits) == 0 || digits[0] < '0' || digits[0] > '9' {
		return append(dst, text...)
	}
	dst = append(dst, text[:len(text)-len(digits)]...)
	return append(appendRepeated(dst, '0', width-len(text)), digits...)
}

func appendRepeated(dst []byte, b byte, count int) []byte {
	for range count {
		dst = append(dst, b)
	}
	return dst
}
