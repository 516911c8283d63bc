package lazysimple

import (
	"strings"

	"github.com/streamserde/streamserde/internal/codec/fastpath"
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/serde"
)

// planFastPath gives the row or a struct its fast path: the read and write ops that take
// many members in one pass, and leave what they cannot take to the slow paths.
func (c *codec) planFastPath(n *node) {
	n.readOps, n.writeOps = scan.Program[scan.ReadOp]{}, scan.Program[scan.TextWriteOp]{}
	separator := string(n.separator)
	bounds := scan.Bounds{Separators: []string{separator}, Marker: c.null}
	for i := range n.children {
		member, isLast := &n.children[i], i == len(n.children)-1
		readOps, writeOps := c.readOps(member, bounds, separator), c.writeOps(member, bounds, between(n, i))
		if n.takesRest && isLast {
			readOps, writeOps = nil, nil
		}
		n.readOps.Add(readOps)
		n.writeOps.Add(writeOps)
	}
}

// between returns what is written after a child. The one after a collection's last item is removed again.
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

// contentOps joins the ops of n's children, if the fast path can go into n at all.
func contentOps[Op scan.ReadOp | scan.TextWriteOp](n *node, outer scan.Bounds, opsOf func(*node, scan.Bounds, string) []Op) (ops []Op, usable bool) {
	if n.kind == serde.Union || n.kind == serde.Struct && n.takesRest {
		return nil, false
	}
	for i := range n.children {
		bounds := outer.Within(string(n.separator))
		if n.kind == serde.Map && i == 0 {
			if !bounds.CanHold(string(n.keySeparator)) {
				return nil, false
			}
			bounds = bounds.Within(string(n.keySeparator))
		}
		ops = append(ops, scan.OrNone(opsOf(&n.children[i], bounds, between(n, i)))...)
	}
	return ops, true
}

// readOps returns those for a value, or nil.
func (c *codec) readOps(n *node, bounds scan.Bounds, after string) []scan.ReadOp {
	// The fast path stops at no escape but a backslash.
	bounds.Reserved = string(c.escape)
	if c.escape != nil && c.escape[0] != '\\' {
		return nil
	}
	if n.scalar != nil {
		return []scan.ReadOp{fastpath.ReadOp(n.scalar).Field(bounds, after)}
	}
	contents, usable := contentOps(n, bounds, c.readOps)
	if !usable {
		return nil
	}
	if n.kind == serde.Map {
		contents[0] = contents[0].Key()
	}
	nesting, _ := fastpath.Nesting(n.kind) // contentOps has refused a union
	return scan.NestedFieldReadOps(nesting, bounds, string(n.separator), contents, after)
}

// writeOps returns those for a value, or nil.
func (c *codec) writeOps(n *node, bounds scan.Bounds, closing string) []scan.TextWriteOp {
	// The fast path writes no escapes, and no text that could be the usual marker.
	bounds.Reserved = `\`
	if c.escape != nil || n.scalar != nil && c.mayBeValue(n.kind) {
		return nil
	}
	if n.scalar != nil {
		return []scan.TextWriteOp{scan.FieldWriteOp(scan.WrittenAs(n.scalar), bounds, closing)}
	}
	contents, usable := contentOps(n, bounds, c.writeOps)
	if !usable {
		return nil
	}
	nesting, _ := fastpath.Nesting(n.kind) // contentOps has refused a union
	return scan.NestedFieldWriteOps(nesting, bounds, string(n.separator), contents, closing)
}

// mayBeValue reports whether the marker could be a value of a kind that a write op would write.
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
