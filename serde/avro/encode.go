package avro

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/streamserde/streamserde/internal/codec/hint"
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// An encoder writes plain messages.
type encoder struct {
	*codec
	row *serde.Row // on which changes are noted
}

func (e *encoder) Encode(dst []byte, row *serde.Row) (_ []byte, err error) {
	cells := row.Cells()
	for i := 0; i < len(e.writePlans); i++ {
		var count int
		if dst, count, i = scan.WriteAvro(dst, e.fastWriter, i, cells); i == len(e.writePlans) {
			break
		}
		e.row, cells = row, cells[count:]
		if dst, err = e.members(dst, e.writePlans[i:i+1], cells); err != nil {
			return dst, err
		}
		cells = cells[cells[0].Size():]
	}
	return dst, nil
}

func (*encoder) Flush(dst []byte) ([]byte, error) { return dst, nil }

func (e *encoder) members(dst []byte, members []writePlan, cells []serde.Cell) (_ []byte, err error) {
	for i := range members {
		if dst, err = e.value(dst, &members[i], cells); err != nil {
			return dst, serde.InColumn(members[i].name, err)
		}
		cells = cells[cells[0].Size():]
	}
	return dst, nil
}

func appendBranch(dst []byte, branch int) []byte {
	if branch == noBranch {
		return dst
	}
	return binary.AppendVarint(dst, int64(branch))
}

// value appends the value that cells begins with.
func (e *encoder) value(dst []byte, w *writePlan, cells []serde.Cell) ([]byte, error) {
	cell := &cells[0]
	switch {
	case cell.IsNull() && w.null == absent:
		return dst, serde.Bad(serde.FaultUnwritable, `the schema's %s cannot be null; make it a union with "null"`, w.schema)
	case cell.IsNull():
		return appendBranch(dst, w.null), nil
	case w.branch == absent:
		return dst, serde.Bad(serde.FaultUnwritable, "the schema allows only null here")
	case w.kind == serde.Union && cells[1].IsNull():
		return e.nullInstead(dst, w, serde.Altered, serde.Bad(serde.FaultUnwritable, "Avro has no null within a union's alternative; make the whole value null"))
	case w.kind == serde.Union:
		return e.value(dst, &w.parts[cell.Tag()], cells[1:])
	case w.kind == serde.Struct:
		return e.members(appendBranch(dst, w.branch), w.parts, cells[1:])
	case !w.kind.IsScalar():
		return e.items(appendBranch(dst, w.branch), w, cells[1:cell.Size()])
	}
	written, err := e.scalar(appendBranch(dst, w.branch), w, cell)
	if err != nil {
		return e.nullInstead(dst, w, serde.Nulled, err)
	}
	return written, nil
}

// nullInstead writes null for a value that cannot be written, in hive mode. Otherwise it returns the refusal.
func (e *encoder) nullInstead(dst []byte, w *writePlan, change serde.ChangeKind, refusal error) ([]byte, error) {
	if e.table.Mode != serde.Hive || w.null == absent {
		return dst, refusal
	}
	e.row.Note(serde.Change{Column: w.column, Kind: change})
	return appendBranch(dst, w.null), nil
}

// items appends an array's elements or a map's entries as one block.
func (e *encoder) items(dst []byte, w *writePlan, cells []serde.Cell) (_ []byte, err error) {
	keys, count := 0, 0
	if w.kind == serde.Map {
		keys = 1
	}
	for at := 0; at < len(cells); at += keys + cells[at+keys].Size() {
		count++
	}
	if count > 0 {
		dst = binary.AppendVarint(dst, int64(count))
	}
	for i := range count {
		if keys > 0 {
			dst = appendBytes(dst, cells[0].Text())
		}
		if dst, err = e.value(dst, &w.parts[0], cells[keys:]); err != nil {
			step := hint.Element(i)
			if keys > 0 {
				step = hint.Entry(cells[0].Text())
			}
			return dst, serde.InColumn(step, err)
		}
		cells = cells[keys+cells[keys].Size():]
	}
	return append(dst, 0), nil
}

func (e *encoder) scalar(dst []byte, w *writePlan, cell *serde.Cell) ([]byte, error) {
	s := w.schema
	switch w.kind {
	case serde.Boolean:
		if cell.Bool() {
			return append(dst, 1), nil
		}
		return append(dst, 0), nil
	case serde.TinyInt, serde.SmallInt, serde.Int, serde.BigInt:
		return binary.AppendVarint(dst, cell.Int()), nil
	case serde.Float:
		return appendFloat(dst, s, cell.Float(32)), nil
	case serde.Double:
		return appendFloat(dst, s, cell.Float(64)), nil
	case serde.Decimal:
		return appendDecimal(dst, s, cell)
	case serde.Date:
		days := cell.Days()
		if days != int64(int32(days)) {
			return dst, serde.Bad(serde.FaultUnwritable, "%s is too far from 1970 for Avro's date; make the column a string", show.Quote(cell.Text()))
		}
		return binary.AppendVarint(dst, days), nil
	case serde.Timestamp:
		return e.timestamp(dst, w, cell)
	default:
		return appendText(dst, w, cell.Text())
	}
}

func appendFloat(dst []byte, s *schema, value float64) []byte {
	if s.kind == floatKind {
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(value)))
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(value))
}

func appendDecimal(dst []byte, s *schema, cell *serde.Cell) ([]byte, error) {
	unscaled := cell.Decimal()
	switch size := unscaled.Size(); {
	case s.kind == bytesKind:
		return unscaled.AppendBigEndian(append(dst, byte(2*size)), size), nil
	case size > s.size:
		return dst, serde.Bad(serde.FaultUnwritable, "%s does not fit the %d bytes of %s", show.Quote(cell.Text()), s.size, s.name)
	default:
		return unscaled.AppendBigEndian(dst, s.size), nil
	}
}

func appendText(dst []byte, w *writePlan, text []byte) ([]byte, error) {
	switch s := w.schema; s.kind {
	case enumKind:
		index, known := w.symbols[string(text)]
		if !known {
			return dst, serde.Bad(serde.FaultUnwritable, "%s is not a symbol of %s", show.Quote(text), s)
		}
		return binary.AppendVarint(dst, int64(index)), nil
	case fixedKind:
		if len(text) != s.size {
			return dst, serde.Bad(serde.FaultUnwritable, "the value has %d bytes, and %s has %d", len(text), s, s.size)
		}
		return append(dst, text...), nil
	default:
		return appendBytes(dst, text), nil
	}
}

func (e *encoder) timestamp(dst []byte, w *writePlan, cell *serde.Cell) ([]byte, error) {
	seconds, nanos := cell.Unix()
	unit := w.schema.perSecond
	ticks := int64(nanos) * unit / 1e9
	// The sum has 128 bits, as the earliest times need the fraction to come back into range.
	high, low := bits.Mul64(uint64(seconds), uint64(unit))
	low, carry := bits.Add64(low, uint64(ticks), 0)
	if int64(high+carry)-seconds>>63&unit != int64(low)>>63 {
		return dst, serde.Bad(serde.FaultUnwritable, "%s is too far from 1970 for Avro's %s; %s", show.Quote(cell.Text()), w.schema, e.unitRemedy("a coarser unit"))
	}
	if ticks*1e9 != int64(nanos)*unit {
		if e.table.Mode != serde.Hive {
			finer := "micros"
			if nanos%1e3 != 0 {
				finer = "nanos"
			}
			return dst, serde.Bad(serde.FaultUnwritable, "%s would lose fraction digits as Avro's %s; %s", show.Quote(cell.Text()), w.schema, e.unitRemedy(finer))
		}
		e.row.Note(serde.Change{Column: w.column, Kind: serde.Cut})
	}
	return binary.AppendVarint(dst, int64(low)), nil
}

func (c *codec) unitRemedy(unit string) string {
	if c.isDerived {
		return "set " + unitProperty + " to " + unit
	}
	return "change the schema's logical type to " + unit
}
