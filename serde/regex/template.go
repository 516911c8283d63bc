package regex

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// A template is a layout derived from a pattern. Unlike a format string it can
// leave parts out, according to which columns are null.
type template []piece

// A piece is a part, or else a choice among templates.
type piece struct {
	part
	branches []branch

	// filler marks fixed text that the pattern allows and does not require. It is
	// written only for a row that does not read back without.
	filler bool
}

type branch struct {
	template
	columns []int // all that it fills

	// takesMarker says that the null marker has a place in each of its own groups.
	takesMarker bool
}

// A style makes the choices that a template leaves open.
type style struct {
	filled    bool // write the fillers
	keepNulls bool // write a null, where its group could be left out
}

// flatten appends the parts that write a row. With no cells it takes the
// branches that hold the most columns.
func (t template) flatten(parts []part, cells []serde.Cell, s style) []part {
	for i := range t {
		switch p := &t[i]; {
		case p.filler && !s.filled:
		case p.branches != nil:
			parts = p.choose(cells, s).flatten(parts, cells, s)
		default:
			parts = append(parts, p.part)
		}
	}
	return parts
}

// choose returns the first branch that holds the most values and then, unless
// they are to be kept, the fewest nulls.
func (p *piece) choose(cells []serde.Cell, s style) template {
	best, bestValues, bestNulls := 0, -1, 0
	for i := range p.branches {
		values, nulls := 0, 0
		for _, column := range p.branches[i].columns {
			if cells == nil || !cells[column].IsNull() {
				values++
			} else {
				nulls++
			}
		}
		if s.keepNulls && p.branches[i].takesMarker {
			nulls = -nulls
		}
		if values > bestValues || values == bestValues && nulls < bestNulls {
			best, bestValues, bestNulls = i, values, nulls
		}
	}
	return p.branches[best].template
}

// all yields the pieces at every depth.
func (t template) all(yield func(*piece) bool) { t.visit(yield) }

func (t template) visit(yield func(*piece) bool) bool {
	for i := range t {
		if !yield(&t[i]) || slices.ContainsFunc(t[i].branches, func(b branch) bool { return !b.visit(yield) }) {
			return false
		}
	}
	return true
}

func (t template) size() (pieces int) {
	for range t.all {
		pieces++
	}
	return pieces
}

// formatString spells parts as an output.format.string, which cannot pad with zeros.
func formatString(parts []part) string {
	var s strings.Builder
	for _, p := range parts {
		switch {
		case !p.isColumn():
			s.WriteString(strings.ReplaceAll(p.literal, "%", "%%"))
		case p.valueFormat.width > 0 && !p.valueFormat.zeros:
			fmt.Fprintf(&s, "%%%d$%ds", p.column+1, p.valueFormat.width)
		default:
			fmt.Fprintf(&s, "%%%d$s", p.column+1)
		}
	}
	return s.String()
}
