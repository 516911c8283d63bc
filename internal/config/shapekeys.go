package config

import (
	"errors"
	"fmt"

	"github.com/streamserde/streamserde/internal/ddl"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

type shapeDraft struct {
	rename     []placed[string]
	add        []placed[pipeline.Addition]
	keep, drop []string
}

var shapeKeys = section(
	optional("rename", "new names for columns, as in {old: new}", named(nonEmptyText(text)),
		func(s *shapeDraft) *[]placed[string] { return &s.rename }),
	optional("add", "further columns, each under its name", named(additionKeys),
		func(s *shapeDraft) *[]placed[pipeline.Addition] { return &s.add }),
	optional("keep", "the only columns to write, in order", notEmpty(list(text)),
		func(s *shapeDraft) *[]string { return &s.keep }),
	optional("drop", "the columns to leave out", list(text),
		func(s *shapeDraft) *[]string { return &s.drop }),
)

func (d shapeDraft) shape() pipeline.Shape {
	shape := pipeline.Shape{Keep: d.keep, Drop: d.drop}
	for _, r := range d.rename {
		shape.Rename = append(shape.Rename, pipeline.Rename{From: r.at.name, To: r.value})
	}
	for _, a := range d.add {
		a.value.Name = a.at.name
		shape.Add = append(shape.Add, a.value)
	}
	return shape
}

var additionKeys = exactlyOne([]string{"value", "source", "header", "field", "date_of"}, section(
	optional("value", "a constant", withVariables(text), textFrom(pipeline.FromConstant)),
	optional("source", "a part of the source message", choice(
		when("topic", pipeline.FromTopic), when("partition", pipeline.FromPartition), when("offset", pipeline.FromOffset),
		when("timestamp", pipeline.FromTimestamp), when("key", pipeline.FromKey)),
		func(a *pipeline.Addition) *pipeline.Source { return &a.Source }),
	optional("header", "the name of a header of the source message", text, textFrom(pipeline.FromHeader)),
	optional("field", "the path to a field of the JSON envelope", text, textFrom(pipeline.FromField)),
	optional("date_of", "a timestamp column, whose date in UTC is taken", text, textFrom(pipeline.FromDateOf)),
	optional("type", "the column's Hive type", scalar(parseType),
		func(a *pipeline.Addition) **serde.Type { return &a.Type }),
))

func textFrom(source pipeline.Source) func(*pipeline.Addition) *string {
	return func(a *pipeline.Addition) *string {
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
