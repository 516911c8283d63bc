package lazysimple

import (
	"fmt"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/internal/testkit/rowtest"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/json"
	"github.com/streamserde/streamserde/serde/serdetest"
)

func (n *node) slowDown() {
	if n.kind == serde.Struct {
		clear(n.readOps.From(0))
		clear(n.writeOps.From(0))
	}
	for i := range n.children {
		n.children[i].slowDown()
	}
}

// A codecPair is a table's codec, and one that never takes a fast path.
type codecPair struct {
	table       serde.Table
	quick, slow *codec
}

// newCodecPair returns nil for a table whose settings are refused.
func newCodecPair(table serde.Table) *codecPair {
	quick, err := compile(&table)
	if err != nil {
		return nil
	}
	slow, _ := compile(&table)
	slow.(*codec).row.slowDown()
	return &codecPair{table, quick.(*codec), slow.(*codec)}
}

func (p *codecPair) agree(t *testing.T, input string, result func(*codec) string) {
	t.Helper()
	if quick, slow := result(p.quick), result(p.slow); quick != slow {
		columns := serde.Type{Kind: serde.Struct, Fields: p.table.Columns}
		t.Fatalf("%.300q as %.300s with %q in mode %v:\nquick %.500s\nslow  %.500s", input, columns.String(), p.table.Properties, p.table.Mode, quick, slow)
	}
}

// checkRecord holds the two equal in reading a record, and in writing it again.
func (p *codecPair) checkRecord(t *testing.T, record string) {
	t.Helper()
	p.agree(t, record, func(c *codec) string {
		var rows serde.Rows
		if err := c.NewDecoder().Decode([]byte(record), &rows); err != nil {
			return err.Error()
		}
		row := rows.All()[0]
		written, err := encode(c, row)
		return fmt.Sprintf("%s %q %v %v", rowtest.Tape(row), written, err, row.Changes())
	})
}

// checkRow holds the two equal in writing a JSON row, and returns the record, if any.
func (p *codecPair) checkRow(t *testing.T, row string) (record string) {
	t.Helper()
	source, err := json.Rows(&serde.Table{Columns: p.table.Columns}, false)
	if err != nil {
		t.Fatal(err)
	}
	p.agree(t, row, func(c *codec) string {
		var rows serde.Rows
		if source.NewDecoder().Decode([]byte(row), &rows) != nil {
			return "" // it repeats a key
		}
		record, err = encode(c, rows.All()[0])
		return fmt.Sprintf("%q %v %v", record, err, rows.All()[0].Changes())
	})
	return record
}

func encode(c *codec, row *serde.Row) (string, error) {
	record, err := (&encoder{codec: c}).Encode(nil, row)
	if err != nil {
		return "", err
	}
	return string(record), nil
}

// oddTable has separators and markers that run into each other and into values.
func oddTable(source random.Source) serde.Table {
	separators := []string{"|", ",", ";", "=", "\t", "||", "|,", ",|", `,\`, `=\`, `\`, "þ", "é", "-2", "-87", "-61", "48", "a", "N", ".", " ", "<=========>"}
	p := properties{}
	for _, name := range []string{fieldDelim, collectionDelim, mapKeyDelim} {
		if source.IntN(3) > 0 {
			p[name] = random.Pick(source, separators...)
		}
	}
	for _, choice := range [][]string{
		{escapeDelim, `\`, `\`, `\`, "~"}, {lastTakesRest, "true"},
		{nullFormat, "", "", "a", "7", "-", "1.5", "true", "é", `\`, `a\`, `"`, "\x00", "a,7", "7\x027", "a=7", "123456789", "2024-01-05", "a long marker"},
	} {
		if source.IntN(3) == 0 {
			p[choice[0]] = random.Pick(source, choice[1:]...)
		}
	}
	p[extendLevels] = "true"
	return serde.Table{
		SerDe:   random.Pick(source, "lazysimple", "lazysimple", "lazysimple", multiDelimitClass),
		Columns: source.PlainColumns(6), Properties: p, Mode: serde.Mode(source.IntN(2)),
		TrailingDelimiter: serde.TrailingDelimiter(source.IntN(3)), AllowMissingColumns: source.IntN(4) == 0,
		Limits: serde.Limits{Values: random.Pick(source, 0, 0, 0, 1+source.IntN(20))},
	}
}

func TestShortCutsChangeNothing(t *testing.T) {
	written := 0
	for seed := range uint64(2000) {
		source := random.New(seed)
		table, newRow := oddTable(source), source.PlainRow
		if seed%3 == 0 {
			table, newRow = randomTable(seed), source.Row
			table.Mode = serde.Mode(seed % 2)
		}
		pair := newCodecPair(table)
		for i := 0; i < 3 && pair != nil; i++ {
			record := pair.checkRow(t, newRow(table.Columns))
			if pair.checkRecord(t, record); record != "" {
				written++
			}
			at := source.IntN(len(record) + 1)
			noise := random.Pick(source, "", "-", " ", `\`, "0", pair.quick.null, string(pair.quick.separators[source.IntN(3)]), string(pair.quick.separators[source.IntN(6)]))
			pair.checkRecord(t, record[:at]+noise+record[min(at+source.IntN(3), len(record)):])
		}
	}
	if written < 3000 {
		t.Errorf("only %d of 6000 rows could be written", written)
	}
}

// The row is cut first, and there the escape that ends one separator hides the next.
func TestSeparatorThatEndsInTheEscape(t *testing.T) {
	kit := newKit(t, "m map<string,array<string>>", readable(mapKeyDelim, `=\`, escapeDelim, `\`))
	row, err := kit.Decode(`a=\,b=\_`)
	serdetest.Check(t, row, err, `{"m":{"a":[",b=_"]}}`)
}

func TestShortCutsOnLargeRows(t *testing.T) {
	for _, c := range rowtest.LargeRows(t) {
		for _, p := range []properties{nil, readable(fieldDelim, "||")} {
			pair := newCodecPair(serde.Table{Columns: c.Columns, Properties: p})
			record := pair.checkRow(t, c.Row)
			if record == "" {
				t.Fatalf("%.100s was not written", c.Row)
			}
			pair.checkRecord(t, record)
		}
	}
}

func TestUsualValuesTakeTheFastPath(t *testing.T) {
	text, number := &serde.Type{Kind: serde.String}, &serde.Type{Kind: serde.Int}
	table := serde.Table{Columns: []serde.Field{{Name: "a", Type: number}, {Name: "b", Type: &serde.Type{Kind: serde.Array, Elem: text}}}}
	compiled, err := compile(&table)
	if err != nil {
		t.Fatal(err)
	}
	for i := range table.Columns { // the slow path would now fail
		column := &compiled.(*codec).row.children[i]
		column.kind, column.scalar, column.children = serde.Union, nil, nil
	}
	const record = "7\x01x\x02y"
	var rows serde.Rows
	err = compiled.NewDecoder().Decode([]byte(record), &rows)
	encoder, _ := compiled.NewEncoder()
	if got, _ := encoder.Encode(nil, rows.All()[0]); err != nil || string(got) != record {
		t.Errorf("got %q and the error %v", got, err)
	}
}
