package scan

import (
	"slices"
	"unsafe"
)

// A Mould is how to write a value or a null in Avro's binary encoding. The zero mould
// writes none. A nested value takes several.
type Mould struct {
	order [16]byte // of a number's digits; see digitOrders

	// These are in bytes: the way from a head to its value's last mould, and that from a
	// tail back to its first item.
	skip, loop uint32
	unit       uint32 // a timestamp's ticks in a second
	member     uint32 // of the row, counting from 0

	casting casting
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

// NewBranches takes the places in a union of a value's type and of null. One that is
// negative is not there. It reports false for one that takes more than a byte.
func NewBranches(value, null int) (_ Branches, usable bool) {
	b := Branches{branch: uint8(2 * value), null: uint8(2 * null), takesNull: null >= 0}
	if value >= 0 {
		b.branchLength = 1
	}
	return b, max(value, null) < 64
}

type casting uint8

// The assembly relies on their order.
const (
	castText casting = iota + 1
	castInteger
	castDecimal
	castDouble
	castDate
	castTimestamp
	castBoolean
	castStruct
	castItems
	castTail
)

const (
	mouldSize = int(unsafe.Sizeof(Mould{}))

	// packRoom is the room that a value needs beyond its text.
	packRoom      = 2 * Chunk
	mostOpenItems = 8
	mostNumber    = 16 // the length of the longest number's text
)

// digitOrders say, for each scale, where each of 16 digits stands in a number, counting back
// from its end and passing over the point.
var digitOrders = func() (orders [mostNumber][16]byte) {
	for scale := range orders {
		for i := range orders[scale] {
			if orders[scale][i] = byte(i - 16); scale > 0 && i < 16-scale {
				orders[scale][i]--
			}
		}
	}
	return orders
}()

//nolint:unused // the assembly reads them
var (
	powersOfTen = [mostNumber]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
	// daysFromMarch is by month. A year that begins in March ends with its leap day.
	daysFromMarch = [16]uint16{1: 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275}
)

// ScalarMould returns the mould for a string or bytes, an int or a long, a double, a boolean or a date.
func ScalarMould(class Class, b Branches) []Mould {
	castings := map[Class]casting{Text: castText, Exact: castInteger, Float: castDouble, Boolean: castBoolean, Date: castDate}
	return []Mould{{casting: castings[class], order: digitOrders[0], Branches: b}}
}

// DecimalMould returns the mould for a decimal in bytes, or none.
func DecimalMould(scale int, b Branches) []Mould {
	if scale >= len(digitOrders) {
		return nil
	}
	return []Mould{{casting: castDecimal, order: digitOrders[scale], Branches: b}}
}

// TimestampMould returns the mould for a time that is counted to so many fraction digits, from 1 to 6.
func TimestampMould(digits int, b Branches) []Mould {
	const whole = len("2006-01-02 15:04:05.")
	m := Mould{casting: castTimestamp, unit: uint32(powersOfTen[digits]), longest: uint8(whole + digits), Branches: b}
	for i, back := range digitOrders[digits] { // as for seconds with all those digits
		m.order[i] = back + byte(len("05.")+digits)
	}
	return []Mould{m}
}

// NestedMoulds returns those for a value, given those for its members, its item, or its key and item.
func NestedMoulds(kind Nesting, contents []Mould, b Branches) []Mould {
	moulds := slices.Concat([]Mould{{casting: castStruct, Branches: b}}, contents)
	head := &moulds[0]
	head.depth = slices.MaxFunc(contents, func(a, b Mould) int { return int(a.depth) - int(b.depth) }).depth
	if kind != Struct {
		head.casting, head.depth = castItems, head.depth+1
		moulds = append(moulds, Mould{casting: castTail, loop: uint32(len(contents) * mouldSize)})
	}
	moulds[0].skip = uint32((len(moulds) - 1) * mouldSize)
	if moulds[0].depth > mostOpenItems || slices.ContainsFunc(contents, func(m Mould) bool { return m.casting == 0 }) {
		return nil
	}
	return moulds
}

// A Packer holds the moulds for the members of a row.
type Packer struct {
	moulds []Mould // with a zero one at the end
	starts []int
}

// NewPacker takes each member's moulds. One with none is left to the complete routine.
func NewPacker(members [][]Mould) *Packer {
	p := new(Packer)
	for i, member := range append(slices.Clip(members), nil) {
		start := len(p.moulds)
		p.starts, p.moulds = append(p.starts, start), append(p.moulds, OrNone(member)...)
		p.moulds[start].beginsMember = true
		for j := start; j < len(p.moulds); j++ {
			p.moulds[j].member = uint32(i)
		}
	}
	return p
}

// Pack appends a row's members, from one on, for as long as their moulds serve. It counts
// the cells that it took, and returns the next member. It may overwrite dst's spare capacity
// beyond the result. Where there is no assembly it takes none.
func Pack[C cell](dst []byte, p *Packer, member int, cells []C) (_ []byte, count, next int) {
	const usualRoom = 4096 // a member that does not fit is left to the caller
	dst = slices.Grow(dst, usualRoom)
	written, count, next := pack(dst[len(dst):cap(dst)], &p.moulds[p.starts[member]], unsafe.Slice((*Cell)(unsafe.Pointer(unsafe.SliceData(cells))), len(cells)))
	return dst[:len(dst)+written], count, next
}
