package avro

import (
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/serde"
)

// packerOf plans the short cut for a row's usual values, of which [encoder.members] is the complete routine.
func packerOf(columns []writing) *scan.Packer {
	members := make([][]scan.Mould, len(columns))
	for i := range columns {
		members[i] = columns[i].moulds()
	}
	return scan.NewPacker(members)
}

// moulds returns nil for a type that has none.
func (w *writing) moulds() []scan.Mould {
	b, usable := scan.NewBranches(w.branch, w.null)
	switch s := w.schema; {
	case !usable || w.branch == absent:
		return nil
	case w.kind == serde.Decimal && s.kind == bytesKind:
		return scan.DecimalMould(s.scale, b)
	case s.kind == stringKind || s.kind == bytesKind:
		return scan.ScalarMould(scan.Text, b)
	case w.kind.IsInteger():
		return scan.ScalarMould(scan.Exact, b)
	case w.kind == serde.Double:
		return scan.ScalarMould(scan.Float, b)
	case w.kind == serde.Boolean:
		return scan.ScalarMould(scan.Boolean, b)
	case w.kind == serde.Date:
		return scan.ScalarMould(scan.Date, b)
	case w.kind == serde.Timestamp && s.perSecond == 1e3:
		return scan.TimestampMould(3, b)
	case w.kind == serde.Timestamp && s.perSecond == 1e6:
		return scan.TimestampMould(6, b)
	case w.kind == serde.Struct:
		return w.nestedMoulds(scan.Struct, nil, b)
	case w.kind == serde.Array:
		return w.nestedMoulds(scan.Array, nil, b)
	case w.kind == serde.Map:
		return w.nestedMoulds(scan.Map, scan.ScalarMould(scan.Text, scan.Branches{}), b)
	default:
		return nil
	}
}

func (w *writing) nestedMoulds(kind scan.Nesting, contents []scan.Mould, b scan.Branches) []scan.Mould {
	for i := range w.parts {
		contents = append(contents, scan.OrNone(w.parts[i].moulds())...)
	}
	return scan.NestedMoulds(kind, contents, b)
}
