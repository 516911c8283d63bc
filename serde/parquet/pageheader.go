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
	p.fields(func(f wire.Field) bool {
		switch f {
		case i32Field(1):
			h.kind = pageKind(p.size())
		case i32Field(2):
			h.plainSize = p.size()
		case i32Field(3):
			h.size = p.size()
		case i32Field(4):
			h.checksum, h.hasChecksum = uint32(p.I32()), true
		case structField(5):
			described = pageData
			h.parseFirstVersion(p)
		case structField(7):
			described = pageDictionary
			h.parseFirstVersion(p)
		case structField(8):
			described = pageDataV2
			h.parseSecondVersion(p)
		default:
			return false
		}
		return true
	})
	const indexPage = 1 // which was never defined, and is passed over
	if h.kind < 0 || h.kind != described && h.kind != indexPage {
		p.Corrupt("a page's header does not fit its kind")
	}
}

// parseFirstVersion serves for a dictionary's header too, which begins in the same way.
func (h *pageHeader) parseFirstVersion(p *parser) {
	p.fields(func(f wire.Field) bool {
		switch f {
		case i32Field(1):
			h.count = p.size()
		case i32Field(2):
			h.encoding = encoding(p.I32())
		case i32Field(3):
			h.defEncoding = encoding(p.I32())
		case i32Field(4):
			h.repEncoding = encoding(p.I32())
		default:
			return false
		}
		return true
	})
}

func (h *pageHeader) parseSecondVersion(p *parser) {
	p.fields(func(f wire.Field) bool {
		switch f {
		case i32Field(1):
			h.count = p.size()
		case i32Field(4):
			h.encoding = encoding(p.I32())
		case i32Field(5):
			h.defBytes = p.size()
		case i32Field(6):
			h.repBytes = p.size()
		case boolField(7):
			h.uncompressed = !p.Bool()
		default:
			return false
		}
		return true
	})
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
