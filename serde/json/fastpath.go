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
		reads, writes := n.childOps(i)
		n.readOps.Add(reads)
		n.writeOps.Add(writes)
	}
}

// childOps returns those for a child, or nil. The read ops take all up to the next
// child's value, and the write ops give the child with its key or its comma.
func (n *node) childOps(i int) (reads []scan.ReadOp, writes []scan.TextWriteOp) {
	child, isKey := &n.children[i], n.kind == serde.Map && i == 0
	after, closing := ",", ","
	switch {
	case isKey:
		after, closing = ":", ":"
	case n.kind == serde.Struct && i+1 < len(n.children):
		after, closing = string(n.children[i+1].prefix), ""
	case n.kind == serde.Struct:
		after, closing = "}", ""
	}
	if child.scalar != nil {
		op, isQuoted := fastpath.ReadOp(child.scalar), isKey || !child.kind.IsNumber() && child.kind != serde.Boolean
		read, write := op.InJSON(isQuoted, after), scan.JSONWriteOp(string(child.prefix), op.Class(), isQuoted, closing)
		if isKey {
			read = read.Key()
		}
		return []scan.ReadOp{read}, []scan.TextWriteOp{write}
	}
	nesting, usable := fastpath.Nesting(child.kind)
	if !usable {
		return nil, nil
	}
	for j := range child.children {
		innerReads, innerWrites := child.childOps(j)
		reads = append(reads, scan.OrNone(innerReads)...)
		writes = append(writes, scan.OrNone(innerWrites)...)
	}
	reads = scan.NestedJSONReadOps(nesting, string(child.children[0].prefix), reads, after)
	return reads, scan.NestedJSONWriteOps(nesting, string(child.prefix), writes, closing)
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
