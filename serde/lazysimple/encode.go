package lazysimple

import (
	"bytes"
	"strconv"

	"github.com/streamserde/streamserde/internal/codec/hint"
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// An encoder checks each piece as it writes it, with the decoder's own search,
// so that a record reads back as its row without being parsed again.
type encoder struct {
	*codec
	altered bool // in hive mode, this column will not read back
	changes *serde.Row
}

// refuse returns a bad record, except that hive mode writes the text anyway.
func (e *encoder) refuse(format string, args ...any) error {
	if e.hive {
		e.altered = true
		return nil
	}
	return serde.Bad(serde.FaultUnwritable, format, args...)
}

func (e *encoder) Encode(dst []byte, row *serde.Row) ([]byte, error) {
	e.changes, e.altered = row, false
	dst, err := e.members(dst, &e.row, row.Cells())
	if e.trailing == serde.TrailingAlways {
		dst = append(dst, e.row.separator...)
	}
	return dst, err
}

func (*encoder) Flush(dst []byte) ([]byte, error) { return dst, nil }

// value appends the value that cells begins with.
func (e *encoder) value(dst []byte, n *node, cells []serde.Cell) (_ []byte, err error) {
	cell, start := &cells[0], len(dst)
	contents := cells[1:cell.Size()]
	switch {
	case cell.IsNull():
		return append(dst, e.null...), nil
	case n.scalar != nil:
		dst, err = e.scalar(dst, n, cell)
	case n.kind == serde.Array:
		dst, err = e.array(dst, n, contents)
	case n.kind == serde.Map:
		dst, err = e.entries(dst, n, contents)
	case n.kind == serde.Struct:
		dst, err = e.members(dst, n, contents)
	case e.hiveMultiDelimit:
		err = serde.Bad(serde.FaultUnwritable, "Hive's %s cannot write a union; use strict mode", multiDelimitClass)
	default:
		dst = strconv.AppendInt(dst, int64(cell.Tag()), 10)
		if dst, err = e.endPiece(dst, start, n.separator, true); err == nil {
			dst, err = e.value(dst, &n.children[cell.Tag()], contents)
		}
	}
	if err == nil && string(dst[start:]) == e.null {
		err = e.refuse("the value would be written as the null marker %q, and read back as null; choose another %s", e.null, nullFormat)
	}
	return dst, err
}

func (e *encoder) scalar(dst []byte, n *node, cell *serde.Cell) ([]byte, error) {
	if e.hiveMultiDelimit && n.kind == serde.Binary {
		e.altered = e.altered || mayReadAsBase64(cell.Text())
		return append(dst, cell.Text()...), nil
	}
	start := len(dst)
	dst, err := n.scalar.Write(dst, cell)
	if e.escape == nil || !n.kind.IsString() || err != nil {
		return dst, err
	}
	for _, letter := range []byte("nr") {
		if e.escaped[letter] && bytes.IndexByte(dst[start:], letter) >= 0 {
			err = e.refuse("%q cannot be escaped, as it would read back as a line break; choose another separator", letter)
		}
	}
	end := len(dst)
	dst = e.appendEscaped(dst, dst[start:end])
	return append(dst[:start], dst[end:]...), err
}

// endPiece checks that the text from start on will be cut off whole, and adds
// the separator if more follows.
func (e *encoder) endPiece(dst []byte, start int, separator []byte, more bool) ([]byte, error) {
	piece, want := dst[start:], -1
	if more {
		dst, want = append(dst, separator...), len(piece)
	}
	switch {
	case e.index(dst[start:], separator) == want:
		return dst, nil
	case e.escape == nil:
		return dst, e.refuse("%s would be cut at the separator %q; set %s, or choose another separator", show.Quote(piece), separator, escapeDelim)
	default:
		return dst, e.refuse("%s would be cut at the separator %q, as only strings are escaped; choose another separator", show.Quote(piece), separator)
	}
}

func (e *encoder) members(dst []byte, n *node, cells []serde.Cell) (_ []byte, err error) {
	for i := 0; i < len(n.children); i++ {
		var count, members int
		dst, count, members = scan.WriteText(dst, n.writeOps.From(i), cells)
		cells, i = cells[count:], i+members
		if i == len(n.children) {
			break
		}
		member, start, more := &n.children[i], len(dst), i < len(n.children)-1
		if dst, err = e.value(dst, member, cells); err == nil && (more || !n.takesRest) {
			dst, err = e.endPiece(dst, start, n.separator, more)
		}
		if n.ignoresEscapes {
			_, after, found := bytes.Cut(dst[start:], n.separator)
			e.altered = e.altered || found != more || len(after) > 0
		}
		if e.altered && n == &e.row { // once for a column, however its members were written
			member.note(e.changes, serde.Altered)
			e.altered = false
		}
		if err != nil {
			return dst, serde.InColumn(member.name, err)
		}
		cells = cells[cells[0].Size():]
	}
	return dst, nil
}

func (e *encoder) array(dst []byte, n *node, cells []serde.Cell) (_ []byte, err error) {
	first := len(dst)
	for i := 0; len(cells) > 0; i++ {
		start, rest := len(dst), cells[cells[0].Size():]
		if dst, err = e.value(dst, &n.children[0], cells); err == nil {
			dst, err = e.endPiece(dst, start, n.separator, len(rest) > 0)
		}
		if err != nil {
			return dst, serde.InColumn(hint.Element(i), err)
		}
		if len(dst) == first {
			return dst, e.refuse("an array of one empty element would be written as nothing, and read back as []")
		}
		cells = rest
	}
	return dst, nil
}

func (e *encoder) entries(dst []byte, n *node, cells []serde.Cell) (_ []byte, err error) {
	for len(cells) > 0 {
		start, rest := len(dst), cells[1+cells[1].Size():]
		if dst, err = e.value(dst, &n.children[0], cells); err == nil {
			dst, err = e.endPiece(dst, start, n.keySeparator, true)
		}
		if err == nil {
			dst, err = e.value(dst, &n.children[1], cells[1:])
		}
		if err == nil {
			dst, err = e.endPiece(dst, start, n.separator, len(rest) > 0)
		}
		if err != nil {
			return dst, serde.InColumn(hint.Entry(cells[0].Text()), err)
		}
		cells = rest
	}
	return dst, nil
}
