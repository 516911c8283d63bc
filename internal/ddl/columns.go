package ddl

import (
	"regexp"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// ParseColumns reads a column list such as "id int, tags array<string>". Its
// error is an [*Error].
func ParseColumns(text string) (_ []serde.Field, err error) {
	defer catch(&err)
	p := newParser(text)
	if p.token.is("(") {
		p.fail(p.token, "write the columns without parentheses around them")
	}
	columns := p.fields(0)
	if p.token.kind != endOfText {
		p.failAfterField(columns, "a comma")
	}
	return columns, nil
}

// fields reads a table's columns, at depth 0, or a struct's members.
func (p *parser) fields(depth int) (fields []serde.Field) {
	declared := names{}
	for {
		if depth > 0 {
			p.widenMemberName()
		}
		name := p.token
		fields = append(fields, p.field(depth))
		declared.add(p, name)
		comma := p.token
		if !p.accept(",") {
			return fields
		}
		if p.token.kind == endOfText || p.token.isAny(">", ")") {
			p.fail(comma, "nothing follows this comma; remove it")
		}
	}
}

var bareMember = regexp.MustCompile(`^([\pL\pM\pN_$@#./-]+):`)

// widenMemberName makes one token of a name such as x-amz-acl, which Athena and
// Glue print in a struct with no back quotes.
func (p *parser) widenMemberName() {
	if match := bareMember.FindStringSubmatch(p.text[p.token.offset:]); match != nil {
		p.token.kind, p.token.text, p.offset = word, match[1], p.token.offset+len(match[1])
	}
}

// names holds the names that one list has declared, keyed by foldName.
type names map[string]token

func (n names) add(p *parser, name token) {
	if first, ok := n[foldName(name.text)]; ok {
		p.fail(name, "the name %s is taken by an earlier %s; rename one (letter case does not tell names apart)", name, first)
	}
	n[foldName(name.text)] = name
}

func foldName(name string) string { return strings.ToLower(strings.ToUpper(name)) }

func (p *parser) field(depth int) serde.Field {
	if p.token.kind == literal {
		p.fail(p.token, "%s is a string; a name is quoted with back quotes, as in `user id`", p.token)
	}
	if p.token.kind != word && p.token.kind != quotedName {
		p.expected("a name and a type, as in %s", fieldExample(depth))
	}
	name := p.take()
	switch {
	case name.kind == word && strings.Contains(name.text, "${"):
		p.fail(name, "a variable cannot name a column; write the name itself")
	case depth > 0 && !p.accept(":"):
		p.expected("a colon and a type after the member %s, as in %s", name, fieldExample(depth))
	case depth == 0 && p.token.is(":"):
		p.fail(p.token, "a space, not a colon, stands between a column and its type, as in %s", fieldExample(depth))
	case p.token.kind == endOfText || p.token.isAny(",", ")"):
		p.fail(name, "%s has no type; add one, as in %s", name, fieldExample(depth))
	case depth == 0 && p.token.kind == symbol:
		p.fail(p.token, "expected the type of %s, found %s; a name with such a character needs back quotes", name, p.token)
	}
	field := serde.Field{Name: name.text, Type: p.dataType(depth)}
	if p.accept("comment") {
		field.Comment = p.stringValue()
	}
	return field
}

func fieldExample(depth int) string {
	if depth > 0 {
		return "struct<id:int>"
	}
	return `"id int"`
}

// failAfterField explains a token that cannot follow the last of fields.
func (p *parser) failAfterField(fields []serde.Field, want string) {
	if p.token.isAny("not", "null", "primary", "unique", "default", "unsigned") {
		p.fail(p.token, "%s has no place here: a column is a name, a type and an optional COMMENT", p.token)
	}
	p.expected("%s after the type of %.60q", want, fields[len(fields)-1].Name)
}
