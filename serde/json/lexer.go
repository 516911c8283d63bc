package json

import (
	"bytes"
	"errors"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	segmentio "github.com/segmentio/encoding/json"

	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// A lexer takes JSON's tokens from a record. It stands in for segmentio's
// Tokenizer, which checks neither the grammar nor the UTF-8.
type lexer struct {
	record []byte
	rest   []byte
	row    *serde.Row // keeps unescaped strings

	unescaped []byte

	// takesHalves reads half a surrogate pair as "?", which is what Java makes
	// of it in UTF-8, and sets tookHalf.
	takesHalves, tookHalf bool
}

// peek skips white space and returns the next byte, or 0 at the end.
func (l *lexer) peek() byte {
	for len(l.rest) > 0 {
		if b := l.rest[0]; b > ' ' || b != ' ' && b != '\t' && b != '\n' && b != '\r' {
			return b
		}
		l.rest = l.rest[1:]
	}
	return 0
}

// take consumes the next byte if it is b.
func (l *lexer) take(b byte) bool {
	if l.peek() != b {
		return false
	}
	l.rest = l.rest[1:]
	return true
}

// takeText consumes text if it comes next, with no white space before it.
func (l *lexer) takeText(text []byte) (found bool) {
	l.rest, found = bytes.CutPrefix(l.rest, text)
	return found
}

// next reports whether another item follows in a list that ends with closer.
func (l *lexer) next(closer byte) (more bool, err error) {
	if more = l.take(','); !more && !l.take(closer) {
		return false, l.expected("',' or '" + string(closer) + "'")
	}
	return more, nil
}

func (l *lexer) expected(what string) error {
	if len(l.rest) == 0 {
		return l.place(0, serde.Bad(serde.FaultSyntax, "the JSON ends where %s should be; each record must be one whole object", what))
	}
	return l.place(len(l.rest), serde.Bad(serde.FaultSyntax, "invalid JSON at byte %d: expected %s, found %s", len(l.record)-len(l.rest)+1, what, show.Quote(l.rest)))
}

// place puts a fault that has no place yet at the token which begins the last left bytes.
func (l *lexer) place(left int, err error) error {
	if bad, ok := errors.AsType[*serde.BadRecord](err); ok && bad.Byte == 0 {
		bad.Byte = len(l.record) - len(bytes.TrimLeft(l.record[len(l.record)-left:], " \t\r\n")) + 1
	}
	return err
}

// key reads an object's key and its colon.
func (l *lexer) key() ([]byte, error) {
	if l.peek() != '"' {
		return nil, l.expected("a key in double quotes")
	}
	key, _, err := l.string()
	if err == nil && !l.take(':') {
		err = l.expected("':'")
	}
	return key, err
}

// string reads the string that comes next. Plain is as for [scan.Plain].
func (l *lexer) string() (text []byte, plain bool, err error) {
	body := l.rest[1:]
	if n := scan.Plain(body); n < len(body) && body[n] == '"' {
		l.rest = body[n+1:]
		return body[:n], true, nil
	}
	l.rest, text = body, l.unescaped[:0]
	for !l.takeText([]byte(`"`)) {
		switch n := scan.Plain(l.rest); {
		case n > 0:
			text, l.rest = append(text, l.rest[:n]...), l.rest[n:]
		case len(l.rest) == 0 || l.rest[0] < ' ':
			return nil, false, l.expected("a closing quote, or an escape for a control character")
		case l.rest[0] == '\\':
			r, ok := l.escape()
			if !ok {
				return nil, false, l.expected("an escape for a whole character")
			}
			text = utf8.AppendRune(text, r)
		default:
			r, size := utf8.DecodeRune(l.rest)
			if r == utf8.RuneError && size == 1 {
				return nil, false, l.place(len(l.rest), serde.Bad(serde.FaultCharset, "%s is not valid UTF-8", show.Quote(l.rest)))
			}
			text, l.rest = append(text, l.rest[:size]...), l.rest[size:]
		}
	}
	l.unescaped = text
	return l.row.Keep(text), false, nil
}

// escape reads one escape, or the two of a surrogate pair. Half a pair is
// refused, as UTF-8 cannot hold it.
func (l *lexer) escape() (r rune, ok bool) {
	if len(l.rest) >= 2 {
		if i := bytes.IndexByte([]byte(`"\/bfnrt`), l.rest[1]); i >= 0 {
			l.rest = l.rest[2:]
			return rune("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	const size = len(`\u0000`)
	if r, ok = codeUnit(l.rest); !ok {
		return 0, false
	}
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(l.rest[size:])
		if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
			l.rest = l.rest[size:]
		} else if r, l.tookHalf = '?', true; !l.takesHalves {
			return 0, false
		}
	}
	l.rest = l.rest[size:]
	return r, true
}

func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || string(text[:2]) != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(scan.String(text[2:6]), 16, 16)
	return rune(unit), err == nil
}

// literal reads the number, true or false that comes next.
func (l *lexer) literal() ([]byte, error) {
	text, n := l.rest, numberLength(l.rest)
	switch {
	case n > 0:
	case bytes.HasPrefix(text, []byte("true")):
		n = len("true")
	case bytes.HasPrefix(text, []byte("false")):
		n = len("false")
	default:
		return nil, l.expected("a value")
	}
	l.rest = text[n:]
	return text[:n], nil
}

// numberLength returns the length of the number that text begins with, or 0.
func numberLength(text []byte) (n int) {
	if len(text) > 0 && text[0] == '-' {
		n++
	}
	digits := scan.Digits(text[n:])
	if digits > 1 && text[n] == '0' {
		return 0
	}
	if n += digits; digits > 0 && n < len(text) && text[n] == '.' {
		digits = scan.Digits(text[n+1:])
		n += 1 + digits
	}
	if digits > 0 && n < len(text) && text[n]|0x20 == 'e' {
		if n++; n < len(text) && (text[n] == '+' || text[n] == '-') {
			n++
		}
		digits = scan.Digits(text[n:])
		n += digits
	}
	if digits == 0 {
		return 0
	}
	return n
}

// skip reads any value, and returns its text.
func (l *lexer) skip(maxDepth int) (text []byte, err error) {
	first, start := l.peek(), l.rest
	switch {
	case first == '"':
		_, _, err = l.string()
	case first == '{' || first == '[':
		// Valid recurses without a limit, so the depth comes first.
		length, depth := measure(l.rest, maxDepth)
		if depth > maxDepth {
			return nil, tooDeep(maxDepth)
		}
		if !segmentio.Valid(l.rest[:length]) || !utf8.Valid(l.rest[:length]) {
			return nil, l.expected("a well-formed value")
		}
		l.rest = l.rest[length:]
	case !l.takeText([]byte("null")):
		_, err = l.literal()
	}
	return start[:len(start)-len(l.rest)], err
}

// measure follows the brackets of the value that text begins with, and returns
// its length and its depth. It gives up once the depth is past limit.
func measure(text []byte, limit int) (length, deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text) && deepest <= limit; i++ {
		switch b := text[i]; {
		case b == '"':
			quoted = !quoted
		case quoted && b == '\\':
			i++
		case quoted:
		case b == '{' || b == '[':
			depth++
			deepest = max(deepest, depth)
		case b == '}' || b == ']':
			if depth--; depth == 0 {
				return i + 1, deepest
			}
		}
	}
	return len(text), deepest
}

// appendCompact appends well-formed JSON without the white space between tokens.
func appendCompact(dst, text []byte) []byte {
	quoted, escaped := false, false
	for _, b := range text {
		if quoted || b > ' ' {
			dst = append(dst, b)
		}
		quoted = quoted != (b == '"' && !escaped)
		escaped = b == '\\' && !escaped
	}
	return dst
}

func tooDeep(limit int) error {
	return serde.Bad(serde.FaultLimit, "the JSON nests deeper than limits.nesting, which is %d", limit)
}
