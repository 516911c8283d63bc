package orc

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/filetest"
	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/json"
	"github.com/streamserde/streamserde/serde/serdetest"
)

// tableOf takes properties as names and values in turn.
func tableOf(tb testing.TB, columns string, properties ...string) serde.Table {
	tb.Helper()
	return filetest.Table(tb, "orc", columns, properties...)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func codecOf(table serde.Table) *codec { return must(compile(&table)).(*codec) }

func jsonOf(table serde.Table) serde.Codec {
	return must(json.Rows(&serde.Table{Columns: table.Columns}, false))
}

// write returns a file of JSON rows.
func write(table serde.Table, lines ...string) []byte {
	file, refused, err := filetest.Write(codecOf(table), table.Columns, lines)
	return must(file, errors.Join(append(refused, err)...))
}

func read(table serde.Table, file []byte) (lines []string, err error) {
	return filetest.Read(codecOf(table), table.Columns, file, 100_000)
}

func expectRows(t *testing.T, table serde.Table, file []byte, want ...string) {
	t.Helper()
	got, err := read(table, file)
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %d rows and error %v, want %d", len(got), err, len(want))
	}
	for i := range want {
		if got[i] != want[i] && (!strings.HasPrefix(want[i], "bad: ") || !strings.HasPrefix(got[i], want[i])) {
			t.Fatalf("row %d is\n%s\nwant\n%s", i, got[i], want[i])
		}
	}
}

// randomRows returns rows as they are printed, some of them many times running.
func randomRows(source random.Source, table serde.Table, count int) (lines []string) {
	codec := jsonOf(table)
	decoder, printer := codec.NewDecoder(), must(codec.NewEncoder())
	for len(lines) < count {
		var rows serde.Rows
		if decoder.Decode([]byte(source.Row(table.Columns)), &rows) != nil {
			continue
		}
		line := string(must(printer.Encode(nil, rows.All()[0])))
		for range random.Pick(source, 1, 1, 1, 1, 1, 1, 4, 15) {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestRandomTablesReadBack(t *testing.T) {
	for seed := range uint64(120) {
		source := random.New(seed)
		table := serde.Table{SerDe: "orc", Columns: source.Columns(3), Properties: map[string]string{
			compressProperty:   random.Pick(source, "none", "zlib", "snappy", "lz4", "zstd"),
			chunkProperty:      random.Pick(source, "100", "262144"),
			stripeProperty:     random.Pick(source, "3000", "67108864"),
			strideProperty:     random.Pick(source, "0", "7", "10000"),
			dictionaryProperty: random.Pick(source, "0", "0.5", "1"),
		}}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rows := randomRows(source, table, random.Pick(source, 0, 1, 50, 700))
			file := write(table, rows...)
			expectRows(t, table, file, rows...)

			stored := serde.Type{Kind: serde.Struct, Fields: must(fileColumns(filetest.Section(file)))}
			if want := codecOf(table).root.String(); stored.String() != want {
				t.Errorf("the file's schema is %s, want %s", &stored, want)
			}
			kit := serdetest.New(t, table)
			got, err := kit.Decode(string(file))
			serdetest.Check(t, got, err, strings.Join(rows, "\n"))
			if kit.RoundTrip(seed, 10) == 0 {
				t.Error("no row was written as a message")
			}
		})
	}
}
