package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/serde"
)

// An envelope is the JSON object in which a log shipper wraps a line. It is read
// as a row whose columns are the fields that are wanted.
type envelope struct {
	name   string // of the field that holds the text
	path   []int
	root   serde.Type
	wanted []*serde.Type // as against the objects on the way to them
	table  *Table
}

// newEnvelope returns nil where no field is named.
func newEnvelope(field string, from *Table) (e *envelope, err error) {
	switch {
	case field == "":
		return nil, nil
	case !from.format.Text:
		return nil, serde.Setting("from.field", "a field holds text, and the %s SerDe does not read text", from.format.Name)
	case from.charset != nil:
		return nil, serde.Setting("from.field", "the text in a JSON envelope is Unicode already; use a table without %s", charset.Property)
	}
	e = &envelope{name: field}
	if e.path, err = e.add(field, &serde.Type{Kind: serde.String}); err != nil {
		return nil, serde.Setting("from.field", "%v", err)
	}
	return e, nil
}

// keysOf splits a field's path. Dots lead into objects, unless a backslash comes before them.
func keysOf(field string) []string {
	keys := strings.Split(strings.ReplaceAll(field, `\.`, "\x00"), ".")
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(key, "\x00", ".")
	}
	return keys
}

// add makes a column of a field, and returns the way to it.
func (e *envelope) add(field string, typ *serde.Type) (path []int, _ error) {
	names := keysOf(field)
	parent := &e.root
	for depth, name := range names {
		if name == "" {
			return nil, fmt.Errorf(`%q is not a path such as message or event.original; write \. for a dot within a key`, field)
		}
		isLast, i := depth == len(names)-1, indexOf(parent.Fields, name)
		switch {
		case i < 0 && isLast:
			i, parent.Fields = len(parent.Fields), append(parent.Fields, serde.Field{Name: name, Type: typ})
			e.wanted = append(e.wanted, typ)
		case i < 0:
			i, parent.Fields = len(parent.Fields), append(parent.Fields, serde.Field{Name: name, Type: &serde.Type{Kind: serde.Struct}})
		case isLast != slices.Contains(e.wanted, parent.Fields[i].Type), isLast && parent.Fields[i].Type.String() != typ.String():
			return nil, fmt.Errorf("the field %q is also read as another type, or as a part of another field", field)
		}
		path, parent = append(path, i), parent.Fields[i].Type
	}
	return path, nil
}

// compile is called when all the fields are added.
func (e *envelope) compile(limits serde.Limits) (err error) {
	e.table, err = jsonRows(&serde.Table{Columns: e.root.Fields, Limits: limits}, true)
	return err
}

// An unwrapper opens envelopes on one goroutine.
type unwrapper struct {
	*envelope
	reader *reader
	row    *serde.Row
}

// field returns the cells of a field of the envelope last opened.
func (u *unwrapper) field(path []int) []serde.Cell {
	cells := u.row.Cells()
	for depth, position := range path {
		if depth > 0 {
			cells = cells[1:]
		}
		if cells = skipValues(cells, position); cells[0].IsNull() {
			break
		}
	}
	return cells[:cells[0].Size()]
}

// open returns an envelope's text, which lasts until the next. A blank line has none.
func (u *unwrapper) open(message []byte, isMessage bool) (text []byte, found bool, _ error) {
	rows, err := u.reader.read(message, isMessage)
	if bad, isBad := errors.AsType[*serde.BadRecord](err); isBad {
		bad.Column, bad.Reason = "", "in the JSON envelope, "+bad.Error()
	}
	if err != nil || len(rows) == 0 {
		return nil, false, err
	}
	u.row = rows[0]
	cell := &u.field(u.path)[0]
	if cell.IsNull() {
		return nil, false, u.missing(message)
	}
	return cell.Text(), true, nil
}

// convertEnvelope converts the records in an envelope, which stand or fall together.
func (c *converter) convertEnvelope(wrapped []byte, out *output) (total int, _ error) {
	text, found, err := c.unwrapper.open(wrapped, c.isMessage)
	if !found {
		return 0, err
	}
	if c.cutter == nil {
		return c.convertRecord(text, true, out)
	}
	for c.cutter.reset(text); ; {
		record, err := c.cutter.next()
		if errors.Is(err, io.EOF) {
			return total, nil
		} else if err != nil {
			return 0, err
		}
		rows, err := c.convertRecord(record, false, out)
		if total += rows; err != nil {
			return 0, err
		}
	}
}

// missing names the field that the text is likely in.
func (u *unwrapper) missing(message []byte) error {
	likely := []string{strings.ReplaceAll(u.name, ".", `\.`), "message", "log"}
	i := slices.IndexFunc(likely, func(name string) bool {
		return name != u.name && bytes.Contains(message, []byte(`"`+strings.ReplaceAll(name, `\.`, ".")+`":"`))
	})
	if i < 0 {
		return serde.Bad(serde.FaultFields, "the JSON envelope has no text in %q; check from.field", u.name)
	}
	return serde.Bad(serde.FaultFields, "the JSON envelope has no text in %q; from.field may need to be %s", u.name, likely[i])
}
