package lazysimple

import (
	"strings"

	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/internal/codec/shortcut"
	"github.com/streamserde/streamserde/serde"
)

// planRun gives the row or a struct its short cut: the shapes and stencils that take
// many members in one pass, and leave what they cannot take to the complete routines.
func (c *codec) planRun(n *node) {
	n.shapes, n.stencils = scan.Layout[scan.Shape]{}, scan.Layout[scan.Stencil]{}
	separator := string(n.separator)
	bounds := scan.Bounds{Separators: []string{separator}, Marker: c.null}
	for i := range n.children {
		member, isLast := &n.children[i], i == len(n.children)-1
		shapes, stencils := c.shapes(member, bounds, separator), c.stencils(member, bounds, between(n, i))
		if n.takesRest && isLast {
			shapes, stencils = nil, nil
		}
		n.shapes.Add(shapes)
		n.stencils.Add(stencils)
	}
}

// between returns what is written after a child. A collection's last is taken off again.
func between(n *node, child int) string {
	switch {
	case n.kind == serde.Struct && child == len(n.children)-1:
		return ""
	case n.kind == serde.Map && child == 0:
		return string(n.keySeparator)
	default:
		return string(n.separator)
	}
}

// childBounds returns where a child stands, if a run can go into n at all.
func childBounds(n *node, child int, outer scan.Bounds) (_ scan.Bounds, usable bool) {
	bounds := outer.Within(string(n.separator))
	if n.kind == serde.Map && child == 0 {
		return bounds.Within(string(n.keySeparator)), bounds.CanHold(string(n.keySeparator))
	}
	return bounds, n.kind != serde.Union && (n.kind != serde.Struct || !n.takesRest)
}

// shapes returns those for a value, or nil.
func (c *codec) shapes(n *node, bounds scan.Bounds, after string) []scan.Shape {
	// A run stops at no escape but a backslash.
	if bounds.Reserved = string(c.escape); c.escape != nil && c.escape[0] != '\\' {
		return nil
	}
	if n.scalar != nil {
		return []scan.Shape{shortcut.Shape(n.scalar).Field(bounds, after)}
	}
	var contents []scan.Shape
	for i := range n.children {
		inner, usable := childBounds(n, i, bounds)
		if !usable {
			return nil
		}
		contents = append(contents, scan.OrNone(c.shapes(&n.children[i], inner, between(n, i)))...)
	}
	if n.kind == serde.Map {
		contents[0] = contents[0].Key()
	}
	nesting, _ := shortcut.Nesting(n.kind) // childBounds has refused a union
	return scan.NestedField(nesting, bounds, string(n.separator), contents, after)
}

// stencils returns those for a value, or nil.
func (c *codec) stencils(n *node, bounds scan.Bounds, closing string) []scan.Stencil {
	// A run writes no escapes, and no text that could be the usual marker.
	if bounds.Reserved = `\`; c.escape != nil || n.scalar != nil && c.mayBeValue(n.kind) {
		return nil
	}
	if n.scalar != nil {
		return []scan.Stencil{scan.FieldStencil(scan.WrittenAs(n.scalar), bounds, closing)}
	}
	var contents []scan.Stencil
	for i := range n.children {
		inner, usable := childBounds(n, i, bounds)
		if !usable {
			return nil
		}
		contents = append(contents, scan.OrNone(c.stencils(&n.children[i], inner, between(n, i)))...)
	}
	nesting, _ := shortcut.Nesting(n.kind) // childBounds has refused a union
	return scan.NestedFieldStencils(nesting, bounds, string(n.separator), contents, closing)
}

// mayBeValue reports whether the marker could be a value of a kind that a stencil would write.
func (c *codec) mayBeValue(kind serde.Kind) bool {
	switch {
	case c.null == "" || strings.Contains(c.null, `\`):
		return false
	case kind.IsString():
		return true
	default:
		return strings.ContainsAny(c.null, "0123456789") || c.null == "true" || c.null == "false"
	}
}
