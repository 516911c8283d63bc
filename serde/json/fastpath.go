package json

import (
	"github.com/streamserde/streamserde/internal/codec/fastpath"
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/serde"
)

// planFastPath gives the row or a struct the read and write ops that take many members
// in one pass, and leave what they cannot take to the slow paths.
func (n *node) planFastPath() {
	for i := range n.children {
		n.readOps.Add(n.childReadOps(i))
		n.writeOps.Add(n.childWriteOps(i))
	}
}

func (n *node) isKey(child int) bool { return n.kind == serde.Map && child == 0 }

func (n *node) isQuoted(child int) bool {
	kind := n.children[child].kind
	return n.isKey(child) || !kind.IsNumber() && kind != serde.Boolean
}

// childReadOps returns those for a child and all up to the next one's value, or nil.
func (n *node) childReadOps(i int) []scan.ReadOp {
	child, after := &n.children[i], ","
	switch {
	case n.isKey(i):
		return []scan.ReadOp{fastpath.ReadOp(child.scalar).InJSON(true, ":").Key()}
	case n.kind == serde.Struct && i+1 < len(n.children):
		after = string(n.children[i+1].prefix)
	case n.kind == serde.Struct:
		after = "}"
	}
	if child.scalar != nil {
		return []scan.ReadOp{fastpath.ReadOp(child.scalar).InJSON(n.isQuoted(i), after)}
	}
	nesting, usable := fastpath.Nesting(child.kind)
	if !usable {
		return nil
	}
	var contents []scan.ReadOp
	for j := range child.children {
		contents = append(contents, scan.OrNone(child.childReadOps(j))...)
	}
	return scan.NestedJSONReadOps(nesting, string(child.children[0].prefix), contents, after)
}

// childWriteOps returns those for a child, with its key or its comma, or nil.
func (n *node) childWriteOps(i int) []scan.TextWriteOp {
	child, closing := &n.children[i], ","
	if n.isKey(i) {
		closing = ":"
	} else if n.kind == serde.Struct {
		closing = ""
	}
	readOp := fastpath.ReadOp(child.scalar)
	if child.scalar != nil {
		return []scan.TextWriteOp{scan.JSONWriteOp(string(child.prefix), readOp.Class(), n.isQuoted(i), closing)}
	}
	nesting, usable := fastpath.Nesting(child.kind)
	if !usable {
		return nil
	}
	var contents []scan.TextWriteOp
	for j := range child.children {
		contents = append(contents, scan.OrNone(child.childWriteOps(j))...)
	}
	return scan.NestedJSONWriteOps(nesting, string(child.prefix), contents, closing)
}

// run takes the members that come next and have the shapes, each with what follows
// it, and counts them.
func (d *decoder) run(readOps []scan.ReadOp) int {
	cells := len(d.row.Cells())
	members, next := fastpath.AppendFields(d.row, d.record, len(d.record)-len(d.rest), readOps, d.maxValues)
	if next > len(d.record) { // it is cut short, and the slow path says so
		d.row.Truncate(cells)
		return 0
	}
	d.rest = d.record[next:]
	return members
}
