package scan

import (
	"slices"
	"unsafe"
)

// An AvroWriteOp writes a value or a null in Avro's binary encoding. The zero op
// declines every value. A nested value takes several.
type AvroWriteOp struct {
	order [16]byte // of a number's digits; see digitOrders

	// These are distances in bytes: from a head to its value's last op, and from a
	// tail back to its first item.
	skip, loop uint32
	unit       uint32 // a timestamp's ticks in a second
	member     uint32 // of the row, counting from 0

	kind    avroKind
	longest uint8 // of a timestamp's text
	depth   uint8 // of the arrays and maps that a head's value opens
	Branches
	beginsMember bool
}

// Branches are the bytes that say which of a union's types follows.
type Branches struct {
	branch, branchLength uint8
	null                 uint8
	takesNull            bool
}

// NewBranches takes the union indexes of a value's type and of null, negative for one
// that is absent. It reports false if an index needs more than one byte.
func NewBranches(value, null int) (_ Branches, usable bool) {
	b := Branches{branch: uint8(2 * value), null: uint8(2 * null), takesNull: null >= 0}
	if value >= 0 {
		b.branchLength = 1
	}
	return b, max(value, null) < 64
}

type avroKind uint8

// The assembly relies on their order.
const (
	avroText avroKind = iota + 1
	avroInteger
	avroDecimal
	avroDouble
	avroDate
	avroTimestamp
	avroBoolean
	avroStruct
	avroItems
	avroTail
)

const (
	avroWriteOpSize = int(unsafe.Sizeof(AvroWriteOp{}))

	// avroRoom is the room that a value needs beyond its text.
	avroRoom     = 2 * Chunk
	maxOpenItems = 8
	maxNumber    = 16 // the length of the longest number's text
)

// digitOrders say, for each scale, where each of 16 digits stands in a number, counting back
// from its end and passing over the point.
var digitOrders = func() (orders [maxNumber][16]byte) {
	for scale := range orders {
		for i := range orders[scale] {
			orders[scale][i] = byte(i - 16)
			if scale > 0 && i < 16-scale {
				orders[scale][i]--
			}
		}
	}
	return orders
}()

//nolint:unused // the assembly reads them
var (
	powersOfTen = [maxNumber]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
	// daysFromMarch is by month. A year that begins in March ends with its leap day.
	daysFromMarch = [16]uint16{1: 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275}
)

// AvroScalarOps returns the op for a string or bytes, an int or a long, a double, a boolean or a date.
func AvroScalarOps(class Class, b Branches) []AvroWriteOp {
	kinds := map[Class]avroKind{Text: avroText, Exact: avroInteger, Float: avroDouble, Boolean: avroBoolean, Date: avroDate}
	return []AvroWriteOp{{kind: kinds[class], order: digitOrders[0], Branches: b}}
}

// AvroDecimalOps returns the op for a decimal in bytes, or none.
func AvroDecimalOps(scale int, b Branches) []AvroWriteOp {
	if scale >= len(digitOrders) {
		return nil
	}
	return []AvroWriteOp{{kind: avroDecimal, order: digitOrders[scale], Branches: b}}
}

// AvroTimestampOps returns the op for a time that is counted to so many fraction digits, from 1 to 6.
func AvroTimestampOps(digits int, b Branches) []AvroWriteOp {
	const whole = len("2006-01-02 15:04:05.")
	m := AvroWriteOp{kind: avroTimestamp, unit: uint32(powersOfTen[digits]), longest: uint8(whole + digits), Branches: b}
	for i, back := range digitOrders[digits] { // as for seconds with all those digits
		m.order[i] = back + byte(len("05.")+digits)
	}
	return []AvroWriteOp{m}
}

// AvroNestedOps returns the ops for a nested value, given those for its members, its item, or its key and item.
func AvroNestedOps(kind Nesting, contents []AvroWriteOp, b Branches) []AvroWriteOp {
	ops := slices.Concat([]AvroWriteOp{{kind: avroStruct, Branches: b}}, contents)
	head := &ops[0]
	head.depth = slices.MaxFunc(contents, func(a, b AvroWriteOp) int { return int(a.depth) - int(b.depth) }).depth
	if kind != Struct {
		head.kind, head.depth = avroItems, head.depth+1
		ops = append(ops, AvroWriteOp{kind: avroTail, loop: uint32(len(contents) * avroWriteOpSize)})
	}
	ops[0].skip = uint32((len(ops) - 1) * avroWriteOpSize)
	if ops[0].depth > maxOpenItems || slices.ContainsFunc(contents, func(m AvroWriteOp) bool { return m.kind == 0 }) {
		return nil
	}
	return ops
}

// An AvroProgram holds the ops for the members of a row.
type AvroProgram struct {
	ops    []AvroWriteOp // with a zero one at the end
	starts []int
}

// NewAvroProgram takes each member's ops. A member with none is left to the slow path.
func NewAvroProgram(members [][]AvroWriteOp) *AvroProgram {
	p := new(AvroProgram)
	for i, member := range append(slices.Clip(members), nil) {
		start := len(p.ops)
		p.starts, p.ops = append(p.starts, start), append(p.ops, OrNone(member)...)
		p.ops[start].beginsMember = true
		for j := start; j < len(p.ops); j++ {
			p.ops[j].member = uint32(i)
		}
	}
	return p
}

// WriteAvro appends a row's members, starting at member, until an op declines one. It
// returns how many cells it wrote, and the next member. It may overwrite dst's spare
// capacity. Without assembly it writes nothing.
func WriteAvro[C cell](dst []byte, p *AvroProgram, member int, cells []C) (_ []byte, count, next int) {
	const usualRoom = 4096 // a member that does not fit is left to the caller
	dst = slices.Grow(dst, usualRoom)
	written, count, next := writeAvro(dst[len(dst):cap(dst)], &p.ops[p.starts[member]], unsafe.Slice((*Cell)(unsafe.Pointer(unsafe.SliceData(cells))), len(cells)))
	return dst[:len(dst)+written], count, next
}
