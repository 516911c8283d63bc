package serde_test

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/filetest"
	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/avro"
	"github.com/streamserde/streamserde/serde/json"
	_ "github.com/streamserde/streamserde/serde/orc"
	_ "github.com/streamserde/streamserde/serde/parquet"
	_ "github.com/streamserde/streamserde/serde/thrift"
)

// outcomes counts what became of the rows of a test.
type outcomes struct{ taken, changed, refused int }

// checkAgainstEncode gives JSON rows to CheckRow of one file encoder and to Encode of another.
func (o *outcomes) checkAgainstEncode(t *testing.T, table serde.Table, lines []string) {
	t.Helper()
	format, _ := serde.Lookup(table.SerDe)
	table.Limits = table.Limits.WithDefaults()
	codec, err := format.Compile(&table)
	if err != nil {
		return // the format cannot hold one of the types
	}
	container := codec.(serde.Container)
	checker, err := container.NewFileEncoder()
	encoder, encoderErr := container.NewFileEncoder()
	source, sourceErr := json.Rows(&serde.Table{Columns: table.Columns}, false)
	if err := errors.Join(err, encoderErr, sourceErr); err != nil {
		t.Fatal(err)
	}
	for _, line := range lines {
		var rows serde.Rows
		if source.NewDecoder().Decode([]byte(line), &rows) != nil {
			continue
		}
		checked, encoded := rows.All()[0], rows.Add()
		encoded.AppendCells(checked.Cells())
		got := checker.(serde.RowChecker).CheckRow(checked)
		_, want := encoder.Encode(nil, encoded)
		if !reflect.DeepEqual(got, want) || !slices.Equal(checked.Changes(), encoded.Changes()) {
			t.Fatalf("%s with %v:\nCheckRow gave %v and %v\nEncode gave   %v and %v", line, table.Properties, got, checked.Changes(), want, encoded.Changes())
		}
		switch {
		case want != nil:
			o.refused++
		case len(encoded.Changes()) > 0:
			o.changed++
		default:
			o.taken++
		}
	}
	file, err := checker.Flush(nil)
	if rows, readErr := filetest.Read(container, table.Columns, file, 1); err != nil || readErr != nil || len(rows) > 0 {
		t.Fatalf("the checker's file holds %q; errors %v and %v", rows, err, readErr)
	}
}

func TestCheckRowAgreesWithEncode(t *testing.T) {
	day := regexp.MustCompile(`"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?`)
	for _, name := range []string{"avro", "orc", "parquet", "thrift"} {
		t.Run(name, func(t *testing.T) {
			var seen outcomes
			for seed := range uint64(200) {
				source := random.New(seed)
				table := serde.Table{
					Name: "t", SerDe: name, Columns: source.Columns(2), Mode: random.Pick(source, serde.Strict, serde.Hive),
					Limits: serde.Limits{RecordBytes: random.Pick(source, 0, 0, 60, 400)},
					Properties: map[string]string{
						"parquet.timestamp":   random.Pick(source, "millis", "micros", "nanos", "int96"),
						"avro.timestamp.unit": random.Pick(source, "millis", "micros", "nanos"),
					},
				}
				lines := make([]string, 20)
				for i := range lines {
					lines[i] = day.ReplaceAllStringFunc(source.Row(table.Columns), func(text string) string {
						return random.Pick(source, text, text, text, `"+999999999-01-01`+text[11:], `"1969-12-31 23:59:59`[:len(text)])
					})
				}
				seen.checkAgainstEncode(t, table, lines)
			}
			if seen.taken == 0 || seen.refused == 0 || seen.changed == 0 && name != "thrift" {
				t.Errorf("some outcome was never compared: %+v", seen)
			}
		})
	}
}

// A derived schema has none of these types.
func TestCheckRowAgreesWithEncodeByADeclaredAvroSchema(t *testing.T) {
	for _, test := range []struct{ column, schema, good, bad string }{
		{"int", `"int"`, `1`, `null`},
		{"int", `"null"`, `null`, `1`},
		{"array<int>", `["null",{"type":"array","items":"int"}]`, `[1]`, `[1,null]`},
		{"string", `["null",{"type":"enum","name":"e","symbols":["A"]}]`, `"A"`, `"B"`},
		{"binary", `["null",{"type":"fixed","name":"f","size":1}]`, `"AA=="`, `"AAA="`},
		{"decimal(2,0)", `["null",{"type":"fixed","name":"f","size":200,"logicalType":"decimal","precision":2}]`, `null`, `1`},
	} {
		table := filetest.Table(t, "avro", "a "+test.column,
			"avro.schema.literal", strings.Replace(`{"type":"record","name":"r","fields":[{"name":"a","type":T}]}`, "T", test.schema, 1))
		table.Limits.RecordBytes = 150
		var seen outcomes
		seen.checkAgainstEncode(t, table, []string{`{"a":` + test.good + `}`, `{"a":` + test.bad + `}`})
		if seen != (outcomes{taken: 1, refused: 1}) {
			t.Errorf("%s: got %+v", test.schema, seen)
		}
	}
}
