package orc

import "github.com/streamserde/streamserde/serde"

// skip passes over the next value.
func (c *column) skip() {
	c.reader.countSkipped(1)
	if !c.isPresent() {
		return
	}
	switch c.kind {
	case serde.Struct:
		c.skipChildren()
	case serde.Array, serde.Map:
		c.skipElements(c.extras.next())
	case serde.Union:
		c.children[c.tag()].skip()
	case serde.Boolean:
		c.bytes.bit()
	case serde.TinyInt:
		c.bytes.byte()
	case serde.SmallInt, serde.Int, serde.BigInt, serde.Date:
		c.ints.next()
	case serde.Float:
		c.skipBytes(4)
	case serde.Double:
		c.skipBytes(8)
	case serde.Decimal:
		c.unscaled()
		c.extras.next()
	case serde.Timestamp:
		c.ints.next()
		c.extras.next()
	default:
		if c.hasDictionary {
			c.ints.next()
		} else {
			c.skipBytes(c.extras.next())
		}
	}
}

func (c *column) skipChildren() {
	for _, child := range c.children {
		if child != nil {
			child.skip()
		}
	}
}

func (c *column) skipElements(count uint64) {
	for ; count > 0 && c.reader.source.err == nil; count-- {
		c.skipChildren()
	}
}

func (c *column) skipBytes(n uint64) {
	const perValue = 32 // bytes that take about as long as a value does
	c.reader.countSkipped(n / perValue)
	c.streams[dataStream].skip(n)
}
