package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/support/suggest"
)

var (
	tableModifiers = []string{"temporary", "transactional", "external", "managed"}
	otherObjects   = []string{
		"database", "schema", "remote", "view", "materialized", "function", "macro", "index", "role",
		"connector", "resource", "scheduled", "catalog",
	}
)

func (p *scriptParser) create() error {
	kind := p.kindOfStatement()
	first := p.take()
	replaces, external := p.acceptAll("or", "replace"), false
	for p.token.isAny(tableModifiers...) {
		external = p.take().is("external") || external
	}
	if p.token.isAny(otherObjects...) {
		return p.passOver(first, "CREATE "+strings.ToUpper(p.token.text))
	}
	if err := p.expect("table"); err != nil {
		return err
	}
	ifAbsent := p.acceptAll("if", "not", "exists")
	database, name, err := p.tableName()
	if err != nil {
		return err
	}
	t := &Table{Database: database, Name: name, ColumnsAt: name.At,
		serdeProperties: map[string]Property{}, tableProperties: map[string]Property{}}
	if err := p.tableBody(t); err != nil {
		return err
	}
	p.fillStorage(t, external)
	t.Unusable = cmp.Or(t.Unusable, p.lacked)

	key := tableKey(database, name.Value)
	switch earlier := p.tables[key]; {
	case earlier == nil:
		p.tables[key] = t
		p.script.Tables = append(p.script.Tables, t)
	case earlier.dropped || replaces:
		p.pass(token{offset: int(earlier.Name.At)}, "a table that is declared again further down")
		*earlier = *t
	case ifAbsent:
		p.pass(first, kind+" IF NOT EXISTS, for a table that does")
	default:
		line, _ := p.script.Position(earlier.Name.At)
		return p.errorAt(int(name.At), "line %d already declares the table %.60q; rename or remove one", line, name.Value)
	}
	return nil
}

// tableBody reads all that follows the name. Hive wants the clauses in one
// order and Athena prints them in another, so any will do.
func (p *scriptParser) tableBody(t *Table) error {
	if err := p.layout(t); err != nil {
		return err
	}
	var storage storageClauses
	for seen := map[string]bool{}; !p.atEnd(); {
		start := p.token
		i := slices.IndexFunc(clauses, func(c clause) bool { return p.acceptAll(c.words...) })
		if i < 0 {
			return p.unknownClause()
		}
		name := strings.ToUpper(strings.Join(clauses[i].words, " "))
		if seen[name] {
			return p.fail(start, "this table already has %s; remove one", name)
		}
		seen[name] = true
		if err := clauses[i].read(p, t, &storage); err != nil {
			return err
		}
	}
	storage.applyTo(t)
	return nil
}

// layout reads the column list, or the LIKE that stands for it.
func (p *scriptParser) layout(t *Table) (err error) {
	if p.token.is("(") {
		t.ColumnsAt = Offset(p.token.offset)
		t.Columns, err = p.columnList()
		return err
	}
	like := p.token
	if !p.accept("like") {
		return nil
	}
	if p.peek().kind != endOfText && p.token.is("file") && !p.peek().isAny(";", ".") {
		t.Unusable = Text{"LIKE FILE takes its columns from a data file; list them here", Offset(like.offset)}
		return p.passOver(like, "LIKE FILE")
	}
	database, name, err := p.tableName()
	if err != nil {
		return err
	}
	if model := p.tables[tableKey(database, name.Value)]; model != nil {
		t.copyLayout(model)
	} else {
		t.Unusable = Text{"LIKE names a table that is not declared above; add its CREATE TABLE, or paste what SHOW CREATE TABLE prints for this one", name.At}
	}
	return nil
}

// A clause is one of the parts that may follow a table's columns.
type clause struct {
	words []string
	read  func(*scriptParser, *Table, *storageClauses) error
}

var clauses = []clause{
	{[]string{"comment"}, func(p *scriptParser, t *Table, _ *storageClauses) (err error) {
		t.Comment, err = p.stringValue()
		return err
	}},
	{[]string{"partitioned", "by"}, func(p *scriptParser, t *Table, _ *storageClauses) (err error) {
		// Iceberg's transforms, and the bare names before AS SELECT, declare no columns.
		if p.accept("spec") || t.Columns == nil {
			return p.skipGroup()
		}
		t.PartitionedBy, err = p.columnList()
		return err
	}},
	{[]string{"clustered", "by"}, func(p *scriptParser, _ *Table, _ *storageClauses) error { return p.buckets() }},
	{[]string{"skewed", "by"}, func(p *scriptParser, _ *Table, _ *storageClauses) error { return p.skew() }},
	{[]string{"row", "format"}, (*scriptParser).rowFormat},
	{[]string{"with", "serdeproperties"}, func(p *scriptParser, t *Table, _ *storageClauses) error {
		return p.properties(t.serdeProperties)
	}},
	{[]string{"stored", "as"}, func(p *scriptParser, _ *Table, s *storageClauses) error { return p.fileFormat(s) }},
	{[]string{"stored", "by"}, func(p *scriptParser, t *Table, _ *storageClauses) (err error) {
		if p.token.kind == word {
			t.Handler = Text{At: Offset(p.token.offset), Value: p.token.text}
			p.take()
			return nil
		}
		t.Handler, err = p.class()
		return err
	}},
	{[]string{"location"}, func(p *scriptParser, t *Table, _ *storageClauses) (err error) {
		t.Location, err = p.stringValue()
		return err
	}},
	{[]string{"tblproperties"}, func(p *scriptParser, t *Table, _ *storageClauses) error {
		return p.properties(t.tableProperties)
	}},
	{[]string{"as"}, func(p *scriptParser, t *Table, _ *storageClauses) error {
		t.Unusable = Text{"the columns of CREATE TABLE ... AS come from a query; paste what SHOW CREATE TABLE prints for it", t.Name.At}
		return p.passOver(p.token, "the query of CREATE TABLE ... AS")
	}},
}

func (p *scriptParser) unknownClause() error {
	var starts []string
	for _, c := range clauses {
		if p.token.is(c.words[0]) {
			if p.take().is("stored") {
				return p.expected("AS or BY")
			}
			return p.expect(c.words[1:]...)
		}
		starts = append(starts, c.words[0])
	}
	for _, c := range delimiterClauses {
		if p.token.is(c.words[0]) {
			return p.fail(p.token, "%s belongs after ROW FORMAT DELIMITED", strings.ToUpper(strings.Join(c.words, " ")))
		}
		starts = append(starts, c.words[0])
	}
	meant, near := suggest.Closest(p.token.text, starts)
	switch {
	case p.token.is("using"):
		return p.fail(p.token, "USING declares a Spark data source, not a Hive table; write ROW FORMAT and STORED AS")
	case p.token.is(","):
		return p.fail(p.token, "no comma stands between a table's clauses; remove it")
	case near && p.token.kind == word:
		return p.fail(p.token, "no clause starts with %s; did you mean %s?", p.token, strings.ToUpper(meant))
	}
	return p.expected("a semicolon, or a clause such as PARTITIONED BY, ROW FORMAT, STORED AS or TBLPROPERTIES")
}

func (p *parser) buckets() error {
	if err := p.skipGroup(); err != nil {
		return err
	}
	if p.acceptAll("sorted", "by") {
		if err := p.skipGroup(); err != nil {
			return err
		}
	}
	if err := p.expect("into"); err != nil {
		return err
	}
	if p.token.kind != word || p.token.is("buckets") {
		return p.expected("the number of buckets")
	}
	p.take()
	return p.expect("buckets")
}

func (p *parser) skew() error {
	if err := p.skipGroup(); err != nil {
		return err
	}
	if err := p.expect("on"); err != nil {
		return err
	}
	err := p.skipGroup()
	p.acceptAll("stored", "as", "directories")
	return err
}
