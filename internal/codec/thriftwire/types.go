// Package thriftwire reads and appends the pieces of Thrift's compact and binary protocols, over byte slices and
// without allocating. It knows no schema: the caller walks the structs that it expects.
//
//	r := thriftwire.NewReader(thriftwire.Compact, data)
//	for f := r.Field(0); f.Type != thriftwire.Stop; f = r.Field(f.ID) {
//		switch f {
//		case thriftwire.Field{ID: 1, Type: thriftwire.I64}:
//			rows = r.I64()
//		default:
//			r.Skip(f.Type, 64)
//		}
//	}
//	err := r.Err()
package thriftwire

import (
	"errors"
	"fmt"
)

// Protocol is one of Thrift's encodings.
type Protocol uint8

// The protocols. The zero value is the compact one.
const (
	Compact Protocol = iota
	Binary
)

func (p Protocol) String() string {
	if p == Binary {
		return "binary"
	}
	return "compact"
}

// Type is a wire type, numbered as in the binary protocol.
type Type uint8

// The wire types. Stop ends a struct, and String also carries bytes.
const (
	Stop   Type = 0
	Bool   Type = 2
	I8     Type = 3
	Double Type = 4
	I16    Type = 6
	I32    Type = 8
	I64    Type = 10
	String Type = 11
	Struct Type = 12
	Map    Type = 13
	Set    Type = 14
	List   Type = 15
	UUID   Type = 16
)

// UUIDSize is the length of a UUID in both protocols.
const UUIDSize = 16

// The compact protocol puts a boolean field's value in the place of its type.
const (
	compactTrue  = 1
	compactFalse = 2
)

var (
	typeNames = [...]string{
		Stop: "stop", Bool: "bool", I8: "i8", Double: "double", I16: "i16", I32: "i32", I64: "i64",
		String: "string", Struct: "struct", Map: "map", Set: "set", List: "list", UUID: "uuid",
	}
	// binarySizes holds the fewest bytes that a value takes in the binary protocol, and 0 for what is no value's type.
	binarySizes = [256]uint8{Bool: 1, I8: 1, Double: 8, I16: 2, I32: 4, I64: 8, String: 4, Struct: 1, Map: 6, Set: 5, List: 5, UUID: UUIDSize}
	fromCompact = [16]Type{Stop, Bool, Bool, I8, I16, I32, I64, Double, String, List, Set, Map, Struct, UUID}
	toCompact   = [...]byte{Bool: compactTrue, I8: 3, I16: 4, I32: 5, I64: 6, Double: 7, String: 8, List: 9, Set: 10, Map: 11, Struct: 12, UUID: 13}
)

func (t Type) String() string {
	if int(t) < len(typeNames) && typeNames[t] != "" {
		return typeNames[t]
	}
	return fmt.Sprintf("type %d", uint8(t))
}

// Field is the header of one of a struct's fields.
type Field struct {
	ID   int16
	Type Type
}

// The kinds of failure, for errors.Is.
var (
	// ErrShort means that more bytes might have made the input whole.
	ErrShort = errors.New("cut short")
	// ErrCorrupt means that no further bytes could.
	ErrCorrupt = errors.New("corrupt")
	// ErrDepth means that Skip met more levels than it was allowed.
	ErrDepth = errors.New("nested too deeply")
)

// Error says where and why reading stopped.
type Error struct {
	Kind   error // ErrShort, ErrCorrupt or ErrDepth
	Offset int
	Reason string // may be empty
}

func (e *Error) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("%v at byte %d", e.Kind, e.Offset)
	}
	return fmt.Sprintf("%v at byte %d: %s", e.Kind, e.Offset, e.Reason)
}

func (e *Error) Unwrap() error { return e.Kind }
