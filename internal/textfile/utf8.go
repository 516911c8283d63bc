package textfile

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/segmentio/encoding/ascii"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/internal/table"
)

// A utf8Watch finds a file that is UTF-8, which a single-byte charset reads with no
// fault as other letters. A word can be valid UTF-8 by chance, so the whole file must be.
type utf8Watch struct {
	isPossible bool
	isStrict   bool
	line       int // the first that is not ASCII, or 0
}

func newUTF8Watch(t *table.Table) utf8Watch {
	return utf8Watch{isPossible: t.Charset().IsSingleByte() && !t.Charset().IsEBCDIC(), isStrict: !t.IsHive()}
}

func (w *utf8Watch) seeRecord(line int, record []byte) {
	if w.isStrict && bytes.HasPrefix(record, []byte(charset.ByteOrderMark)) {
		w.isPossible = false // The record is refused, in words that say as much.
	}
	w.see(line, record)
}

func (w *utf8Watch) see(line int, text []byte) {
	w.isPossible = w.isPossible && utf8.Valid(text)
	if w.isPossible && w.line == 0 && !ascii.Valid(text) {
		w.line = line
	}
}

// seeBlock is see for the uncut lines that follow line number last.
func (w *utf8Watch) seeBlock(last int, lines []byte, source Blocks) {
	w.isPossible = w.isPossible && utf8.Valid(lines)
	if !w.isPossible || w.line > 0 || ascii.Valid(lines) {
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
