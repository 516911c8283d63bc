package json

import (
	"fmt"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/internal/testkit/rowtest"
	"github.com/streamserde/streamserde/serde"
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

// checkShortCuts holds the codec equal to one that never takes them, and reports whether
// the record was read.
func checkShortCuts(t *testing.T, table serde.Table, record string) bool {
	t.Helper()
	var results [2]string
	for i := range results {
		compiled, err := Rows(&table, true)
		if err != nil {
			t.Fatal(err)
		}
		if i == 1 {
			compiled.(*codec).root.slowDown()
		}
		var rows serde.Rows
		if err := compiled.NewDecoder().Decode([]byte(record), &rows); err != nil {
			results[i] = "refused" // the reason may quote a timestamp in either spelling
			continue
		}
		row := rows.All()[0]
		encoder, _ := compiled.NewEncoder()
		written, err := encoder.Encode(nil, row)
		results[i] = fmt.Sprintf("%s %s %v %v", rowtest.Tape(row), written, err, row.Changes())
	}
	if results[0] != results[1] {
		t.Fatalf("%.500q:\nquick %.500s\nslow  %.500s", record, results[0], results[1])
	}
	return results[0] != "refused"
}

func TestShortCutsChangeNothing(t *testing.T) {
	read := 0
	for seed := range uint64(3000) {
		source := random.New(seed)
		table, newRow := serde.Table{Columns: source.Columns(2), Mode: serde.Mode(source.IntN(2))}, source.Row
		if seed%2 == 0 {
			table.Columns, newRow = source.PlainColumns(6), source.PlainRow
			table.Limits.Values = random.Pick(source, 0, 0, 1+source.IntN(20))
		}
		record := newRow(table.Columns)
		if checkShortCuts(t, table, record) {
			read++
		}
		at, noise := source.IntN(len(record)), random.Pick(source, "", "", ",", "]", "}", "0", " ", `"`, "null")
		checkShortCuts(t, table, random.Pick(source, record[:at], record[:at]+noise+record[at:], record[:at]+noise+record[at+1:]))
	}
	if read < 2000 {
		t.Errorf("only %d of 3000 rows were read", read)
	}
}

func TestShortCutsOnLargeRows(t *testing.T) {
	for _, c := range rowtest.LargeRows(t) {
		if !checkShortCuts(t, serde.Table{Columns: c.Columns}, c.Row) {
			t.Errorf("%.100s was refused", c.Row)
		}
	}
}

func FuzzShortCuts(f *testing.F) {
	for seed := range uint8(100) {
		source := random.New(uint64(seed))
		f.Add(seed, source.Row(source.Columns(2)))
	}
	f.Fuzz(func(t *testing.T, seed uint8, record string) {
		checkShortCuts(t, serde.Table{Columns: random.New(uint64(seed)).Columns(2)}, record)
	})
}

func TestUsualValuesTakeTheFastPath(t *testing.T) {
	text, number := &serde.Type{Kind: serde.String}, &serde.Type{Kind: serde.Int}
	table := serde.Table{Columns: []serde.Field{{Name: "a", Type: number}, {Name: "b", Type: &serde.Type{Kind: serde.Array, Elem: text}}}}
	compiled, err := Rows(&table, false)
	if err != nil {
		t.Fatal(err)
	}
	for i := range table.Columns { // the slow path would now fail
		column := &compiled.(*codec).root.children[i]
		column.kind, column.scalar, column.children = serde.Union, nil, nil
	}
	const record = `{"a":7,"b":["x","y"]}`
	var rows serde.Rows
	err = compiled.NewDecoder().Decode([]byte(record), &rows)
	encoder, _ := compiled.NewEncoder()
	if got, _ := encoder.Encode(nil, rows.All()[0]); err != nil || string(got) != record {
		t.Errorf("got %q and the error %v", got, err)
	}
}
