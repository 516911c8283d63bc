package thrift

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/thriftidl"
	"github.com/streamserde/streamserde/serde"
)

// thriftKindOf is the type that each of Hive's takes where no file says.
var thriftKindOf = [...]thriftidl.Kind{
	serde.Boolean: thriftidl.Bool, serde.TinyInt: thriftidl.I8, serde.SmallInt: thriftidl.I16, serde.Int: thriftidl.I32,
	serde.BigInt: thriftidl.I64, serde.Float: thriftidl.Double, serde.Double: thriftidl.Double, serde.Decimal: thriftidl.String,
	serde.String: thriftidl.String, serde.Varchar: thriftidl.String, serde.Char: thriftidl.String, serde.Binary: thriftidl.Binary,
	serde.Date: thriftidl.String, serde.Timestamp: thriftidl.String,
	serde.Array: thriftidl.List, serde.Map: thriftidl.Map, serde.Struct: thriftidl.Struct, serde.Union: thriftidl.Union,
}

// hiveKindOf is the type that each of Thrift's takes where no columns say.
var hiveKindOf = [...]serde.Kind{
	thriftidl.Bool: serde.Boolean, thriftidl.I8: serde.TinyInt, thriftidl.I16: serde.SmallInt, thriftidl.I32: serde.Int,
	thriftidl.I64: serde.BigInt, thriftidl.Double: serde.Double, thriftidl.String: serde.String, thriftidl.Binary: serde.Binary,
	thriftidl.UUID: serde.String, thriftidl.Enum: serde.String, thriftidl.List: serde.Array, thriftidl.Set: serde.Array,
	thriftidl.Map: serde.Map, thriftidl.Struct: serde.Struct, thriftidl.Union: serde.Union,
}

// isMarker reports whether t is a struct with no fields. Hive has none, and all it says is that it is there.
func isMarker(t *thriftidl.Type) bool {
	return t.Kind.Wire() == thriftidl.Struct.Wire() && len(t.Fields) == 0
}

// canHold reports whether a column of a kind can stand for values of t, as far as their outermost level goes.
func canHold(kind serde.Kind, t *thriftidl.Type) bool {
	switch own := hiveKindOf[t.Kind]; {
	case isMarker(t):
		return kind == serde.Boolean
	case kind == own:
		return true
	case kind.IsInteger():
		return own.IsInteger() || t.Kind == thriftidl.Enum
	case kind.IsString():
		return own == serde.String || own == serde.Binary
	case kind == serde.Binary:
		return t.Kind == thriftidl.String
	case kind == serde.Struct:
		return t.Kind == thriftidl.Union
	default:
		return thriftKindOf[kind] == t.Kind
	}
}

// numbered returns the Thrift type for one of Hive's, with the members of each struct numbered from 1.
func numbered(name string, typ *serde.Type) (_ *thriftidl.Type, err error) {
	t := &thriftidl.Type{Kind: thriftKindOf[typ.Kind]}
	if typ.Key != nil {
		t.Key = &thriftidl.Type{Kind: thriftKindOf[typ.Key.Kind]}
	}
	if typ.Elem != nil {
		t.Elem, err = numbered(name, typ.Elem)
		return t, err
	}
	if len(typ.Fields) > math.MaxInt16 {
		return nil, serde.Setting("columns", "a Thrift struct has at most %d fields; group some of these %d in a struct", math.MaxInt16, len(typ.Fields))
	}
	for i, member := range typ.Fields {
		f := thriftidl.Field{ID: int16(i + 1), Name: member.Name}
		if typ.Kind == serde.Union {
			f.Name = "tag" + strconv.Itoa(i)
		}
		if f.Type, err = numbered(name+"_"+strconv.Itoa(i+1), member.Type); err != nil {
			return nil, err
		}
		t.Name, t.Fields = name, append(t.Fields, f)
	}
	return t, nil
}

// declaredColumns returns the columns of the struct in the table's file.
func declaredColumns(table *serde.Table) ([]serde.Field, error) {
	record, err := declaredStruct(table)
	switch {
	case err != nil:
		return nil, err
	case record == nil && table.Properties[keyClass] != "":
		return nil, serde.Setting(keyClass, "a Java class cannot be loaded; set %s to the .thrift file that defines it", keyFile)
	case record == nil:
		return nil, nil
	case isMarker(record):
		return nil, serde.Setting(keyFile, "%s has no fields, and a table needs a column", record)
	}
	e := expansion{deepest: table.Limits.WithDefaults().Nesting, around: []*thriftidl.Type{record}}
	columns, err := e.members(record)
	if err != nil {
		return nil, serde.Setting(keyFile, "%v; list the columns to read, and leave that out", err)
	}
	return columns, nil
}

// maxTypes bounds what structs that hold one another several times can grow to.
const maxTypes = 100_000

// An expansion writes Thrift's named types out in full, as Hive needs them.
type expansion struct {
	deepest int
	around  []*thriftidl.Type
	count   int
}

func (e *expansion) members(record *thriftidl.Type) (members []serde.Field, _ error) {
	seen := map[string]bool{}
	for i := range record.Fields {
		f := &record.Fields[i]
		typ, err := e.expand(f.Type, f)
		if err != nil {
			return nil, err
		}
		if seen[strings.ToLower(f.Name)] {
			return nil, f.At.Errorf("only letter case tells %s from an earlier field, and Hive ignores that", f.Name)
		}
		members, seen[strings.ToLower(f.Name)] = append(members, serde.Field{Name: f.Name, Type: typ}), true
	}
	return members, nil
}

func (e *expansion) expand(t *thriftidl.Type, in *thriftidl.Field) (typ *serde.Type, err error) {
	typ = &serde.Type{Kind: hiveKindOf[t.Kind]}
	if isMarker(t) {
		typ.Kind = serde.Boolean
	}
	switch e.count++; {
	case e.count > maxTypes:
		return nil, in.At.Errorf("with the field %s, the columns would hold more than %d types", in.Name, maxTypes)
	case typ.Kind.IsScalar():
		return typ, nil
	case t.Name != "" && slices.Contains(e.around, t):
		return nil, in.At.Errorf("%s holds itself through the field %s, and Hive has no recursive types", t, in.Name)
	case len(e.around) > e.deepest:
		return nil, in.At.Errorf("the field %s is nested deeper than limits.nesting, which is %d", in.Name, e.deepest)
	}
	e.around = append(e.around, t)
	defer func() { e.around = e.around[:len(e.around)-1] }()
	if t.Key != nil {
		if typ.Key, err = e.expand(t.Key, in); err != nil {
			return nil, err
		} else if !typ.Key.Kind.IsScalar() {
			return nil, in.At.Errorf("the field %s has a map whose keys are %s, and Hive's must be scalars", in.Name, t.Key)
		}
	}
	if t.Elem != nil {
		typ.Elem, err = e.expand(t.Elem, in)
		return typ, err
	}
	typ.Fields, err = e.members(t)
	for i := 0; t.Kind == thriftidl.Union && i < len(typ.Fields); i++ {
		typ.Fields[i].Name = ""
	}
	return typ, err
}
