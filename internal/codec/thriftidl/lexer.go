package thriftidl

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/support/show"
)

type tokenKind uint8

const (
	end tokenKind = iota
	word
	number
	literal
	punctuation
)

type token struct {
	kind tokenKind
	text string // a literal's has no quotes or escapes
	at   Place
}

func (t token) is(text string) bool { return t.text == text && t.kind != literal }

func (t token) String() string {
	if t.kind == end {
		return "the end of the file"
	}
	return show.Quote([]byte(t.text))
}

var (
	blankPattern  = regexp.MustCompile(`^(?:\s+|(?:#|//).*|(?s:/\*.*?\*/))`)
	wordPattern   = regexp.MustCompile(`^[A-Za-z_][\w.]*`)
	numberPattern = regexp.MustCompile(`^[+-]?(?:0x[[:xdigit:]]+|0b[01]+|(?:\d*\.\d+|\d+)(?:[eE][+-]?\d+)?)`)
)

// A lexer cuts a file into tokens.
type lexer struct {
	rest string
	at   Place
}

func (l *lexer) next() (token, error) {
	for blank := blankPattern.FindString(l.rest); blank != ""; blank = blankPattern.FindString(l.rest) {
		l.at.Line += strings.Count(blank, "\n")
		l.rest = l.rest[len(blank):]
	}
	switch {
	case l.rest == "":
		return token{at: l.at}, nil
	case strings.HasPrefix(l.rest, "/*"):
		return token{}, l.at.Errorf("a comment has no closing */")
	case l.rest[0] == '"' || l.rest[0] == '\'':
		return l.literal()
	}
	if text := wordPattern.FindString(l.rest); text != "" {
		return l.take(word, len(text)), nil
	}
	if text := numberPattern.FindString(l.rest); text != "" {
		return l.take(number, len(text)), nil
	}
	_, size := utf8.DecodeRuneInString(l.rest)
	return l.take(punctuation, size), nil
}

func (l *lexer) take(kind tokenKind, size int) token {
	t := token{kind, l.rest[:size], l.at}
	l.rest = l.rest[size:]
	return t
}

func (l *lexer) literal() (token, error) {
	const escapes, meanings = `nrt"'\`, "\n\r\t\"'\\"
	var text []byte
	for i := 1; i < len(l.rest) && l.rest[i] != '\n'; i++ {
		c := l.rest[i]
		if c == l.rest[0] {
			l.rest = l.rest[i+1:]
			return token{literal, string(text), l.at}, nil
		}
		if c == '\\' && i+1 < len(l.rest) {
			i++
			escape := strings.IndexByte(escapes, l.rest[i])
			if escape < 0 {
				return token{}, l.at.Errorf(`a string has an escape that Thrift lacks; it has \n, \r, \t, \", \' and \\`)
			}
			c = meanings[escape]
		}
		text = append(text, c)
	}
	return token{}, l.at.Errorf("a string has no closing quote on its line")
}
