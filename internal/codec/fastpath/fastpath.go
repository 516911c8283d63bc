// Package fastpath joins the rows and scalars of package serde to the fast paths of
// package scan. The built-in text formats use it; it is no part of the public contract.
package fastpath

import (
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/serde"
)

// ReadOp returns the op that reads a scalar's canonical text, or the zero op for nil.
func ReadOp(s *serde.Scalar) scan.ReadOp {
	if s == nil {
		return scan.ReadOp{}
	}
	return scan.ReadOpOf(s)
}

// Nesting returns the kind of a nested value that a fast path can handle. A union is not one.
func Nesting(kind serde.Kind) (_ scan.Nesting, usable bool) {
	switch kind {
	case serde.Struct:
		return scan.Struct, true
	case serde.Array:
		return scan.Array, true
	case serde.Map:
		return scan.Map, true
	default:
		return 0, false
	}
}

// Padded returns text, or a copy of it in row, with [scan.Slack].
func Padded(row *serde.Row, text []byte) []byte {
	if cap(text)-len(text) >= scan.Slack {
		return text
	}
	return row.Keep(text)
}

// AppendFields is [scan.AppendFields] for a row. It adds nothing if the row would then
// hold more than limit, as [serde.Row.CheckSize] counts.
func AppendFields(row *serde.Row, text []byte, at int, ops []scan.ReadOp, limit int) (members, next int) {
	cells, members, next := scan.AppendFields(row.Cells(), text, at, ops)
	if len(cells)+len(row.Changes()) > limit {
		row.SetCells(cells[:len(row.Cells())])
		return 0, at
	}
	row.SetCells(cells)
	return members, next
}
