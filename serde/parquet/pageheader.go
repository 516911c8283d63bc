package parquet

import wire "github.com/streamserde/streamserde/internal/codec/thriftwire"

// A pageHeader holds what is needed of all three kinds.
type pageHeader struct {
	kind            pageKind
	plainSize, size int
	checksum        uint32
	hasChecksum     bool

	count    int // of a dictionary's values, or of a data page's entries, nulls included
	encoding encoding

	defEncoding, repEncoding encoding // in version 1
	defBytes, repBytes       int      // in version 2, where levels are never compressed
	uncompressed             bool     // in version 2
}

func (h *pageHeader) parse(p *parser) {
	*h = pageHeader{kind: -1}
	described := pageKind(-1)
	p.read(
		sizeField(1, &h.kind),
		sizeField(2, &h.plainSize),
		sizeField(3, &h.size),
		on(4, wire.I32, func(p *parser) { h.checksum, h.hasChecksum = uint32(p.I32()), true }),
		on(5, wire.Struct, func(p *parser) { described = h.parseDetails(p, pageData) }),
		on(7, wire.Struct, func(p *parser) { described = h.parseDetails(p, pageDictionary) }),
		on(8, wire.Struct, func(p *parser) { described = h.parseDetails(p, pageDataV2) }),
	)
	const indexPage = 1 // which was never defined, and is passed over
	if h.kind < 0 || h.kind != described && h.kind != indexPage {
		p.Corrupt("a page's header does not fit its kind")
	}
}

// parseDetails reads the part of the header that is for one kind of page, and returns that kind.
func (h *pageHeader) parseDetails(p *parser, kind pageKind) pageKind {
	if kind != pageDataV2 { // a dictionary's begins as that of version 1 does
		p.read(sizeField(1, &h.count), i32Field(2, &h.encoding), i32Field(3, &h.defEncoding), i32Field(4, &h.repEncoding))
		return kind
	}
	p.read(
		sizeField(1, &h.count),
		i32Field(4, &h.encoding),
		sizeField(5, &h.defBytes),
		sizeField(6, &h.repBytes),
		on(7, wire.Bool, func(p *parser) { h.uncompressed = !p.Bool() }),
	)
	return kind
}

// build writes the header of a dictionary or of a data page of version 1.
func (h *pageHeader) build(b *builder) {
	b.i32(1, int(h.kind))
	b.i32(2, h.plainSize)
	b.i32(3, h.size)
	if h.hasChecksum {
		b.i32(4, int(int32(h.checksum)))
	}
	id := int16(5)
	if h.kind == pageDictionary {
		id = 7
	}
	b.member(id, func() {
		b.i32(1, h.count)
		b.i32(2, int(h.encoding))
		if h.kind == pageData {
			b.i32(3, int(encodingRLE))
			b.i32(4, int(encodingRLE))
		}
	})
}
