package regex

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A SyntaxError says why a pattern was refused.
type SyntaxError struct {
	Problem  string
	Position int    // of the first character at fault, counted from 1
	Text     string // the part of the pattern at fault
	Advice   string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s at character %d: %q; %s", e.Problem, e.Position, e.Text, e.Advice)
}

type flags uint8

// The flags, in the order of flagLetters.
const (
	ignoreCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	unicodeClasses
	canonical // accepted and, as an inline flag, ignored

	flagLetters = "idmsuxUc"
)

const endOfPattern = -1

// A source hands out a pattern's characters, and keeps its first mistake.
type source struct {
	text    string
	chars   []rune // with each \Q...\E turned into escapes
	offsets []int  // in text, of each of chars and of the end
	at      int
	flags   flags
	err     *SyntaxError
}

func newSource(text string, f flags) source {
	s := source{text: text, flags: f}
	quoted, opening := false, false
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		spelling, first := string(r), opening
		opening = false
		switch {
		case !quoted && strings.HasPrefix(text[i:], `\Q`), quoted && strings.HasPrefix(text[i:], `\E`):
			quoted, opening, spelling, size = !quoted, true, "", 2
		case !quoted && r == '\\':
			_, escaped := utf8.DecodeRuneInString(text[i+1:])
			size += escaped
			spelling = text[i : i+size]
		case quoted && first && isDigit(r):
			spelling = `\x3` + spelling // or it could lengthen an escape before the \Q
		case quoted && r < utf8.RuneSelf && !isLetter(r) && !isDigit(r):
			spelling = `\` + spelling
		}
		for _, c := range spelling {
			s.chars, s.offsets = append(s.chars, c), append(s.offsets, i)
		}
		i += size
	}
	s.offsets = append(s.offsets, len(text))
	return s
}

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }

func (s *source) has(f flags) bool { return s.flags&f != 0 }

// raw returns a character ahead, even white space under (?x).
func (s *source) raw(ahead int) rune {
	if s.err != nil || s.at+ahead >= len(s.chars) {
		return endOfPattern
	}
	return s.chars[s.at+ahead]
}

func (s *source) readRaw() rune {
	r := s.raw(0)
	if r != endOfPattern {
		s.at++
	}
	return r
}

// peek returns the next character, skipping white space and comments under (?x).
func (s *source) peek() rune {
	for inComment := false; s.has(comments) && s.raw(0) != endOfPattern; s.at++ {
		r := s.raw(0)
		inComment = r == '#' || inComment && !s.lineEnds().Contains(r)
		if !inComment && !asciiSpace.Contains(r) {
			break
		}
	}
	return s.raw(0)
}

func (s *source) read() rune {
	s.peek()
	return s.readRaw()
}

func (s *source) accept(r rune) bool {
	found := s.peek() == r
	if found {
		s.at++
	}
	return found
}

func (s *source) lineEnds() Set {
	if s.has(unixLines) {
		return lineFeed
	}
	return lineEnds
}

func (s *source) fold() Fold {
	switch {
	case !s.has(ignoreCase):
		return FoldNone
	case s.has(unicodeCase):
		return FoldUnicode
	default:
		return FoldASCII
	}
}

// fail reports a mistake in what was read since start. From then on the pattern seems to have
// ended, so the parser unwinds by itself.
func (s *source) fail(start int, problem, advice string) {
	if s.err == nil {
		from, to := s.offsets[start], s.offsets[s.at]
		s.err = &SyntaxError{problem, utf8.RuneCountInString(s.text[:from]) + 1, s.text[from:to], advice}
	}
}
