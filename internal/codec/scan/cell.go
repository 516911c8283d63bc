package scan

import (
	"slices"
	"unsafe"
)

// A Cell is one value of a row. It is declared here because assembly reads and writes it.
type Cell struct {
	text []byte
	cellInfo
}

// A cellInfo holds everything in a cell except its text.
type cellInfo struct {
	extent uint32
	tag    uint16
	form   Form
	isMap  bool // set only by [AppendFields], which then looks for repeated keys
}

// cell matches [Cell] and the type that package serde defines from it.
type cell interface {
	~struct {
		text []byte
		cellInfo
	}
}

// Form says what a cell holds.
type Form uint8

// The forms.
const (
	FormNull   Form = iota
	FormText        // a scalar's canonical text
	FormNested      // the head of the cells that follow
)

// TextCell returns the cell for a scalar.
func TextCell(text []byte) Cell { return Cell{text, cellInfo{form: FormText}} }

// HeadCell returns the head of a nested value, whose contents take extent cells.
func HeadCell(tag, extent int) Cell {
	return Cell{nil, cellInfo{extent: uint32(extent), tag: uint16(tag), form: FormNested}}
}

// Text returns a scalar's text.
func (c *Cell) Text() []byte { return c.text }

// Form returns the cell's form.
func (c *Cell) Form() Form { return c.form }

// Extent returns how many cells a nested value's contents take.
func (c *Cell) Extent() int { return int(c.extent) }

// Tag returns a union's tag.
func (c *Cell) Tag() int { return int(c.tag) }

// AppendFields reads the members of a row or a struct from text[at:] and appends their
// cells. It stops at the end of text, or before a member that does not fit its op.
// Next is where the next member begins, which is past the end of text if no separator
// followed the last one. It reads nothing from a text without [Slack].
func AppendFields[C cell](row []C, text []byte, at int, ops []ReadOp) (_ []C, members, next int) {
	if cap(text)-len(text) < Slack || ops[0].class == 0 {
		return row, 0, at
	}
	row = slices.Grow(row, 2*maxOps) // an item is begun only in the first half
	first := (*Cell)(unsafe.Pointer(&row[:cap(row)][len(row)]))
	count, members, next, hasMaps := readFields(text, at, ops[:min(len(ops), maxOps)], first)
	cells := unsafe.Slice(first, count)

	// Assembly must not store a pointer, because it would bypass the write barrier.
	// It has left each text's length and capacity, and the capacity says where it begins.
	base := unsafe.Pointer(unsafe.SliceData(text))
	for i := range cells {
		*(*unsafe.Pointer)(unsafe.Pointer(&cells[i].text)) = unsafe.Add(base, cap(text)-cap(cells[i].text))
	}
	for i := 0; hasMaps && i < count; i++ {
		if cells[i].isMap && mayRepeatKeys(cells[i+1:][:cells[i].extent]) {
			count, members = memberAround(cells, i)
			next = cap(text) - cap(cells[count].text)
		}
	}
	return row[:len(row)+count], members, next
}

// memberAround returns the first cell of the member that holds another, and its number.
func memberAround(cells []Cell, inner int) (start, number int) {
	for ; start+cells[start].Extent() < inner; number++ {
		start += 1 + cells[start].Extent()
	}
	return start, number
}

// mayRepeatKeys is quadratic at worst, so it leaves a large map to the slow path.
func mayRepeatKeys(entries []Cell) bool {
	const fewCells = 128
	if len(entries) > fewCells {
		return true
	}
	var seen uint64 // a bit for each hash, which saves most comparisons
	for i := 0; i < len(entries); i += 2 + entries[i+1].Extent() {
		key := entries[i].text
		start := load(unsafe.Pointer(unsafe.SliceData(key)), 0) << (64 - 8*min(len(key), 8))
		bit := uint64(1) << ((start + uint64(len(key))) * 0x9e3779b97f4a7c15 >> 58)
		for earlier := 0; seen&bit != 0 && earlier < i; earlier += 2 + entries[earlier+1].Extent() {
			if string(key) == string(entries[earlier].text) {
				return true
			}
		}
		seen |= bit
	}
	return false
}

// Value returns the canonical text for all of text, using an op that has no separator.
// It returns nil if text does not fit the op, or lacks [Slack].
func Value(text []byte, op *ReadOp) []byte {
	var value Cell
	if cap(text)-len(text) < Slack {
		return nil
	}
	if count, _, next, _ := readFields(text, 0, unsafe.Slice(op, 1), &value); count == 0 || next != len(text) {
		return nil
	}
	return text[:len(value.text)]
}

// WriteText appends the members of a row or a struct until an op declines one. It returns
// how many cells and members it wrote. It may overwrite dst's spare capacity.
func WriteText[C cell](dst []byte, ops []TextWriteOp, cells []C) (_ []byte, count, members int) {
	const usualRoom = 4096 // a member that does not fit is left to the caller
	if ops[0].action == 0 {
		return dst, 0, 0
	}
	dst = slices.Grow(dst, usualRoom)
	written, count, members := writeText(dst[len(dst):cap(dst)], ops, unsafe.Slice((*Cell)(unsafe.Pointer(unsafe.SliceData(cells))), len(cells)))
	return dst[:len(dst)+written], count, members
}
