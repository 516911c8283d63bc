package random

import (
	"fmt"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// PlainColumns is like [Source.Columns], but leans towards what the formats' fast paths
// take whole: deep and narrow nesting, of the commonest scalars.
func (s Source) PlainColumns(depth int) []serde.Field {
	fields := make([]serde.Field, 1+s.IntN(3))
	for i := range fields {
		fields[i] = serde.Field{Name: fmt.Sprint("c", i), Type: s.plainType(s.IntN(depth + 1))}
	}
	return fields
}

func (s Source) plainType(depth int) *serde.Type {
	if depth == 0 {
		return &serde.Type{Kind: Pick(s, serde.String, serde.String, serde.String, serde.Int, serde.Int, serde.Double, serde.Boolean, serde.Date, serde.Timestamp)}
	}
	switch kind := Pick(s, serde.Array, serde.Map, serde.Struct); kind {
	case serde.Array:
		return &serde.Type{Kind: kind, Elem: s.plainType(depth - 1)}
	case serde.Map:
		return &serde.Type{Kind: kind, Key: s.plainType(0), Elem: s.plainType(depth - 1)}
	default:
		return &serde.Type{Kind: kind, Fields: s.PlainColumns(depth - 1)}
	}
}

// PlainRow is [Source.Row] for such columns. Its values are few, so that they often
// equal a null marker, or another key of their map.
func (s Source) PlainRow(columns []serde.Field) string { return object(columns, s.plainValue) }

func (s Source) plainValue(typ *serde.Type) string {
	items := make([]string, Pick(s, 0, 1, 1, 2, 2))
	switch {
	case s.IntN(10) == 0:
		return "null"
	case typ.Kind == serde.Struct:
		return s.PlainRow(typ.Fields)
	case typ.Kind == serde.Array:
		for i := range items {
			items[i] = s.plainValue(typ.Elem)
		}
		return "[" + strings.Join(items, ",") + "]"
	case typ.Kind == serde.Map:
		for i := range items {
			items[i] = quote(s.plainText(typ.Key.Kind)) + ":" + s.plainValue(typ.Elem)
		}
		return "{" + strings.Join(items, ",") + "}"
	case typ.Kind.IsNumber() || typ.Kind == serde.Boolean:
		return s.plainText(typ.Kind)
	default:
		return quote(s.plainText(typ.Kind))
	}
}

func (s Source) plainText(kind serde.Kind) string {
	switch kind {
	case serde.Int:
		return Pick(s, "0", "7", "70", "-7", "12", "123456789")
	case serde.Double:
		return Pick(s, "1.5", "1.50", "7", "7.0", "-2.25", "0.001")
	case serde.Boolean:
		return Pick(s, "true", "false")
	case serde.Date:
		return Pick(s, "2024-01-05", "1999-12-31", "2000-10-10")
	case serde.Timestamp:
		return Pick(s, "2024-01-05", "1999-12-31") + "T10:11:10" + Pick(s, "", ".0", ".5", ".50")
	default:
		return Pick(s, "a", "ab", "b", "7", "é", "東", "red", "N", "true", "a long marker", "")
	}
}
