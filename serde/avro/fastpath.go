package avro

import (
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/serde"
)

// planFastWriter plans the fast path for a row's usual values. [encoder.members] is the slow path.
func planFastWriter(columns []writePlan) *scan.AvroProgram {
	members := make([][]scan.AvroWriteOp, len(columns))
	for i := range columns {
		members[i] = columns[i].writeOps()
	}
	return scan.NewAvroProgram(members)
}

// writeOps returns nil for a type that has none.
func (w *writePlan) writeOps() []scan.AvroWriteOp {
	b, usable := scan.NewBranches(w.branch, w.null)
	switch s := w.schema; {
	case !usable || w.branch == absent:
		return nil
	case w.kind == serde.Decimal && s.kind == bytesKind:
		return scan.AvroDecimalOps(s.scale, b)
	case s.kind == stringKind || s.kind == bytesKind:
		return scan.AvroScalarOps(scan.Text, b)
	case w.kind.IsInteger():
		return scan.AvroScalarOps(scan.Exact, b)
	case w.kind == serde.Double:
		return scan.AvroScalarOps(scan.Float, b)
	case w.kind == serde.Boolean:
		return scan.AvroScalarOps(scan.Boolean, b)
	case w.kind == serde.Date:
		return scan.AvroScalarOps(scan.Date, b)
	case w.kind == serde.Timestamp && s.perSecond == 1e3:
		return scan.AvroTimestampOps(3, b)
	case w.kind == serde.Timestamp && s.perSecond == 1e6:
		return scan.AvroTimestampOps(6, b)
	case w.kind == serde.Struct:
		return w.nestedWriteOps(scan.Struct, nil, b)
	case w.kind == serde.Array:
		return w.nestedWriteOps(scan.Array, nil, b)
	case w.kind == serde.Map:
		return w.nestedWriteOps(scan.Map, scan.AvroScalarOps(scan.Text, scan.Branches{}), b)
	default:
		return nil
	}
}

func (w *writePlan) nestedWriteOps(kind scan.Nesting, contents []scan.AvroWriteOp, b scan.Branches) []scan.AvroWriteOp {
	for i := range w.parts {
		contents = append(contents, scan.OrNone(w.parts[i].writeOps())...)
	}
	return scan.AvroNestedOps(kind, contents, b)
}
