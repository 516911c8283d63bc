package config

import (
	"errors"
	"fmt"

	"github.com/streamserde/streamserde/internal/ddl"
	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/serde"
)

type shapeDraft struct {
	rename     []placed[string]
	add        []placed[expr.Addition]
	keep, drop []string
}

var shapeKeys = section(
	optional("rename", "new names for columns, as in {old: new}", named(nonEmptyText(text)),
		func(s *shapeDraft) *[]placed[string] { return &s.rename }),
	optional("add", "further columns, each under its name", named(additionKeys),
		func(s *shapeDraft) *[]placed[expr.Addition] { return &s.add }),
	optional("keep", "the only columns to write, in order", notEmpty(list(text)),
		func(s *shapeDraft) *[]string { return &s.keep }),
	optional("drop", "the columns to leave out", list(text),
		func(s *shapeDraft) *[]string { return &s.drop }),
)

func (d shapeDraft) shape() expr.Shape {
	shape := expr.Shape{Keep: d.keep, Drop: d.drop}
	for _, r := range d.rename {
		shape.Rename = append(shape.Rename, expr.Rename{From: r.at.name, To: r.value})
	}
	for _, a := range d.add {
		a.value.Name = a.at.name
		shape.Add = append(shape.Add, a.value)
	}
	return shape
}

var additionKeys = exactlyOne([]string{"value", "source", "header", "field", "date_of"}, section(
	optional("value", "a constant", withVariables(text), textFrom(expr.FromConstant)),
	optional("source", "a part of the source message", choice(
		when("topic", expr.FromTopic), when("partition", expr.FromPartition), when("offset", expr.FromOffset),
		when("timestamp", expr.FromTimestamp), when("key", expr.FromKey)),
		func(a *expr.Addition) *expr.Source { return &a.Source }),
	optional("header", "the name of a header of the source message", text, textFrom(expr.FromHeader)),
	optional("field", "the path to a field of the JSON envelope", text, textFrom(expr.FromField)),
	optional("date_of", "a timestamp column, whose date in UTC is taken", text, textFrom(expr.FromDateOf)),
	optional("type", "the column's Hive type", scalar(parseType),
		func(a *expr.Addition) **serde.Type { return &a.Type }),
))

func textFrom(source expr.Source) func(*expr.Addition) *string {
	return func(a *expr.Addition) *string {
		a.Source = source
		return &a.Text
	}
}

func parseType(text string) (*serde.Type, error) {
	columns, err := ddl.ParseColumns("c " + text)
	if mistake, ok := errors.AsType[*ddl.Error](err); ok {
		return nil, errors.New(mistake.Problem)
	}
	if err != nil || len(columns) != 1 {
		return nil, fmt.Errorf("%q is not one Hive type, such as bigint", text)
	}
	return columns[0].Type, nil
}
