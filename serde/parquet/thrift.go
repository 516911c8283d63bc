package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	wire "github.com/streamserde/streamserde/internal/codec/thriftwire"
)

// A parser reads the structs of Parquet's metadata.
type parser struct{ wire.Reader }

// fields calls take for each field of a struct, and skips those that it declines.
func (p *parser) fields(take func(wire.Field) bool) {
	for f := p.Field(0); f.Type != wire.Stop; f = p.Field(f.ID) {
		if !take(f) {
			p.skip(f.Type)
		}
	}
}

func (p *parser) skip(t wire.Type) {
	const deepest = 16 // twice what the specification has
	p.Skip(t, deepest)
}

// structs reads the header of a list of structs, and returns their number.
func (p *parser) structs() int {
	element, count := p.List()
	if count > 0 && element != wire.Struct {
		p.Corrupt("a list holds the wrong type")
		return 0
	}
	return count
}

// size reads an i32 that cannot be negative.
func (p *parser) size() int {
	n := p.I32()
	if n < 0 {
		p.Corrupt("a size is negative")
		return 0
	}
	return int(n)
}

// A fieldReader reads the value of one of a struct's fields.
type fieldReader struct {
	wire.Field
	read func(*parser)
}

// read reads a struct's known fields, and skips the others.
func (p *parser) read(known ...fieldReader) {
	p.fields(func(f wire.Field) bool {
		for _, candidate := range known {
			if candidate.Field == f {
				candidate.read(p)
				return true
			}
		}
		return false
	})
}

func on(id int16, t wire.Type, read func(*parser)) fieldReader {
	return fieldReader{wire.Field{ID: id, Type: t}, read}
}

func i32Field[T ~int | ~int32](id int16, into *T) fieldReader {
	return on(id, wire.I32, func(p *parser) { *into = T(p.I32()) })
}

func sizeField[T ~int | ~int32](id int16, into *T) fieldReader {
	return on(id, wire.I32, func(p *parser) { *into = T(p.size()) })
}

func i64Field(id int16, into *int64) fieldReader {
	return on(id, wire.I64, func(p *parser) { *into = p.I64() })
}

// A window parses a stretch of a file piece by piece, as Thrift's structs do not say
// how long they are.
type window struct {
	file    io.ReaderAt
	at, end int64
	step    int    // the least that is read at once
	ahead   []byte // what has been read, from at on
	room    []byte
	parser  parser
}

// maxStructBytes bounds a page's header, or one row group's part of the footer.
const maxStructBytes = 64 << 20

// parse runs read on what comes next, and again on more of it while that is too little.
func (w *window) parse(read func(*parser)) error {
	for {
		w.parser.Reader = wire.NewReader(wire.Compact, w.ahead)
		if len(w.ahead) > 0 || w.at >= w.end {
			read(&w.parser)
			if !w.parser.Failed() {
				w.ahead, w.at = w.ahead[w.parser.Offset():], w.at+int64(w.parser.Offset())
				return nil
			}
			if err := w.parser.Err(); !errors.Is(err, wire.ErrShort) || w.at+int64(len(w.ahead)) >= w.end {
				return corrupt("the metadata from byte %d on is %v", w.at, err)
			}
		}
		if len(w.ahead) >= maxStructBytes {
			return fmt.Errorf("the metadata at byte %d is past the limit of %d MiB for one piece", w.at, maxStructBytes>>20)
		}
		size := int(min(w.end-w.at, int64(max(w.step, 2*len(w.ahead))), maxStructBytes))
		w.room = slices.Grow(w.room[:0], size)[:size]
		if err := readAt(w.file, w.room, w.at); err != nil {
			return err
		}
		w.ahead = w.room
	}
}

func (w *window) seek(at, end int64) { w.at, w.end, w.ahead = at, end, nil }

// readAt fills room. Its error cannot pass for the end of the rows.
func readAt(file io.ReaderAt, room []byte, at int64) error {
	switch n, err := file.ReadAt(room, at); {
	case n == len(room):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the Parquet file is cut short at byte %d", at+int64(n))
	default:
		return err
	}
}

func corrupt(format string, args ...any) error {
	return fmt.Errorf("the Parquet file is corrupt: "+format, args...)
}

// A builder appends a struct's fields, in rising order.
type builder struct {
	out  []byte
	last int16
}

func (b *builder) field(id int16, t wire.Type) []byte {
	out := wire.Compact.AppendField(b.out, b.last, id, t)
	b.last = id
	return out
}

func (b *builder) integer(id int16, t wire.Type, n int64) {
	b.out = wire.Compact.AppendInt(b.field(id, t), t, n)
}

func (b *builder) bytes(id int16, v []byte) {
	b.out = wire.Compact.AppendBytes(b.field(id, wire.String), v)
}

func (b *builder) i32(id int16, n int)     { b.integer(id, wire.I32, int64(int32(n))) }
func (b *builder) i64(id int16, n int64)   { b.integer(id, wire.I64, n) }
func (b *builder) text(id int16, v string) { b.bytes(id, []byte(v)) }

func (b *builder) flag(id int16, v bool) {
	b.out, b.last = wire.Compact.AppendBoolField(b.out, b.last, id, v), id
}

// list begins a list, whose elements the caller appends.
func (b *builder) list(id int16, element wire.Type, size int) {
	b.out = wire.Compact.AppendList(b.field(id, wire.List), element, size)
}

// member appends a field that is a struct.
func (b *builder) member(id int16, contents func()) {
	b.out = b.field(id, wire.Struct)
	b.whole(contents)
}

// whole appends a struct that is no field.
func (b *builder) whole(contents func()) {
	outer := b.last
	b.last = 0
	contents()
	b.out, b.last = wire.Compact.AppendStop(b.out), outer
}

func noFields() {}
