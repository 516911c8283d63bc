// Package thriftidl reads the types that a .thrift file defines.
package thriftidl

import (
	"fmt"

	"github.com/streamserde/streamserde/internal/codec/thriftwire"
)

// Kind is one of Thrift's types, without its parameters.
type Kind uint8

// The kinds. An exception is a Struct.
const (
	Bool Kind = iota + 1
	I8
	I16
	I32
	I64
	Double
	String
	Binary
	UUID
	Enum
	List
	Set
	Map
	Struct
	Union
)

var kinds = [...]struct {
	name string
	wire thriftwire.Type
}{
	Bool: {"bool", thriftwire.Bool}, I8: {"i8", thriftwire.I8}, I16: {"i16", thriftwire.I16}, I32: {"i32", thriftwire.I32},
	I64: {"i64", thriftwire.I64}, Double: {"double", thriftwire.Double}, String: {"string", thriftwire.String},
	Binary: {"binary", thriftwire.String}, UUID: {"uuid", thriftwire.UUID}, Enum: {"enum", thriftwire.I32},
	List: {"list", thriftwire.List}, Set: {"set", thriftwire.Set}, Map: {"map", thriftwire.Map},
	Struct: {"struct", thriftwire.Struct}, Union: {"union", thriftwire.Struct},
}

func (k Kind) String() string { return kinds[k].name }

// Wire returns the kind's wire type.
func (k Kind) Wire() thriftwire.Type { return kinds[k].wire }

// Holds reports whether n is in the range of an integer kind or an enum.
func (k Kind) Holds(n int64) bool {
	switch k {
	case I8:
		return n == int64(int8(n))
	case I16:
		return n == int64(int16(n))
	case I64:
		return true
	default:
		return n == int64(int32(n))
	}
}

// A Type has its typedefs resolved. A struct or a union may hold itself.
type Type struct {
	Kind   Kind
	Name   string      // of an enum, a struct or a union
	Key    *Type       // of a map
	Elem   *Type       // of a list or a set, or a map's value
	Fields []Field     // of a struct or a union, as declared
	Values []EnumValue // of an enum, as declared
}

// String returns t as a field would declare it.
func (t *Type) String() string {
	switch {
	case t.Name != "":
		return t.Name
	case t.Kind == Map:
		return fmt.Sprintf("map<%s, %s>", t.Key, t.Elem)
	case t.Elem != nil:
		return fmt.Sprintf("%s<%s>", t.Kind, t.Elem)
	default:
		return t.Kind.String()
	}
}

// A Field is a member of a struct or a union.
type Field struct {
	ID       int16
	Name     string
	Type     *Type
	Required bool
	Default  []byte // in the binary protocol; nil if there is none
	At       Place
}

// An EnumValue is one of an enum's names.
type EnumValue struct {
	Name   string
	Number int32
}

// A Place is a line of a file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Errorf returns an error that begins with the place.
func (p Place) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", p, fmt.Sprintf(format, args...))
}
