package infer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/internal/support/show"
)

// decode determines the charset and the line end, and gives each file its text.
func (s *Sample) decode(name string) (err error) {
	if len(s.files) == 0 {
		return nil
	}
	if name == "" {
		name = utf16Name(s.files[0].raw)
	}
	if name == "" {
		if name, err = s.guessByteCharset(); err != nil {
			return err
		}
	}
	if s.charset, err = charset.Lookup(name); err != nil {
		return err
	}
	s.lineEnd = "\n"
	if every(s.files, func(f *file) bool {
		text := s.toUTF8(f.raw)
		return strings.Count(text, "\r") > 2*strings.Count(text, "\n")+1
	}) {
		s.lineEnd = "\r"
	}
	for _, f := range s.files {
		set := s.charset.For(f.raw)
		if f.cut {
			lineEnd, _ := set.Bytes(s.lineEnd)
			f.trim(lineEnd, len(lineEnd))
		}
		f.text = strings.NewReplacer("\r\n", "\n", s.lineEnd, "\n").Replace(charset.TrimMark(s.toUTF8(f.raw)))
	}
	s.files = slices.DeleteFunc(s.files, func(f *file) bool { return strings.Trim(f.text, blanks) == "" })
	return nil
}

func (s *Sample) toUTF8(raw []byte) string {
	if s.charset != nil {
		raw, _ = s.charset.For(raw).Decode(nil, raw)
	}
	return string(raw)
}

// utf16Name recognises UTF-16 by its mark, or by a NUL in most units.
func utf16Name(raw []byte) string {
	const utf32Start = "\xff\xfe\x00\x00"
	if charset.HasUTF16Mark(raw) && !bytes.HasPrefix(raw, []byte(utf32Start)) {
		return "UTF-16"
	}
	var nuls [2]int
	for i, b := range raw {
		if b == 0 {
			nuls[i%2]++
		}
	}
	switch most := len(raw) / 3; {
	case nuls[1] > most && nuls[0] <= most/20:
		return "UTF-16LE"
	case nuls[0] > most && nuls[1] <= most/20:
		return "UTF-16BE"
	default:
		return ""
	}
}

// guessByteCharset chooses between UTF-8 and windows-1252, and refuses what is
// plainly neither. A mixture counts as UTF-8, in which the rest is bad records;
// the other way round it would be misread.
func (s *Sample) guessByteCharset() (name string, err error) {
	var valid int
	var invalid [][]byte
	for _, f := range s.files {
		if isBinary(f.raw) {
			return "", s.notText(f)
		}
		for word := range bytes.FieldsFuncSeq(f.raw[:max(len(f.raw)-f.partialLineBytes(), 0)], func(c rune) bool { return c < 'A' || c == '|' || c == '^' }) {
			switch {
			case !utf8.Valid(word):
				invalid = append(invalid, word)
			case utf8.RuneCount(word) < len(word):
				valid++
			}
		}
	}
	if len(invalid) <= 10*valid {
		return "", nil
	}
	// In Western text, an accented letter seldom has two others beside it.
	dense := countOf(invalid, func(word []byte) bool {
		high := countOf(word, func(b byte) bool { return b >= utf8.RuneSelf })
		return high >= 3 && high*2 > len(word)
	})
	if dense*3 > len(invalid) {
		return "", fmt.Errorf("the text is not UTF-8, as %s shows; name its charset with --charset, such as GBK, Shift_JIS, windows-1251 or IBM037", show.Quote(invalid[0]))
	}
	const western = "windows-1252"
	set, _ := charset.Lookup(western) // it is built in
	example, _ := set.Decode(nil, invalid[0])
	s.doubt = fmt.Sprintf("The text is not UTF-8, and %s is a guess. It gives %s; if that is wrong, use --charset.", western, show.Quote(example))
	return western, nil
}

// partialLineBytes returns how many bytes follow the last line end, and so may end in half a character.
func (f *file) partialLineBytes() int {
	if !f.cut {
		return 0
	}
	return len(f.raw) - 1 - bytes.LastIndexAny(f.raw, lineEnds)
}

// isBinary allows for control characters as separators, but not for NUL among many others.
func isBinary(raw []byte) bool {
	nuls := bytes.Count(raw, []byte{0})
	return nuls > 0 && (!utf8.Valid(raw) && nuls*1000 > len(raw) || nuls*20 > len(raw))
}

// notText returns the error for a binary file. Reading it through a table names the well-known kinds.
func (s *Sample) notText(f *file) error {
	probe := &Sample{files: []*file{f}}
	if _, err := probe.Try("tables: {any: {columns: line string}}", false); err != nil {
		return err
	}
	return fmt.Errorf("%s: the file is not text, or not in a charset that can be told; if it is text, use --charset", f.name)
}
