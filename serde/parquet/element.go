package parquet

import (
	"slices"

	wire "github.com/streamserde/streamserde/internal/codec/thriftwire"
)

// An element is one node of a schema, as the footer lists them: depth first.
type element struct {
	name       string
	physical   physical
	length     int // of a fixed-length array
	repetition repetition
	children   int
	annotation
	precision, scale int
}

func (e *element) parse(p *parser) {
	*e = element{physical: typeGroup}
	var converted annotation
	p.fields(func(f wire.Field) bool {
		switch f {
		case i32Field(1):
			e.physical = physical(p.size())
		case i32Field(2):
			e.length = int(p.I32())
		case i32Field(3):
			e.repetition = repetition(p.size())
		case stringField(4):
			e.name = string(p.Bytes())
		case i32Field(5):
			e.children = p.size()
		case i32Field(6):
			if number := p.size(); number < len(convertedTypes) {
				converted = convertedTypes[number]
			}
		case i32Field(7):
			e.scale = int(p.I32())
		case i32Field(8):
			e.precision = int(p.I32())
		case structField(10):
			p.fields(func(f wire.Field) bool { return e.parseLogical(p, f) })
		default:
			return false
		}
		return true
	})
	if e.logical == logicalNone {
		e.annotation = converted
	}
}

func (e *element) parseLogical(p *parser, choice wire.Field) bool {
	if choice.Type != wire.Struct {
		return false
	}
	e.annotation = annotation{logical: logical(choice.ID)}
	p.fields(func(f wire.Field) bool {
		switch {
		case e.logical == logicalDecimal && f == i32Field(1):
			e.scale = int(p.I32())
		case e.logical == logicalDecimal && f == i32Field(2):
			e.precision = int(p.I32())
		case e.logical == logicalInteger && f == wire.Field{ID: 1, Type: wire.I8}:
			e.bits = p.I8()
		case e.logical == logicalInteger && f == boolField(2):
			e.unsigned = !p.Bool()
		case (e.logical == logicalTime || e.logical == logicalTimestamp) && f == structField(2):
			p.fields(func(unit wire.Field) bool {
				e.unit = timeUnit(unit.ID)
				return false
			})
		default:
			return false
		}
		return true
	})
	return true
}

// build annotates in both ways, so that old readers and new ones understand.
func (e *element) build(b *builder, isRoot bool) {
	if e.physical != typeGroup {
		b.i32(1, int(e.physical))
	}
	if e.physical == typeFixed {
		b.i32(2, e.length)
	}
	if !isRoot {
		b.i32(3, int(e.repetition))
	}
	b.text(4, e.name)
	if e.physical == typeGroup {
		b.i32(5, e.children)
	}
	if number := slices.Index(convertedTypes, e.annotation); number >= 0 {
		b.i32(6, number)
	}
	if e.logical == logicalDecimal {
		b.i32(7, e.scale)
		b.i32(8, e.precision)
	}
	if e.logical != logicalNone {
		b.member(10, func() { b.member(int16(e.logical), func() { e.buildLogical(b) }) })
	}
}

func (e *element) buildLogical(b *builder) {
	switch e.logical {
	case logicalDecimal:
		b.i32(1, e.scale)
		b.i32(2, e.precision)
	case logicalInteger:
		b.out = wire.Compact.AppendI8(b.field(1, wire.I8), e.bits)
		b.flag(2, !e.unsigned)
	case logicalTimestamp:
		b.flag(1, false) // not adjusted to UTC, so that no reader moves it to its own zone
		b.member(2, func() { b.member(int16(e.unit), noFields) })
	default:
	}
}
