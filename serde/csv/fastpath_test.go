package csv

import (
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/internal/testkit/rowtest"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/serdetest"
)

func oddTable(source random.Source) serde.Table {
	properties := map[string]string{}
	for _, choice := range [][]string{
		{separatorChar, "|", "\t", " ", "-", ".", "0", "a", "é", `\`}, {quoteChar, `"`, `"`, "'"}, {escapeChar, `\`, `"`, "~"},
		{nullFormat, "", "a", "7", "-", "true", "é", `\`, `a\`, "123456789", "2024-01-05", "a long marker"},
	} {
		if source.IntN(2) == 0 {
			properties[choice[0]] = random.Pick(source, choice[1:]...)
		}
	}
	return serde.Table{
		SerDe: random.Pick(source, "csv", openCSVClass), Columns: random.Pick(source, source.Columns, source.PlainColumns)(0), Properties: properties,
		TrailingDelimiter: serde.TrailingDelimiter(source.IntN(3)), AllowMissingColumns: source.IntN(4) == 0,
	}
}

func TestShortCutChangesNothing(t *testing.T) {
	read := 0
	for seed := range uint64(5000) {
		source := random.New(seed)
		table := oddTable(source)
		compiled, err := compile(&table)
		if err != nil {
			continue
		}
		c := compiled.(*codec)
		var fields []string
		for _, column := range table.Columns {
			text := source.Text(column.Type)
			fields = append(fields, random.Pick(source, text, text, text, text, "a", "7", "", c.null, c.null+text, c.quote+text+c.quote))
		}
		record := strings.Join(fields, c.separator) + random.Pick(source, "", "", c.separator)
		var results [2]string
		for i := range results {
			var rows serde.Rows
			if err := c.NewDecoder().Decode([]byte(record), &rows); err != nil {
				results[i] = err.Error()
			} else {
				results[i], read = rowtest.Tape(rows.All()[0]), read+i
			}
			clear(c.readOps)
		}
		if results[0] != results[1] {
			t.Fatalf("%q with %q:\nquick %s\nslow  %s", record, table.Properties, results[0], results[1])
		}
	}
	if read < 750 {
		t.Errorf("only %d of 5000 records were read", read)
	}
}

func TestUsualFieldsTakeTheFastPath(t *testing.T) {
	compiled, err := compile(&serde.Table{Columns: serdetest.Columns(t, "a int, b string, c date")})
	if err != nil {
		t.Fatal(err)
	}
	clear(compiled.(*codec).columns) // the slow path would now panic
	var rows serde.Rows
	if err := compiled.NewDecoder().Decode([]byte("7,ann,2024-03-01"), &rows); err != nil || len(rows.All()[0].Cells()) != 3 {
		t.Errorf("got %s and the error %v", rowtest.Tape(rows.All()[0]), err)
	}
}
