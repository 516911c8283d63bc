package expr_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/testkit/convtest"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

func TestTableToTable(t *testing.T) {
	from := convtest.Define(t, "id int, extra string, price decimal(5,2), day date, tags map<int,struct<x:tinyint,y:float>>")
	to := convtest.Define(t, "DAY timestamp, id string, price decimal(9,3), tags map<bigint,struct<y:double>>")
	c := convtest.Conversion(t, from, to)
	if got, want := c.LeftOut, []string{"tags.x", "extra"}; !slices.Equal(got, want) {
		t.Errorf("left out %q, want %q", got, want)
	}
	convtest.CheckFiles(t, []convtest.FileCase{{"widened", from, to, "07|e|1.5|2024-02-29|1\x032\x040.1\x022\x03\\N\n", "2024-02-29 00:00:00|7|1.500|1\x030.1\x022\x03\\N\n", ""}})

	for _, narrower := range []string{"id smallint", "id float", "price decimal(5,1)", "extra varchar(9)", "day int", "tags array<int>", "other int"} {
		if _, err := pipeline.NewConversion(convtest.Compile(t, from), convtest.Compile(t, convtest.Define(t, narrower)), expr.Options{}); err == nil || !strings.Contains(err.Error(), strings.Fields(narrower)[0]) {
			t.Errorf("to %s: got %v, want an error that names the column", narrower, err)
		}
	}
}

func TestMistakesInOptions(t *testing.T) {
	from := convtest.Compile(t, convtest.Define(t, "id int, name string, tags array<int>"))
	for want, opts := range map[string]expr.Options{
		`shape.add.Name: there is a column named`: {Shape: expr.Shape{Add: []expr.Addition{{Name: "Name"}}}},
		`shape.rename.id: two columns`:            {Shape: expr.Shape{Rename: []expr.Rename{{From: "id", To: "NAME"}}}},
		`did you mean "name"`:                     {Shape: expr.Shape{Drop: []string{"nane"}}},
		`call it "n" here`:                        {Shape: expr.Shape{Rename: []expr.Rename{{From: "id", To: "n"}}, Keep: []string{"id"}}},
		`listed twice`:                            {Shape: expr.Shape{Keep: []string{"id", "ID"}}},
		`no column would be left`:                 {Shape: expr.Shape{Drop: []string{"id", "name", "tags"}}},
		`shape.add.v: "x"`:                        {Shape: expr.Shape{Add: []expr.Addition{{Name: "v", Text: "x", Type: &serde.Type{Kind: serde.Int}}}}},
		`set from.field`:                          {Shape: expr.Shape{Add: []expr.Addition{{Name: "v", Source: expr.FromField, Text: "x"}}}},
		`part of another field`:                   {Field: "log", Shape: expr.Shape{Add: []expr.Addition{{Name: "v", Source: expr.FromField, Text: "log.x"}}}},
		`is not a path`:                           {Field: "log."},
		`to.key: column "tags"`:                   {Key: "tags"},
		`to.timestamp: column "id"`:               {Timestamp: "id"},
	} {
		if _, err := pipeline.NewConversion(from, nil, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}
