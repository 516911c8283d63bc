// Package rowtest helps to compare rows: a fast path's with a slow one's, and a peer's with ours.
package rowtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/ddl"
	"github.com/streamserde/streamserde/serde"
)

// Tape spells out a row's cells, for comparing two ways to read a record.
func Tape(row *serde.Row) string {
	var tape strings.Builder
	for _, cell := range row.Cells() {
		fmt.Fprintf(&tape, "%q %v %d %d;", cell.Text(), cell.IsNull(), cell.Size(), cell.Tag())
	}
	return tape.String()
}

// A Sample is a JSON row with its columns.
type Sample struct {
	Columns []serde.Field
	Row     string
}

// LargeRows returns rows on both sides of the sizes at which a fast path must
// decline: of a table, a struct, a collection and a string.
func LargeRows(tb testing.TB) (samples []Sample) {
	tb.Helper()
	add := func(definition, row string) {
		columns, err := ddl.ParseColumns(definition)
		if err != nil {
			tb.Fatal(err)
		}
		samples = append(samples, Sample{columns, row})
	}
	// list joins n copies of a text, each with its number in place of #.
	list := func(n int, text string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
		}
		return strings.Join(items, ",")
	}
	for _, n := range []int{64, 65, 171, 508, 509, 511, 513} {
		add(list(n, "c# int"), "{"+list(n, `"c#":#`)+"}")
		add(list(n, "c# array<int>"), "{"+list(n, `"c#":[#,null]`)+"}")
		add(list(n, "c# array<int>"), "{"+list(n, `"c#":null`)+"}")
		add("m map<int,string>, z int", `{"m":{`+list(n, `"#":"é#"`)+`},"z":1}`)
		add("a array<int>, s struct<"+list(n, "c#:int")+">", `{"a":[`+list(510, "#")+`],"s":{`+list(n, `"c#":#`)+"}}")
		add("a array<struct<"+list(n, "c#:int")+">>", `{"a":[`+list(3, "{"+list(n, `"c#":#`)+"}")+"]}")
	}
	for _, n := range []int{3900, 4000, 4096, 65535, 65536} {
		add("a array<int>, z int", `{"a":[`+list(n, "7")+`],"z":1}`)
		add("s string, t string", `{"s":"`+strings.Repeat("x", n)+`","t":"`+strings.Repeat(`é\"`, n/3)+`"}`)
	}
	return samples
}
