package regex

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/codec/regex"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

const (
	// maxPieces bounds a template, whose counts may be nested.
	maxPieces = 1 << 16
	// maxSeparators is the largest class that is taken for a choice of separators.
	maxSeparators = 8
)

// derive makes the template that writes what the pattern reads.
func (c *codec) derive() (template, error) {
	t, unwritable := c.templateOf(c.pattern.Tree())
	if unwritable == nil {
		return t, nil
	}
	return nil, serde.Setting(keyFormat,
		"is needed to write this table, as no column or fixed text says what to write for `%s` in %s; give a record's layout, with %%1$s for the first column and so on",
		show.Line(c.pattern.Text(unwritable)), c.key)
}

// templateOf returns the template for n, or else the node that prevents one.
func (c *codec) templateOf(n *regex.Node) (t template, unwritable *regex.Node) {
	switch n.Op {
	case regex.OpChar:
		if r, ok := fixedChar(n); ok {
			return template{{part: part{literal: string(r)}}}, nil
		}
		return nil, n
	case regex.OpCapture, regex.OpBackref:
		if n.Group <= min(len(c.columns), c.pattern.Groups()) {
			return template{{part: part{column: n.Group - 1, valueFormat: c.padding(n)}}}, nil
		}
		if n.Op == regex.OpBackref {
			return nil, n
		}
		return c.sequence(n)
	case regex.OpConcat, regex.OpAtomic:
		return c.sequence(n)
	case regex.OpAlternate:
		return c.alternatives(n)
	case regex.OpRepeat:
		return c.repetition(n)
	default: // anchors and lookaround take no text
		return nil, nil
	}
}

func (c *codec) sequence(n *regex.Node) (t template, unwritable *regex.Node) {
	size := 0
	for _, sub := range n.Subs {
		more, unwritable := c.templateOf(sub)
		if unwritable != nil {
			return nil, unwritable
		}
		t, size = append(t, more...), size+more.size()
		if size > maxPieces {
			return nil, n
		}
	}
	return t, nil
}

func (c *codec) alternatives(n *regex.Node) (t template, unwritable *regex.Node) {
	var choice piece
	fillsColumns := c.columnsIn(n) != nil
	for _, sub := range n.Subs {
		t, unwritable := c.templateOf(sub)
		columns := c.columnsIn(sub)
		if unwritable != nil && columns != nil {
			return nil, unwritable
		}
		// To choose between GET and POST would be to make data up.
		if unwritable == nil && (fillsColumns || !hasWord(t)) {
			choice.branches = append(choice.branches, c.branch(t, columns))
		}
	}
	if choice.branches == nil {
		return nil, n
	}
	return template{choice}, nil
}

func (c *codec) repetition(n *regex.Node) (t template, unwritable *regex.Node) {
	body, unwritable := c.templateOf(n.Subs[0])
	columns := c.columnsIn(n)
	switch {
	case n.Max == 0, unwritable != nil && columns == nil && n.Min == 0:
		return nil, nil
	case unwritable == n.Subs[0], len(body) > 0 && n.Min > maxPieces/body.size():
		return nil, n
	case unwritable != nil || len(body) == 0:
		return nil, unwritable
	case n.Min > 0:
		return slices.Repeat(body, n.Min), nil
	case columns == nil:
		return template{{branches: []branch{{template: body}}, filler: true}}, nil
	default:
		return template{{branches: []branch{{}, c.branch(body, columns)}}}, nil
	}
}

func (c *codec) branch(t template, columns []int) branch {
	b := branch{template: t, columns: columns, takesMarker: true}
	if c.hasMarker {
		matcher := c.pattern.NewMatcher()
		// A group for the rest of the record is no field, so a marker there would add one.
		b.takesMarker = !slices.ContainsFunc(t, func(p piece) bool {
			return p.branches == nil && p.isColumn() && (c.pattern.TakesRest(p.column+1) || !matcher.MayCapture(p.column+1, []byte(c.marker)))
		})
	}
	return b
}

func (c *codec) columnsIn(n *regex.Node) (columns []int) {
	if n.Op == regex.OpCapture && n.Group <= len(c.columns) {
		columns = append(columns, n.Group-1)
	}
	for _, sub := range n.Subs {
		columns = append(columns, c.columnsIn(sub)...)
	}
	return columns
}

func hasWord(t template) bool {
	for p := range t.all {
		if strings.ContainsFunc(p.literal, isAlphanumeric) {
			return true
		}
	}
	return false
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// fixedChar returns what to write for a literal, or for a class that holds no
// data: white space, a few separators, or the cases of one letter.
func fixedChar(n *regex.Node) (rune, bool) {
	if n.Literal >= 0 {
		return n.Literal, utf8.ValidRune(n.Literal)
	}
	var members []rune
	for _, span := range n.Set {
		if span.Hi-span.Lo > 32 {
			return 0, false
		}
		for r := span.Lo; r <= span.Hi; r++ {
			members = append(members, r)
		}
	}
	if len(members) == 0 || !utf8.ValidRune(members[0]) {
		return 0, false
	}
	visible := slices.DeleteFunc(slices.Clone(members), unicode.IsSpace)
	oneLetter := !slices.ContainsFunc(members, func(r rune) bool { return unicode.ToLower(r) != unicode.ToLower(members[0]) })
	if !oneLetter && (len(visible) > maxSeparators || slices.ContainsFunc(visible, isAlphanumeric)) {
		return 0, false
	}
	if n.Set.Contains(' ') {
		return ' ', true
	}
	// A line break is the last resort, as it would end the record in a file.
	return members[max(0, slices.IndexFunc(members, func(r rune) bool { return r < '\n' || r > '\r' }))], true
}

// padding returns the format that brings a value up to its group's least width,
// as in (.{4}) or (\d{3}). A string has none, since padding would change it.
func (c *codec) padding(n *regex.Node) valueFormat {
	kind := c.columns[n.Group-1].kind
	if n.Op != regex.OpCapture || kind.IsString() || kind == serde.Binary {
		return valueFormat{}
	}
	run := n.Subs[0]
	if run.Op != regex.OpRepeat || run.Subs[0].Op != regex.OpChar || run.Min < 2 || run.Min > c.maxBytes {
		return valueFormat{}
	}
	switch set := run.Subs[0].Set; {
	case set.Contains(' ') && (!c.hive || !kind.IsInteger()): // Hive does not trim an integer
		return valueFormat{width: run.Min}
	case set.Contains('0') && kind.IsNumber():
		return valueFormat{width: run.Min, zeros: true}
	default:
		return valueFormat{}
	}
}
