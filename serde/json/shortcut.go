package json

import (
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/internal/codec/shortcut"
	"github.com/streamserde/streamserde/serde"
)

// planShortCuts gives the row or a struct the shapes and stencils that take many members
// in one pass, and leave what they cannot take to the complete routines.
func (n *node) planShortCuts() {
	for i := range n.children {
		n.shapes.Add(n.childShapes(i))
		n.stencils.Add(n.childStencils(i))
	}
}

func (n *node) isKey(child int) bool { return n.kind == serde.Map && child == 0 }

func (n *node) isQuoted(child int) bool {
	kind := n.children[child].kind
	return n.isKey(child) || !kind.IsNumber() && kind != serde.Boolean
}

// childShapes returns those for a child and all up to the next one's value, or nil.
func (n *node) childShapes(i int) []scan.Shape {
	child, after := &n.children[i], ","
	switch {
	case n.isKey(i):
		return []scan.Shape{shortcut.Shape(child.scalar).InJSON(true, ":").Key()}
	case n.kind == serde.Struct && i+1 < len(n.children):
		after = string(n.children[i+1].prefix)
	case n.kind == serde.Struct:
		after = "}"
	}
	if child.scalar != nil {
		return []scan.Shape{shortcut.Shape(child.scalar).InJSON(n.isQuoted(i), after)}
	}
	nesting, usable := shortcut.Nesting(child.kind)
	if !usable {
		return nil
	}
	var contents []scan.Shape
	for j := range child.children {
		contents = append(contents, scan.OrNone(child.childShapes(j))...)
	}
	return scan.NestedJSON(nesting, string(child.children[0].prefix), contents, after)
}

// childStencils returns those for a child, with its key or its comma, or nil.
func (n *node) childStencils(i int) []scan.Stencil {
	child, closing := &n.children[i], ","
	if n.isKey(i) {
		closing = ":"
	} else if n.kind == serde.Struct {
		closing = ""
	}
	if shape := shortcut.Shape(child.scalar); child.scalar != nil {
		return []scan.Stencil{scan.JSONStencil(string(child.prefix), shape.Class(), n.isQuoted(i), closing)}
	}
	nesting, usable := shortcut.Nesting(child.kind)
	if !usable {
		return nil
	}
	var contents []scan.Stencil
	for j := range child.children {
		contents = append(contents, scan.OrNone(child.childStencils(j))...)
	}
	return scan.NestedJSONStencils(nesting, string(child.prefix), contents, closing)
}

// run takes the members that come next and have the shapes, each with what follows
// it, and counts them.
func (d *decoder) run(shapes []scan.Shape) int {
	cells := len(d.row.Cells())
	members, next := shortcut.AppendFields(d.row, d.record, len(d.record)-len(d.rest), shapes, d.maxValues)
	if next > len(d.record) { // it is cut short, and the complete routine says so
		d.row.Truncate(cells)
		return 0
	}
	d.rest = d.record[next:]
	return members
}
