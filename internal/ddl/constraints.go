package ddl

import (
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// columnList reads a statement's columns, in parentheses. Constraints are read
// and dropped: Hive checks them on INSERT, and never on reading.
func (p *parser) columnList() (columns []serde.Field) {
	open := p.token
	p.require("(", `"(" and a list of columns`)
	declared := names{}
	for {
		if p.atTableConstraint() {
			p.constraints()
		} else {
			name := p.token
			columns = append(columns, p.column())
			declared.add(p, name)
		}
		comma := p.token
		switch {
		case len(columns) == 0 && !comma.is(","):
			p.fail(open, "this list has no column")
		case p.accept(")"):
			return columns
		case !p.accept(","):
			p.expected(`a comma or ")" after the column %.60q`, columns[len(columns)-1].Name)
		case p.token.is(")"):
			p.fail(comma, "nothing follows this comma; remove it")
		}
	}
}

func (p *parser) column() serde.Field {
	column := p.field(0)
	p.constraints()
	if p.accept("comment") {
		column.Comment = p.stringValue()
	}
	return column
}

// atTableConstraint tells a constraint from a column that is named like one, such as check.
func (p *parser) atTableConstraint() bool {
	switch {
	case p.token.isAny("primary", "foreign"):
		return p.peek().is("key")
	case p.token.isAny("unique", "check"):
		return p.peek().is("(")
	default:
		return p.token.is("constraint") && kinds[strings.ToLower(p.peek().text)] == 0
	}
}

func (p *parser) constraints() {
	for {
		switch {
		case p.accept("constraint"):
			p.take()
		case p.acceptAll("not", "null"), p.acceptAll("not", "enforced"):
		case p.token.isAny("null", "enable", "disable", "validate", "novalidate", "enforced", "rely", "norely"):
			p.take()
		case p.acceptAll("primary", "key"), p.accept("unique"):
			p.skipOptionalGroup()
		case p.acceptAll("foreign", "key"), p.accept("check"):
			p.skipGroup()
		case p.accept("references"):
			for p.take(); p.accept("."); {
				p.take()
			}
			p.skipOptionalGroup()
		case p.accept("default"):
			p.defaultValue()
		default:
			return
		}
	}
}

// defaultValue skips a constant such as -1.5E-3 or DATE '2024-02-29', or a call.
func (p *parser) defaultValue() {
	taken := false
	for p.token.isAny("-", "+", ".") || p.token.kind == literal || p.token.kind == word && !taken {
		taken = p.take().kind != symbol
	}
	if !taken && !p.token.isAny("(", ",", ")") {
		p.expected("a default value")
	}
	p.skipOptionalGroup()
}

func (p *parser) skipOptionalGroup() {
	if p.token.is("(") {
		p.skipGroup()
	}
}

// skipGroup skips a pair of parentheses and all that they hold.
func (p *parser) skipGroup() {
	open := p.token
	p.require("(", `"("`)
	for depth := 1; depth > 0; {
		switch t := p.take(); {
		case t.kind == malformed:
			p.fail(t, "%s", t.text)
		case t.kind == endOfText || t.is(";"):
			p.fail(open, "this parenthesis is never closed")
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
	}
}
