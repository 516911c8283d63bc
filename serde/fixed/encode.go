package fixed

import (
	"bytes"

	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

type encoder struct {
	*codec
	value, number []byte
}

func (e *encoder) Encode(dst []byte, row *serde.Row) (_ []byte, err error) {
	cells := row.Cells()
	for i := range e.fields {
		switch f := &e.fields[i]; {
		case f.literal != "":
			dst = append(dst, f.literal...)
		case f.isFiller:
			dst = appendRepeated(dst, " ", f.width/e.space)
		default:
			if dst, err = e.appendCell(dst, row, f, &cells[0]); err != nil {
				return dst, f.inColumn(err)
			}
			cells = cells[1:]
		}
	}
	return dst, nil
}

func (*encoder) Flush(dst []byte) ([]byte, error) { return dst, nil }

func (e *encoder) appendCell(dst []byte, row *serde.Row, f *field, cell *serde.Cell) ([]byte, error) {
	if cell.IsNull() {
		return e.appendNull(dst, row, f)
	}
	value, err := e.spell(f, cell)
	if err != nil {
		return dst, err
	}
	width := e.measure(value)
	switch isRefused := f.sign == unsigned && cell.Text()[0] == '-'; {
	case !isRefused && width <= f.width:
	case e.hive && f.kind.IsString():
		f.note(row, serde.Cut)
		value = e.cut(value, f.width)
		width = e.measure(value)
	case e.hive:
		f.note(row, serde.Nulled)
		return e.appendNull(dst, row, f)
	case isRefused:
		return dst, serde.Bad(serde.FaultUnwritable, "%s is negative, and the column's sign is none", cell.Text())
	default:
		return dst, serde.Bad(serde.FaultUnwritable, "%s needs %s, and the field has %d; widen it in %s", show.Quote(value), e.count(width), f.width, keyWidths)
	}
	start := len(dst)
	dst = e.appendPadded(dst, f, value, width)
	switch back := f.unpad(dst[start:]); {
	case !f.isMarker(back) && (len(back) == len(value) || !f.kind.IsString() && bytes.Equal(back, bytes.Trim(value, " "))):
		return dst, nil
	case e.hive:
		f.note(row, serde.Altered)
		return dst, nil
	case f.isMarker(back):
		return dst, serde.Bad(serde.FaultUnwritable, "%s would read back as null; set %s to other text", show.Quote(value), f.key(keyColumnNull))
	default:
		return dst, serde.Bad(serde.FaultUnwritable, "%s would read back as %s, as %q is the padding; set %s to another character",
			show.Quote(value), show.Quote(back), f.padding, f.key(keyPadding))
	}
}

// spell returns a value's text, with any leading zeros but no other padding.
func (e *encoder) spell(f *field, cell *serde.Cell) (_ []byte, err error) {
	if f.kind.IsString() {
		return cell.Text(), nil // a char has no padding but the field's
	}
	if e.value, err = f.scalar.Write(e.value[:0], cell); err != nil || !f.zeros && f.isUsual() {
		return e.value, err
	}
	if !isDigits(e.value[len(e.value)-1:]) {
		return e.value, nil // NaN and Infinity take no zeros
	}
	size := 0
	if f.zeros {
		size = f.width / e.space
	}
	e.number = f.appendNumber(e.number[:0], e.value, size)
	return e.number, nil
}

// appendNull writes the marker where it fits, and otherwise a blank field.
func (e *encoder) appendNull(dst []byte, row *serde.Row, f *field) ([]byte, error) {
	switch width := e.measure(f.null); {
	case f.hasNull && width <= f.width:
		return e.appendPadded(dst, f, f.null, width), nil
	case !f.blankIsValue():
	case e.hive:
		f.note(row, serde.Altered)
	case f.hasNull:
		return dst, serde.Bad(serde.FaultUnwritable, "the null marker %q does not fit the field's %s; set a shorter one in %s", f.null, e.count(f.width), f.key(keyColumnNull))
	default:
		return dst, serde.Bad(serde.FaultUnwritable, `null would read back as ""; set %s or %s to the text for null, or to "" for a blank field`, keyNull, f.key(keyColumnNull))
	}
	return e.appendPadded(dst, f, nil, 0), nil
}

func (e *encoder) appendPadded(dst []byte, f *field, value []byte, width int) []byte {
	padding, count := f.padding, (f.width-width)/e.space
	if f.zeros {
		padding = " " // a number has its zeros already, and null must not read as 0
	}
	if f.right {
		return append(appendRepeated(dst, padding, count), value...)
	}
	return appendRepeated(append(dst, value...), padding, count)
}

func appendRepeated(dst []byte, text string, count int) []byte {
	for range count {
		dst = append(dst, text...)
	}
	return dst
}
