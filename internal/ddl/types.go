package ddl

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/internal/support/suggest"
	"github.com/streamserde/streamserde/serde"
)

// maxDepth keeps the parser, and all that walks a type later, off the end of the stack.
const maxDepth = 1000

// Hive's bounds on the parameters of its types.
const (
	maxPrecision = 38
	maxVarchar   = 65535
	maxChar      = 255
)

var kinds = map[string]serde.Kind{
	"boolean": serde.Boolean,
	"tinyint": serde.TinyInt, "smallint": serde.SmallInt, "int": serde.Int, "integer": serde.Int, "bigint": serde.BigInt,
	"float": serde.Float, "real": serde.Float, "double": serde.Double,
	"decimal": serde.Decimal, "numeric": serde.Decimal, "dec": serde.Decimal,
	"string": serde.String, "varchar": serde.Varchar, "char": serde.Char, "binary": serde.Binary,
	"date": serde.Date, "timestamp": serde.Timestamp,
	"array": serde.Array, "map": serde.Map, "struct": serde.Struct, "uniontype": serde.Union,
}

// foreignTypes gives Hive's word for types as other systems spell them.
var foreignTypes = map[string]string{
	"bool": "boolean", "bit": "boolean",
	"byte": "tinyint", "short": "smallint", "int16": "smallint", "int2": "smallint",
	"int32": "int", "integer32": "int", "int4": "int", "mediumint": "int", "serial": "int",
	"long": "bigint", "int64": "bigint", "integer64": "bigint", "int8": "bigint", "bigserial": "bigint",
	"float32": "float", "float4": "float", "float64": "double", "float8": "double",
	"number": "decimal(p,s)", "money": "decimal(p,s)",
	"text": "string", "str": "string", "clob": "string", "uuid": "string", "json": "string", "time": "string",
	"varchar2": "varchar(n)", "nvarchar": "varchar(n)", "character": "char(n)", "nchar": "char(n)",
	"bytes": "binary", "blob": "binary", "bytea": "binary", "varbinary": "binary",
	"datetime": "timestamp", "timestamptz": "timestamp",
	"list": "array<...>", "set": "array<...>", "dict": "map<...>",
	"row": "struct<...>", "record": "struct<...>", "object": "struct<...>", "union": "uniontype<...>",
}

func (p *parser) dataType(depth int) (*serde.Type, error) {
	if p.token.kind != word {
		return nil, p.expected("a type")
	}
	if problem := p.lackedType(); problem.Value != "" {
		if !p.inScript {
			return nil, p.errorAt(int(problem.At), "%s", problem.Value)
		}
		p.lacked = cmp.Or(p.lacked, problem)
		return &serde.Type{Kind: serde.String}, nil
	}
	name := p.take()
	t := &serde.Type{Kind: kinds[strings.ToLower(name.text)]}
	switch t.Kind {
	case 0:
		return nil, p.unknownType(name)
	case serde.Decimal:
		return t, p.precisionAndScale(t)
	case serde.Varchar:
		return t, p.length(t, maxVarchar)
	case serde.Char:
		return t, p.length(t, maxChar)
	case serde.Array, serde.Map, serde.Struct, serde.Union:
		return t, p.members(t, depth+1)
	case serde.Double:
		p.accept("precision")
	}
	switch {
	case p.token.is("("):
		return nil, p.fail(p.token, "%s takes no size; remove the parentheses", t)
	case p.token.is("["):
		return nil, p.fail(p.token, "write array<%s>, not %[1]s[]", t)
	}
	return t, nil
}

// lackedType takes a type that Hive has and we lack, if one comes next, and
// says what to write in its place.
func (p *parser) lackedType() Text {
	at := Offset(p.token.offset)
	switch {
	case p.acceptAll("timestamp", "with", "local", "time", "zone"), p.acceptAll("timestamp", "with", "time", "zone"), p.accept("timestamplocaltz"):
		return Text{"a timestamp has no time zone; write timestamp, which moves a value with an offset to UTC", at}
	case p.accept("interval_year_month"), p.accept("interval_day_time"),
		p.acceptAll("interval", "year", "to", "month"), p.acceptAll("interval", "day", "to", "second"):
		return Text{"there is no interval type; write string, which keeps the text", at}
	case p.accept("void"):
		return Text{"there is no void type; write string", at}
	}
	return Text{}
}

func (p *parser) unknownType(name token) error {
	meant, ok := foreignTypes[strings.ToLower(name.text)]
	if !ok {
		meant, ok = suggest.Closest(name.text, slices.Sorted(maps.Keys(kinds)))
	}
	if ok {
		return p.fail(name, "unknown type %s; did you mean %s?", name, meant)
	}
	var all []string
	for kind := serde.Boolean; kind <= serde.Union; kind++ {
		all = append(all, kind.String())
	}
	return p.fail(name, "unknown type %s; the types are %s", name, strings.Join(all, ", "))
}

func (p *parser) precisionAndScale(t *serde.Type) (err error) {
	if !p.accept("(") {
		t.Precision = 10
		return nil
	}
	if t.Precision, err = p.number("a decimal's precision", 1, maxPrecision); err != nil {
		return err
	}
	if p.accept(",") {
		if t.Scale, err = p.number("this decimal's scale", 0, t.Precision); err != nil {
			return err
		}
	}
	return p.closing(")", t)
}

func (p *parser) length(t *serde.Type, most int) (err error) {
	if !p.accept("(") {
		return p.fail(p.token, "%s needs a length, as in %[1]s(20); string needs none", t.Kind)
	}
	if t.Length, err = p.number("the length of a "+t.Kind.String(), 1, most); err != nil {
		return err
	}
	return p.closing(")", t)
}

func (p *parser) number(what string, least, most int) (int, error) {
	n, err := strconv.Atoi(p.token.text)
	if p.token.kind != word || err != nil || n < least || n > most {
		return 0, p.expected("%s, from %d to %d", what, least, most)
	}
	p.take()
	return n, nil
}

func (p *parser) closing(bracket string, t *serde.Type) error {
	if !p.accept(bracket) {
		return p.expected("%q to close the %s", bracket, t.Kind)
	}
	return nil
}

var containerExamples = map[serde.Kind]string{
	serde.Array:  "array<string>",
	serde.Map:    "map<string,int>",
	serde.Struct: "struct<id:int,name:string>",
	serde.Union:  "uniontype<int,string>",
}

// members reads what stands in a container's angle brackets.
func (p *parser) members(t *serde.Type, depth int) (err error) {
	if depth > maxDepth {
		return p.fail(p.token, "types are nested more than %d deep", maxDepth)
	}
	if !p.accept("<") {
		return p.expected(`"<", as in %s`, containerExamples[t.Kind])
	}
	switch t.Kind {
	case serde.Array:
		t.Elem, err = p.dataType(depth)
	case serde.Map:
		err = p.keyAndValue(t, depth)
	case serde.Union:
		err = p.alternatives(t, depth)
	default:
		if t.Fields, err = p.fields(depth); err == nil && !p.token.is(">") {
			err = p.afterField(t.Fields, `a comma or ">"`)
		}
	}
	if err != nil {
		return err
	}
	return p.closing(">", t)
}

func (p *parser) keyAndValue(t *serde.Type, depth int) (err error) {
	key := p.token
	if t.Key, err = p.dataType(depth); err != nil {
		return err
	}
	if !t.Key.Kind.IsScalar() {
		return p.fail(key, "a map's key must be a scalar such as string or int, not %s", t.Key.Kind)
	}
	if !p.accept(",") {
		return p.expected("a comma and the type of the values, as in %s", containerExamples[serde.Map])
	}
	t.Elem, err = p.dataType(depth)
	return err
}

func (p *parser) alternatives(t *serde.Type, depth int) error {
	for more := true; more; more = p.accept(",") {
		alternative, err := p.dataType(depth)
		if err != nil {
			return err
		}
		t.Fields = append(t.Fields, serde.Field{Type: alternative})
	}
	return nil
}
