//go:build amd64 && !purego

// Avro's fast path exists only in assembly. Elsewhere these tests would compare the slow path with itself.

package avro

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
)

// twins holds the fast path against the slow path.
type twins struct {
	testing.TB
	encoder encoder
	parser  serde.Decoder
	rows    serde.Rows
	room    []byte
}

func newTwins(tb testing.TB, table serde.Table) *twins {
	tb.Helper()
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 {
		tb.Skip("this processor has no fast path")
	}
	c := codecOf(tb, table)
	parser, _ := jsonOf(tb, c)
	return &twins{TB: tb, encoder: encoder{codec: c}, parser: parser, room: make([]byte, 0, 1<<15)}
}

func (t *twins) check(line string) {
	t.Helper()
	// Digits follow each text, as the fast path reads past its end.
	if t.rows.Reset(); t.parser.Decode([]byte(line + strings.Repeat("9", 64))[:len(line)], &t.rows) != nil {
		return
	}
	row := t.rows.All()[0]
	got, gotErr := t.encoder.Encode(t.room, row)
	t.encoder.row = row
	want, wantErr := t.encoder.members(nil, t.encoder.writePlans, row.Cells())
	if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || wantErr == nil && !bytes.Equal(got, want) {
		t.Fatalf("%s by %s:\ngot  %x, %v\nwant %x, %v", line, t.encoder.text, got, gotErr, want, wantErr)
	}
}

func TestUsualValuesTakeTheFastPath(t *testing.T) {
	for _, unit := range []string{"millis", "micros"} {
		for typ, value := range map[string]string{
			"string": `"ann"`, "binary": `"AAE="`, "int": "-7", "bigint": "1234567890123", "double": "0.25", "boolean": "true",
			"decimal(9,2)": "-12.50", "date": `"2024-03-01"`, "timestamp": `"2024-03-01 13:05:00.25"`,
			"array<int>": "[1,null]", "map<string,double>": `{"k":1.5}`, "struct<x:int,y:array<string>>": `{"x":1,"y":["z"]}`,
		} {
			twins := newTwins(t, tableOf(t, "a "+typ+", b "+typ, unitProperty, unit))
			line := `{"a":` + value + `,"b":null}`
			twins.check(line)
			for i := range twins.encoder.writePlans { // the slow path now refuses every value
				twins.encoder.writePlans[i].branch, twins.encoder.writePlans[i].null = absent, absent
			}
			if _, err := twins.encoder.Encode(nil, twins.rows.All()[0]); err != nil {
				t.Errorf("%s as %s took the slow path: %v", line, typ, err)
			}
		}
	}
}

func FuzzShortCut(f *testing.F) {
	for seed := range uint64(300) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		source := random.New(seed)
		table := tableOf(t, "a int", unitProperty, random.Pick(source, "millis", "micros"))
		table.Columns = source.Columns(3)
		text, err := derive(&table, table.Properties[unitProperty])
		if err != nil {
			return
		}
		if source.IntN(3) == 0 { // some unions have null last, and some types are in none
			text = strings.NewReplacer(`["null","string"]`, `["string","null"]`, `["null","int"]`, `"int"`).Replace(text)
			if table.Properties[literalProperty] = text; codecOf(t, table).unwritable != nil {
				return
			}
		}
		twins := newTwins(t, table)
		for range 30 {
			twins.check(source.Row(table.Columns))
		}
	})
}

func TestShortCutAtItsEdges(t *testing.T) {
	numbers := newTwins(t, tableOf(t, "a bigint, b decimal(19,0), c decimal(30,3), d decimal(38,13), e double"))
	for bit := range 63 {
		for _, n := range []int64{1<<bit - 1, 1 << bit, -1 << bit, -1<<bit - 1, int64(math.Pow10(bit%19)) - 1, -int64(math.Pow10(bit % 19))} {
			numbers.check(fmt.Sprintf(`{"a":%d,"b":%[1]d,"c":%[1]de-3,"d":%[1]de-13,"e":%[1]de-%d}`, n, bit%17))
		}
	}
	for _, unit := range []string{"millis", "micros"} {
		times := newTwins(t, tableOf(t, "a date, b timestamp", unitProperty, unit))
		for year := 0; year < 10000; year += 1 + year%7*5 {
			for _, day := range []int{1, 59, 60, 61, 1 + year%365} {
				at := time.Date(year, 1, day, 0, 0, year*77%86400, int(math.Pow10(3+year%6))*(year%10), time.UTC)
				times.check(at.Format(`{"a":"2006-01-02","b":"2006-01-02 15:04:05.999999"}`))
			}
		}
	}
	sizes := newTwins(t, tableOf(t, "a string, b array<int>, c "+strings.Repeat("array<", 8)+"int"+strings.Repeat(">", 8)))
	for _, n := range []int{0, 1, 31, 32, 33, 63, 64, 65, 127, 128, 8191, 8192, 1<<15 - 66, 1<<15 - 30, 1 << 15} {
		sizes.check(fmt.Sprintf(`{"a":%q,"b":[%s],"c":[[[[[[[[1],[]]]]]]]]}`, strings.Repeat("x", n), strings.Join(slices.Repeat([]string{"7"}, n), ",")))
	}
}
