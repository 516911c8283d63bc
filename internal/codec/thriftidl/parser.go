package thriftidl

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/serde"
)

// maxDepth bounds the nesting of types, constants and includes.
const maxDepth = 100

// A document is one file, as written.
type document struct {
	name        string
	javaPackage string
	paths       []token              // of its includes
	includes    map[string]*document // by the prefix of their names
	types       map[string]*definition
	records     []*definition // its structs and unions, in order
	constants   map[string]*constant
}

// A definition is a typedef, an enum, a struct or a union.
type definition struct {
	name   token
	owner  *document
	kind   Kind // 0 for a typedef
	target *reference
	fields []fieldText
	values []EnumValue
}

type fieldText struct {
	id           int16
	name         token
	typ          *reference
	required     bool
	defaultValue *constant
}

// A reference is a type as written, such as list<Item>.
type reference struct {
	name       token
	parameters []*reference
}

// A constant is a value as written. Those of a map are keys and values in turn.
type constant struct {
	token
	items []*constant
}

// A parser's first error sticks, and from then on it is at the end of the file.
type parser struct {
	lexer
	*document
	token token
	err   error
}

func parse(file serde.File) (*document, error) {
	p := &parser{
		lexer:    lexer{charset.FileText(file.Contents), Place{file.Name, 1}},
		document: &document{name: file.Name, includes: map[string]*document{}, types: map[string]*definition{}, constants: map[string]*constant{}},
	}
	for p.advance(); p.token.kind != end; p.separator() {
		p.statement()
	}
	return p.document, p.err
}

func (p *parser) advance() (taken token) {
	taken = p.token
	if p.err == nil {
		p.token, p.err = p.next()
	}
	return taken
}

func (p *parser) fail(t token, format string, args ...any) {
	if p.err == nil {
		p.token, p.err = token{}, t.at.Errorf(format, args...)
	}
}

func (p *parser) accept(text string) bool {
	found := p.token.is(text)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail(p.token, "expected %q, found %s", text, p.token)
	}
}

func (p *parser) need(kind tokenKind, what string) token {
	if p.token.kind != kind {
		p.fail(p.token, "expected %s, found %s", what, p.token)
	}
	return p.advance()
}

// until reports whether there is more before closer, which it takes.
func (p *parser) until(closer string) bool {
	if p.token.kind == end {
		p.expect(closer)
		return false
	}
	return !p.accept(closer)
}

func (p *parser) separator() { _ = p.accept(",") || p.accept(";") }

func (p *parser) statement() {
	switch {
	case p.accept("include"):
		p.paths = append(p.paths, p.need(literal, "a path in quotes"))
	case p.accept("cpp_include"):
		p.need(literal, "a path in quotes")
	case p.accept("namespace"):
		p.namespace()
	case p.accept("const"):
		p.reference(0)
		name := p.need(word, "the constant's name")
		if p.constants[name.text] != nil {
			p.fail(name, "the constant %s is defined twice", name.text)
		}
		p.expect("=")
		p.constants[name.text] = p.constant(0)
	case p.accept("typedef"):
		target := p.reference(0)
		p.define(0).target = target
	case p.accept("enum"):
		p.enum(p.define(Enum))
	case p.accept("struct"), p.accept("exception"):
		p.record(p.define(Struct))
	case p.accept("union"):
		p.record(p.define(Union))
	case p.accept("service"):
		p.service()
	default:
		p.fail(p.token, "expected struct, union, exception, enum, typedef, const, service, include or namespace, found %s", p.token)
	}
	p.annotations()
}

func (p *parser) namespace() {
	scope := p.advance()
	if p.token.kind == literal {
		p.token.kind = word
	}
	name := p.need(word, "a language and then a namespace")
	if scope.is("java") || scope.is("*") && p.javaPackage == "" {
		p.javaPackage = name.text
	}
}

func (p *parser) service() {
	p.need(word, "the service's name")
	if p.accept("extends") {
		p.need(word, "a service's name")
	}
	p.expect("{")
	for open := 1; open > 0; {
		switch {
		case p.accept("{"):
			open++
		case p.until("}"):
			p.advance()
		default:
			open--
		}
	}
}

func (p *parser) annotations() {
	if !p.accept("(") {
		return
	}
	for ; p.until(")"); p.separator() {
		p.need(word, "an annotation's name")
		if p.accept("=") {
			p.constant(0)
		}
	}
}

func (p *parser) define(kind Kind) *definition {
	d := &definition{name: p.need(word, "the type's name"), owner: p.document, kind: kind}
	if earlier := p.types[d.name.text]; earlier != nil {
		p.fail(d.name, "%s is already defined on line %d", d.name.text, earlier.name.at.Line)
	}
	p.types[d.name.text] = d
	return d
}

func (p *parser) enum(d *definition) {
	p.expect("{")
	seen := map[string]bool{}
	for next := int64(0); p.until("}"); next++ {
		name := p.need(word, "a name for one of the enum's values")
		if p.accept("=") {
			next = p.integer()
		}
		if !Enum.Holds(next) {
			p.fail(name, "the value of %s does not fit an i32", name.text)
		} else if seen[name.text] {
			p.fail(name, "%s has two values named %s", d.name.text, name.text)
		}
		d.values, seen[name.text] = append(d.values, EnumValue{name.text, int32(next)}), true
		p.annotations()
		p.separator()
	}
}

func (p *parser) integer() int64 {
	t := p.need(number, "an integer")
	n, ok := parseInteger(t.text)
	if !ok {
		p.fail(t, "expected an integer, found %s", t)
	}
	return n
}

func parseInteger(text string) (int64, bool) {
	base := 10 // even after a zero
	if strings.ContainsAny(text, "xb") {
		base = 0
	}
	n, err := strconv.ParseInt(text, base, 64)
	return n, err == nil
}

func (p *parser) record(d *definition) {
	p.records = append(p.records, d)
	p.accept("xsd_all")
	p.expect("{")
	for implicit := int64(-1); p.until("}"); p.separator() {
		first, id := p.token, implicit // a field with no id gets the next below zero
		if first.kind == number {
			id = p.integer()
			p.expect(":")
		}
		if id == implicit && id >= math.MinInt16 {
			implicit--
		} else if id < 1 || id > math.MaxInt16 {
			p.fail(first, "a field's id must be from 1 to 32767, found %d", id)
		}
		f := p.field(int16(id))
		if i := slices.IndexFunc(d.fields, func(e fieldText) bool { return e.id == f.id || e.name.text == f.name.text }); i >= 0 {
			p.fail(f.name, "%s has the id or the name of the field on line %d", f.name.text, d.fields[i].name.at.Line)
		}
		d.fields = append(d.fields, f)
	}
}

func (p *parser) field(id int16) fieldText {
	f := fieldText{id: id, required: p.accept("required")}
	if !f.required {
		p.accept("optional")
	}
	f.typ = p.reference(0)
	p.accept("&")
	f.name = p.need(word, "the field's name")
	if p.accept("=") {
		f.defaultValue = p.constant(0)
	}
	p.accept("xsd_optional")
	p.accept("xsd_nillable")
	p.annotations()
	return f
}

var parameterCounts = map[string]int{"list": 1, "set": 1, "map": 2}

func (p *parser) reference(depth int) *reference {
	r := &reference{name: p.need(word, "a type")}
	if depth > maxDepth {
		p.fail(r.name, "a type is nested more than %d levels deep", maxDepth)
	}
	if count := parameterCounts[r.name.text]; count > 0 {
		p.cppType()
		for _, before := range []string{"<", ","}[:count] {
			p.expect(before)
			r.parameters = append(r.parameters, p.reference(depth+1))
		}
		p.expect(">")
		p.cppType()
	}
	p.annotations()
	return r
}

func (p *parser) cppType() {
	if p.accept("cpp_type") {
		p.need(literal, "a C++ type in quotes")
	}
}

func (p *parser) constant(depth int) *constant {
	c := &constant{token: p.advance()}
	switch {
	case depth > maxDepth:
		p.fail(c.token, "a value is nested more than %d levels deep", maxDepth)
	case c.is("["):
		for ; p.until("]"); p.separator() {
			c.items = append(c.items, p.constant(depth+1))
		}
	case c.is("{"):
		for ; p.until("}"); p.separator() {
			key := p.constant(depth + 1)
			p.expect(":")
			c.items = append(c.items, key, p.constant(depth+1))
		}
	case c.kind == punctuation || c.kind == end:
		p.fail(c.token, "expected a value, found %s", c.token)
	}
	return c
}
