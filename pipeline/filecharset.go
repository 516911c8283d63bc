package pipeline

import (
	"fmt"
	"unicode/utf8"

	"github.com/segmentio/encoding/ascii"

	"github.com/streamserde/streamserde/internal/codec/charset"
)

// A utf8Watch finds a file that is UTF-8, which a single-byte charset reads with no
// fault as other letters. A word can be valid UTF-8 by chance, so the whole file must be.
type utf8Watch struct {
	isPossible bool
	line       int // the first that is not ASCII, or 0
}

func newUTF8Watch(t *Table) utf8Watch {
	return utf8Watch{isPossible: t.format.Text && t.charset.IsSingleByte() && !t.charset.IsEBCDIC()}
}

func (w *utf8Watch) see(line int, text []byte) {
	if w.isPossible = w.isPossible && utf8.Valid(text); w.isPossible && w.line == 0 && !ascii.Valid(text) {
		w.line = line
	}
}

// seeBlock is see for the uncut lines that follow line number last.
func (w *utf8Watch) seeBlock(last int, lines []byte, source blockSplitter) {
	if w.isPossible = w.isPossible && utf8.Valid(lines); !w.isPossible || w.line > 0 || ascii.Valid(lines) {
		return
	}
	for len(lines) > 0 && w.line == 0 {
		var text []byte
		text, lines = source.CutLine(lines)
		last++
		w.see(last, text)
	}
}

// conclude is called at the file's end.
func (w *utf8Watch) conclude(set *charset.Charset, report Reporter) {
	if w.isPossible && w.line > 0 {
		report.Notice(w.line, fmt.Sprintf("the file is valid UTF-8 but was read as %s, which garbles all that is not ASCII; "+
			"read it with a table that has no %s, or save it as %[1]s", set.Name, charset.Property))
	}
	w.isPossible = false
}
