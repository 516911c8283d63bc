package thriftidl

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/thriftwire"
)

// maxDefaultBytes bounds a default's size, since constants can refer to one another.
const maxDefaultBytes = 1 << 20

// A constantWriter puts a value into the binary protocol.
type constantWriter struct{ out []byte }

const protocol = thriftwire.Binary

func (w *constantWriter) write(doc *document, c *constant, typ *Type, depth int) error {
	if depth > maxDepth {
		return c.at.Errorf("the value refers to itself, or is nested more than %d levels deep", maxDepth)
	}
	if len(w.out) > maxDefaultBytes {
		return c.at.Errorf("the value is part of a default of more than %d MiB", maxDefaultBytes>>20)
	}
	if owner, local := doc.scopeOf(c.text); c.kind == word && owner.constants[local] != nil {
		return w.write(owner, owner.constants[local], typ, depth+1)
	}
	switch {
	case c.is("[") && (typ.Kind == List || typ.Kind == Set), c.is("{") && typ.Kind == Set && len(c.items) == 0:
		w.out = protocol.AppendList(w.out, typ.Elem.Kind.Wire(), len(c.items))
		return w.writeItems(doc, c.items, depth, typ.Elem)
	case c.is("{") && typ.Kind == Map:
		w.out = protocol.AppendMap(w.out, typ.Key.Kind.Wire(), typ.Elem.Kind.Wire(), len(c.items)/2)
		return w.writeItems(doc, c.items, depth, typ.Key, typ.Elem)
	case c.is("{") && (typ.Kind == Struct || typ.Kind == Union):
		return w.writeFields(doc, c.items, depth, typ)
	case w.writeScalar(doc, c.token, typ):
		return nil
	default:
		return c.at.Errorf("%s is no value of the type %s", c.token, typ)
	}
}

// writeItems writes the items, cycling through types.
func (w *constantWriter) writeItems(doc *document, items []*constant, depth int, types ...*Type) error {
	for i, item := range items {
		if err := w.write(doc, item, types[i%len(types)], depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (w *constantWriter) writeFields(doc *document, items []*constant, depth int, typ *Type) error {
	for pair := range slices.Chunk(items, 2) {
		i := slices.IndexFunc(typ.Fields, func(f Field) bool { return f.Name == pair[0].text })
		if i < 0 {
			return pair[0].at.Errorf("%s has no field %s", typ, pair[0].token)
		}
		f := typ.Fields[i]
		w.out = protocol.AppendField(w.out, 0, f.ID, f.Type.Kind.Wire())
		if err := w.write(doc, pair[1], f.Type, depth+1); err != nil {
			return err
		}
	}
	w.out = protocol.AppendStop(w.out)
	return nil
}

// writeScalar reports whether t is a value of the type.
func (w *constantWriter) writeScalar(doc *document, t token, typ *Type) bool {
	n, isInteger := integerOf(doc, t, typ)
	switch typ.Kind {
	case Bool:
		w.out = protocol.AppendBool(w.out, n != 0)
		return isInteger
	case I8, I16, I32, I64, Enum:
		w.out = protocol.AppendInt(w.out, typ.Kind.Wire(), n)
		return isInteger && typ.Kind.Holds(n)
	case Double:
		value, err := strconv.ParseFloat(t.text, 64)
		if isInteger {
			value = float64(n)
		}
		w.out = protocol.AppendDouble(w.out, value)
		return isInteger || t.kind == number && err == nil
	case String, Binary:
		w.out = protocol.AppendBytes(w.out, []byte(t.text))
		return t.kind == literal
	case UUID:
		id, ok := ParseUUID([]byte(strings.Trim(t.text, "{}")))
		w.out = protocol.AppendUUID(w.out, id)
		return ok
	default:
		return false
	}
}

// integerOf reads a number, true, false or the name of an enum's value.
func integerOf(doc *document, t token, typ *Type) (int64, bool) {
	switch {
	case t.kind == number:
		return parseInteger(t.text)
	case t.is("true"):
		return 1, true
	case t.is("false"), t.kind != word:
		return 0, t.kind == word
	}
	values, dot := typ.Values, strings.LastIndexByte(t.text, '.')
	if dot >= 0 && typ.Kind != Enum {
		if owner, local := doc.scopeOf(t.text[:dot]); owner.types[local] != nil && owner.types[local].kind == Enum {
			values = owner.types[local].values
		}
	}
	i := slices.IndexFunc(values, func(v EnumValue) bool { return v.Name == t.text[dot+1:] })
	if i < 0 {
		return 0, false
	}
	return int64(values[i].Number), true
}

// hyphens are the places of the hyphens in a UUID's text.
var hyphens = [...]int{8, 13, 18, 23}

// ParseUUID reads a UUID's usual text, in any letter case.
func ParseUUID(text []byte) (id [thriftwire.UUIDSize]byte, ok bool) {
	if len(text) != 2*len(id)+len(hyphens) {
		return id, false
	}
	digits := make([]byte, 0, 2*thriftwire.UUIDSize)
	for i, at := range hyphens {
		if text[at] != '-' {
			return id, false
		}
		digits = append(digits, text[len(digits)+i:at]...)
	}
	_, err := hex.Decode(id[:], append(digits, text[len(digits)+len(hyphens):]...))
	return id, err == nil
}
