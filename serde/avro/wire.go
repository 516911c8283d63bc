package avro

import (
	"encoding/binary"
	"math"

	"github.com/streamserde/streamserde/serde"
)

// A cursor reads Avro's binary encoding. After a fault it keeps the first error,
// and gives zeros.
type cursor struct {
	data []byte
	at   int
	err  error
}

func (c *cursor) reset(data []byte, at int) { *c = cursor{data: data, at: at} }

func (c *cursor) fail(format string, args ...any) {
	if c.err == nil {
		c.err = serde.AtOffset(c.at, serde.Bad(serde.FaultSyntax, format, args...))
	}
	c.at = len(c.data)
}

func (c *cursor) long() int64 {
	n, size := binary.Varint(c.data[c.at:]) // which is Avro's zigzag
	switch {
	case size == 0:
		c.fail("the data ends within a value")
	case size < 0:
		c.fail("a number has more than 64 bits")
	default:
		c.at += size
	}
	return n
}

func (c *cursor) int() int64 {
	n := c.long()
	if n != int64(int32(n)) {
		c.fail("an int has more than 32 bits")
	}
	return n
}

// index reads a choice among count branches or symbols.
func (c *cursor) index(what string, count int) int {
	n := c.long()
	if n < 0 || n >= int64(count) {
		c.fail("there is no %s %d, as the schema has %d", what, n, count)
		return 0
	}
	return int(n)
}

func (c *cursor) take(size int64) []byte {
	if left := len(c.data) - c.at; size < 0 || size > int64(left) {
		c.fail("a value claims %d bytes, and %d are left", size, left)
		return nil
	}
	c.at += int(size)
	return c.data[c.at-int(size) : c.at]
}

// bytes reads a string, a bytes or a fixed.
func (c *cursor) bytes(s *schema) []byte {
	if s.kind == fixedKind {
		return c.take(int64(s.size))
	}
	return c.take(c.long())
}

func (c *cursor) boolean() bool {
	b := c.take(1)
	if b != nil && b[0] > 1 {
		c.fail("a boolean is %d, and not 0 or 1", b[0])
	}
	return b != nil && b[0] == 1
}

func (c *cursor) float() float64 {
	if b := c.take(4); b != nil {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return 0
}

func (c *cursor) double() float64 {
	if b := c.take(8); b != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// items returns the count of an array's or a map's next block, which is zero at its end.
func (c *cursor) items() int64 {
	count := c.long()
	if count < 0 {
		if count = -count; c.long() < 0 || count < 0 { // the block's size is not needed, as each item is checked
			c.fail("a block has a negative count or size")
		}
	}
	if c.err != nil {
		return 0
	}
	return count
}

var mapKey = &schema{kind: stringKind}

// skip passes over a value that may nest so many more levels. Each step takes a byte,
// at some depth, so the data bounds the work.
func (c *cursor) skip(s *schema, levels int) {
	if levels < 0 && s.kind >= recordKind && s.kind != unionKind && c.err == nil {
		c.err = serde.Bad(serde.FaultLimit, "a field that the table leaves out nests deeper than limits.nesting")
	}
	if c.err != nil {
		return
	}
	switch s.kind {
	case nullKind:
	case booleanKind:
		c.boolean()
	case intKind, longKind, enumKind:
		c.long()
	case floatKind:
		c.take(4)
	case doubleKind:
		c.take(8)
	case bytesKind, stringKind, fixedKind:
		c.bytes(s)
	case recordKind:
		for i := 0; i < len(s.stored) && c.err == nil; i++ {
			c.skip(s.stored[i], levels-1)
		}
	case arrayKind, mapKind:
		c.skipItems(s, levels-1)
	case unionKind:
		i := c.index("branch", len(s.branches))
		if c.err == nil {
			c.skip(s.branches[i], levels)
		}
	}
}

func (c *cursor) skipItems(s *schema, levels int) {
	for count := c.items(); count > 0; count = c.items() {
		for ; count > 0 && c.err == nil && (s.kind == mapKind || !s.item.isEmpty); count-- {
			if s.kind == mapKind {
				c.bytes(mapKey)
			}
			c.skip(s.item, levels)
		}
	}
}

func appendBytes(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}
