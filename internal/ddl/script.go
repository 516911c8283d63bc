package ddl

import (
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/support/suggest"
)

// A Script is a file of statements, reduced to the tables that it declares.
type Script struct {
	Tables []*Table // in the order of their first declaration
	Passed []Passed
	text   string
}

// Position returns the line and column of a place in the script, from 1.
func (s *Script) Position(at Offset) (line, column int) { return position(s.text, int(at)) }

// ParseScript reads statements. Its error is an [*Error].
func ParseScript(text string) (*Script, error) {
	text = unbox(strings.ReplaceAll(text, "\r\n", "\n"))
	p := &scriptParser{
		parser:   newParser(text),
		script:   &Script{text: text},
		tables:   map[string]*Table{},
		settings: map[string]Text{},
	}
	p.inScript = true
	for p.token.kind != endOfText {
		if p.accept(";") {
			continue
		}
		p.lacked = Text{}
		if err := p.statement(); err != nil {
			return nil, err
		}
	}
	p.applySettings()
	return p.script, nil
}

// A scriptParser holds what Hive's session would.
type scriptParser struct {
	*parser
	script   *Script
	database string
	tables   map[string]*Table // by tableKey
	settings map[string]Text
}

func (p *scriptParser) statement() error {
	first := p.token
	switch {
	case first.is("create"):
		return p.create()
	case first.is("alter"):
		return p.alter()
	case first.is("drop"):
		return p.drop()
	case first.is("use"):
		return p.use()
	case first.is("set"):
		return p.set()
	case first.is("reset"):
		p.reset()
		return nil
	case first.is("source"):
		return p.fail(first, "SOURCE is not followed, and its file may change a table; paste the statements here, or remove this one")
	case first.is("!"):
		p.rawStatement(true)
		p.pass(first, "a shell command")
		return nil
	case first.isAny(commands...):
		p.pass(first, p.kindOfStatement())
		p.rawStatement(false)
		return nil
	case first.isAny(queries...):
		return p.passOver(first, p.kindOfStatement())
	}
	all := slices.Concat([]string{"create", "alter", "drop", "use", "set"}, commands, queries)
	if meant, ok := suggest.Closest(first.text, all); ok && first.kind == word {
		return p.fail(first, "no statement starts with %s; did you mean %s?", first, strings.ToUpper(meant))
	}
	return p.expected("a statement such as CREATE TABLE")
}

// atDefinition reports whether CREATE TABLE or ALTER TABLE comes next. They
// start a statement even with no semicolon, of which SHOW CREATE TABLE prints none.
func (p *scriptParser) atDefinition() bool {
	return p.token.isAny("create", "alter") && (p.peek().is("table") || p.peek().isAny(tableModifiers...))
}

func (p *scriptParser) atEnd() bool {
	return p.token.kind == endOfText || p.token.is(";") || p.atDefinition()
}

func (p *scriptParser) use() error {
	first := p.take()
	name, err := p.name("a database's name")
	if err != nil {
		return err
	}
	p.database = name
	return p.passOver(first, "USE")
}

// drop leaves the table in the script, as many end by clearing up, but lets it
// be declared again.
func (p *scriptParser) drop() error {
	kind := p.kindOfStatement()
	first := p.take()
	if p.accept("table") {
		p.acceptAll("if", "exists")
		database, name, err := p.tableName()
		if err != nil {
			return err
		}
		if t := p.tables[tableKey(database, name.Value)]; t != nil {
			t.dropped = true
		}
	}
	return p.passOver(first, kind)
}

func (p *scriptParser) name(what string) (string, error) {
	if p.token.kind != word && p.token.kind != quotedName {
		if p.token.kind == literal {
			return "", p.fail(p.token, "%s is a string; a name is quoted with back quotes, as in `users`", p.token)
		}
		return "", p.expected("%s", what)
	}
	return p.substitute(p.take().text), nil
}

// tableName reads [catalog.][database.]table. Hive 2 prints it in one pair of back quotes.
func (p *scriptParser) tableName() (database string, name Text, err error) {
	name.At = Offset(p.token.offset)
	parts := []string{p.database}
	for more := true; more; more = p.accept(".") {
		part, err := p.name("a table's name")
		if err != nil {
			return "", name, err
		}
		parts = append(parts, strings.Split(part, ".")...)
	}
	name.Value = parts[len(parts)-1]
	if name.Value == "" {
		return "", name, p.errorAt(int(name.At), "the table's name is empty")
	}
	return parts[len(parts)-2], name, nil
}

func tableKey(database, name string) string {
	if database == "" {
		database = "default"
	}
	return strings.ToLower(database + "." + name)
}
