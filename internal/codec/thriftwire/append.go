package thriftwire

import (
	"encoding/binary"
	"math"
)

// AppendField appends a field's header; its value comes next. previous is the id of the field before it in the same
// struct, or 0 for the first. A boolean field needs AppendBoolField.
func (p Protocol) AppendField(dst []byte, previous, id int16, t Type) []byte {
	if p == Binary {
		return append(dst, byte(t), byte(id>>8), byte(id))
	}
	return appendCompactField(dst, previous, id, toCompact[t])
}

// AppendBoolField appends a boolean field, header and value.
func (p Protocol) AppendBoolField(dst []byte, previous, id int16, v bool) []byte {
	switch {
	case p == Binary:
		return p.AppendBool(p.AppendField(dst, previous, id, Bool), v)
	case v:
		return appendCompactField(dst, previous, id, compactTrue)
	}
	return appendCompactField(dst, previous, id, compactFalse)
}

func appendCompactField(dst []byte, previous, id int16, code byte) []byte {
	if delta := int(id) - int(previous); delta > 0 && delta <= 15 {
		return append(dst, byte(delta)<<4|code)
	}
	return binary.AppendVarint(append(dst, code), int64(id))
}

// AppendStop ends a struct.
func (Protocol) AppendStop(dst []byte) []byte { return append(dst, byte(Stop)) }

// AppendList appends the header of a list or a set.
func (p Protocol) AppendList(dst []byte, element Type, size int) []byte {
	switch {
	case p == Binary:
		return p.appendSize(append(dst, byte(element)), size)
	case size < 15:
		return append(dst, byte(size)<<4|toCompact[element])
	}
	return p.appendSize(append(dst, 15<<4|toCompact[element]), size)
}

// AppendMap appends the header of a map. Keys and values follow in turn.
func (p Protocol) AppendMap(dst []byte, key, value Type, size int) []byte {
	switch {
	case p == Binary:
		return p.appendSize(append(dst, byte(key), byte(value)), size)
	case size == 0:
		return append(dst, 0)
	}
	return append(p.appendSize(dst, size), toCompact[key]<<4|toCompact[value])
}

// AppendBool appends a boolean that is an element, a key or a map's value.
func (p Protocol) AppendBool(dst []byte, v bool) []byte {
	switch {
	case v:
		return append(dst, 1)
	case p == Binary:
		return append(dst, 0)
	}
	return append(dst, compactFalse)
}

// AppendInt appends an integer of the type t, which must hold it. An enum is an I32.
func (p Protocol) AppendInt(dst []byte, t Type, v int64) []byte {
	switch {
	case t == I8:
		return append(dst, byte(v))
	case p == Compact:
		return binary.AppendVarint(dst, v)
	case t == I16:
		return binary.BigEndian.AppendUint16(dst, uint16(v))
	case t == I32:
		return binary.BigEndian.AppendUint32(dst, uint32(v))
	}
	return binary.BigEndian.AppendUint64(dst, uint64(v))
}

// AppendDouble appends a floating-point number.
func (p Protocol) AppendDouble(dst []byte, v float64) []byte {
	if p == Binary {
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v))
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v))
}

// AppendBytes appends a string or a binary value.
func (p Protocol) AppendBytes(dst, v []byte) []byte { return append(p.appendSize(dst, len(v)), v...) }

// AppendUUID appends a UUID.
func (Protocol) AppendUUID(dst []byte, v [UUIDSize]byte) []byte { return append(dst, v[:]...) }

func (p Protocol) appendSize(dst []byte, size int) []byte {
	if p == Binary {
		return binary.BigEndian.AppendUint32(dst, uint32(size))
	}
	return binary.AppendUvarint(dst, uint64(size))
}
