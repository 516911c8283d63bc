package json_test

import (
	stdjson "encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/json"
	"github.com/streamserde/streamserde/serde/serdetest"
)

const (
	hiveClass  = "org.apache.hive.hcatalog.data.JsonSerDe"
	openXClass = "org.openx.data.jsonserde.JsonSerDe"
)

// newTable takes its properties as name=value, with spaces between.
func newTable(tb testing.TB, class string, mode serde.Mode, columns, properties string) serde.Table {
	tb.Helper()
	table := serde.Table{SerDe: class, Mode: mode, Columns: serdetest.Columns(tb, columns), Properties: map[string]string{}}
	for property := range strings.FieldsSeq(properties) {
		name, value, _ := strings.Cut(property, "=")
		table.Properties[name] = value
	}
	return table
}

// A tableCase gives the result in each mode. An empty hive is the same as strict.
type tableCase struct{ columns, properties, input, strict, hive string }

func runCases(t *testing.T, class string, convert func(*serdetest.Kit, string) (string, error), cases []tableCase) {
	t.Helper()
	for _, c := range cases {
		for mode, want := range map[serde.Mode]string{serde.Strict: c.strict, serde.Hive: c.hive} {
			if want == "" {
				want = c.strict
			}
			t.Run(fmt.Sprint(mode, c.input), func(t *testing.T) {
				got, err := convert(serdetest.New(t, newTable(t, class, mode, c.columns, c.properties)), c.input)
				serdetest.Check(t, got, err, want)
			})
		}
	}
}

func TestDecodeAsHive(t *testing.T) {
	runCases(t, hiveClass, (*serdetest.Kit).Decode, []tableCase{
		{"a int, b int", "", `{"_col1":2,"A":"1","c":[]}`, `{"a":1,"b":2}`, ""},
		{"a int", "", `{"_col1":2}`, `{"a":null}`, "bad: names a position"},
		{"a int", "", `{"0":1,"1":2}`, `{"a":null}`, `{"a":1}`},
		{"a int", "", `{"a":"x"}`, "bad: column a", `{"a":0}`},
		{"a tinyint, b int, c int, d int", "", `{"a":300,"b":4294967297,"c":"4294967297","d":1e10}`, "bad: column a", `{"a":44,"b":1,"c":0,"d":1410065408}`},
		{"a bigint, b int, c int", "", `{"a":-1.9,"b":true,"c":" +2.5f"}`, "bad: column a", `{"a":-1,"b":1,"c":2}`},
		{"a array<boolean>", "", `{"a":["yes","FALSE",0,0.0,2," false"]}`, "bad: column a[0]", `{"a":[true,false,false,true,true,false]}`},
		{"a array<double>", "", `{"a":["x",true,1e999,"1d"]}`, "bad: column a[0]", `{"a":[0,1,"Infinity",1]}`},
		{"a decimal(20,2)", "", `{"a":123456789012345678.25}`, `{"a":123456789012345678.25}`, ""},
		{"a string", "", `{"a":[-0.0,0.0000010,1e-7,-12.50]}`, `{"a":"[-0.0,0.0000010,1e-7,-12.50]"}`, `{"a":"[0,0.000001,1E-7,-12.5]"}`},
		{"a int", "", `{"b":1e99999999999}`, `{"a":null}`, "bad: exponent"},
		{"a string, b varchar(2)", "", `{"a":1.50,"b":true}`, "bad: column b", `{"a":"1.5","b":"tr"}`},
		{"a string", "", `{"a":{"x": [1e2, "\" "]}}`, `{"a":"{\"x\":[1e2,\"\\\" \"]}"}`, `{"a":"{\"x\":[1E+2,\"\\\" \"]}"}`},
		{"a string", "json.stringify.complex.fields=false", `{"a":[]}`, "bad: not a valid string", ""},
		{"a string", "", `{"a":"\ud83dx"}`, "bad: a whole character", `{"a":"?x"}`},
		{"a date", "", `{"a":"soon"}`, "bad: column a", ""},
		{"a timestamp", "", `{"a":"soon"}`, "bad: column a", `{"a":null}`},
		{"a binary", "", `{"a":"hi!"}`, "bad: base64", `{"a":"aGkh"}`},
		{"a binary", "json.binary.format=rawstring", `{"a":"test"}`, `{"a":"dGVzdA=="}`, `{"a":"test"}`},
		{"a int", "", `{"a":[],"a":2}`, "bad: column a", `{"a":2}`},
		{"m map<int,int>", "", `{"m":{"1":1,"2":2,"01":3}}`, "bad: repeated", `{"m":{"1":3,"2":2}}`},
		{"a int", "", `{"a":1} more`, "bad: the end of the record", `{"a":1}`},
		{"a int", "", `null`, "bad: an object", `{"a":null}`},
		{"a int", "", `{"a":1,}`, "bad: expected a key", ""},
		{"a int", "", `{"b":` + strings.Repeat("[", 100), "bad: limits.nesting", ""},
		{"a int", "text.ignore.extra.fields=false", `{"b":1}`, "bad: text.ignore.extra.fields", ""},
		{"a int", "text.null.empty.line=true", ``, `{"a":null}`, ""},
		{"a array<int>", "", `{"a":1}`, "bad: not a valid array", ""},
		{"u uniontype<int>", "", `{"u":{"0":1}}`, `{"u":{"0":1}}`, "bad: cannot read a union"},
	})
}

func TestEncodeAsHive(t *testing.T) {
	runCases(t, hiveClass, (*serdetest.Kit).Encode, []tableCase{
		{"T timestamp, c char(3), n int", "", `{"t":"2024-02-29T01:02:03","c":"\u001f"}`, `{"T":"2024-02-29 01:02:03","c":"\u001F","n":null}`, `{"t":"2024-02-29 01:02:03","c":"\u001F  ","n":null}`},
		{"a array<double>", "", `{"a":[1e7,2,"NaN"]}`, `{"a":[10000000,2,"NaN"]}`, `{"a":[1.0E7,2.0,"NaN"]}`},
		{"a array<decimal(12,8)>", "", `{"a":[100,0,-0.00000012]}`, `{"a":[100.00000000,0.00000000,-0.00000012]}`, `{"a":[100,0,-1.2E-7]}`},
		{"b binary", "json.binary.format=RawString", `{"b":"/w=="}`, "bad: not valid UTF-8", "{\"b\":\"\uFFFD\"}"},
		{"d date, t timestamp", "date.formats=dd/MM/yyyy timestamp.formats=yyyyMMddHH", `{"d":"2024-02-29","t":"2024-02-29T01:00:00"}`, `{"d":"29/02/2024","t":"2024022901"}`, `{"d":"2024-02-29","t":"2024-02-29 01:00:00"}`},
	})
}

func TestDecodeAsOpenX(t *testing.T) {
	runCases(t, openXClass, (*serdetest.Kit).Decode, []tableCase{
		{"ts int, s struct<ts:int>, a_b int", "mapping.ts=Time dots.in.keys=true", `{"TIME":1,"s":{"time":2},"a.b":3,"ts":4}`, `{"ts":1,"s":{"ts":2},"a_b":3}`, ""},
		{"a int, b int", "case.insensitive=false mapping.b=A", `{"A":1,"a":2}`, `{"a":2,"b":1}`, ""},
		{"a int, b int", "mapping.b=a", `{"a":2}`, `{"a":2,"b":2}`, ""},
		{"a array<int>, s struct<x:int>, m map<int,int>", "", `[1,[2],""]`, `{"a":[1],"s":{"x":2},"m":null}`, ""},
		{"a int", "", `[1,2]`, "bad: more values", `{"a":1}`},
		{"a int", "", `{"a":1,"A":2}`, "bad: repeated", ""},
		{"a int", "", `{"a":1.5}`, "bad: column a", ""},
		{"a int, b boolean", "", `{"a":"0x1f","b":"yes"}`, "bad: column a", `{"a":31,"b":false}`},
		{"a int", "ignore.malformed.json=true", `{"a":`, "bad: the JSON ends", `{"a":null}`},
		{"m map<string,int>", "", `{"m":{"K":1}}`, `{"m":{"K":1}}`, `{"m":{"k":1}}`},
		{"a array<uniontype<int,array<int>,string>>", "", `{"a":[1,[2],"x"]}`, `{"a":[{"0":1},{"1":[2]},{"2":"x"}]}`, ""},
		{"a array<timestamp>", "", `{"a":[86400,1700000000123,1.5,"2024-01-01T01:00:00+01:00"]}`,
			`{"a":["1970-01-02T00:00:00","2023-11-14T22:13:20.123","1970-01-01T00:00:01.5","2024-01-01T00:00:00"]}`, ""},
	})
}

func TestEncodeAsOpenX(t *testing.T) {
	runCases(t, openXClass, (*serdetest.Kit).Encode, []tableCase{
		{"a int, b int", "mapping.b=B.c", `{"b":1}`, `{"B.c":1}`, ""},
		{"a int", "explicit.null=true", `{}`, `{"a":null}`, ""},
		{"u uniontype<int,string>", "", `{"u":{"1":"x"}}`, `{"u":"x"}`, ""},
		{"u uniontype<int,string>", "", `{"u":{"1":"7"}}`, "bad: column u", `{"u":"7"}`},
	})
}

func TestHiveModeCountsItsChanges(t *testing.T) {
	table := newTable(t, hiveClass, serde.Hive, "a int, s struct<d:decimal(20,1),t:timestamp>", "")
	format, _ := serde.Lookup(hiveClass)
	codec, err := format.Compile(&table)
	if err != nil {
		t.Fatal(err)
	}
	for record, want := range map[string]string{
		`{"a":"+07","s":{"d":1.50}}`:          "[]",
		`{"a":1.5}`:                           "[{a values altered}]",
		`{"a":1,"a":2}`:                       "[{a values dropped}]",
		`{"s":{"d":1.25}}`:                    "[{s values rounded}]",
		`{"s":{"t":"soon","x":1},"other":{}}`: "[{ keys left out} {s keys left out} {s values nulled}]",
	} {
		var rows serde.Rows
		err := codec.NewDecoder().Decode([]byte(record), &rows)
		serdetest.Check(t, fmt.Sprint(rows.All()[0].Changes()), err, want)
	}
}

func TestRowsInHiveModeOnlyFitValues(t *testing.T) {
	table := newTable(t, "", serde.Hive, "v varchar(2), d decimal(2,1), i int, t timestamp", "")
	codec, err := json.Rows(&table, false)
	if err != nil {
		t.Fatal(err)
	}
	encoder, _ := codec.NewEncoder()
	for record, want := range map[string]string{
		`{"v":"abc","d":1.25,"t":"+10000-02-29T00:00:00.5"}`: `{"v":"ab","d":1.3,"i":null,"t":"+10000-02-29T00:00:00.5"}`,
		`{"t":"-0024-01-05T00:00:00"}`:                       `{"v":null,"d":null,"i":null,"t":"-0024-01-05T00:00:00"}`,
		`{"t":"+10100-02-29T00:00:00"}`:                      "bad: column t",
		`{"t":"soon"}`:                                       "bad: column t",
		`{"d":"x"}`:                                          "bad: column d",
		`{"i":1.5}`:                                          "bad: column i",
		`{"i":1} x`:                                          "bad: the end of the record",
	} {
		var rows serde.Rows
		var got []byte
		if err = codec.NewDecoder().Decode([]byte(record), &rows); err == nil {
			got, err = encoder.Encode(nil, rows.All()[0])
		}
		serdetest.Check(t, string(got), err, want)
	}
}

func TestWhatTablesWriteReadsBack(t *testing.T) {
	for _, c := range [][2]string{{hiveClass, ""}, {hiveClass, "json.binary.format=rawstring"}, {openXClass, ""}, {openXClass, "explicit.null=true case.insensitive=false"}} {
		written, table := 0, newTable(t, c[0], serde.Strict, "a int", c[1])
		for seed := range uint64(300) {
			table.Columns = random.New(seed).Columns(3)
			written += serdetest.New(t, table).RoundTrip(seed, 10)
		}
		if written < 1500 {
			t.Errorf("%q: only %d of 3000 rows could be written", c, written)
		}
	}
}

// FuzzTable has each dialect give a valid row for whatever it reads, and write
// that as valid JSON.
func FuzzTable(f *testing.F) {
	for seed := range uint8(100) {
		source := random.New(uint64(seed))
		f.Add(seed, source.Row(source.Columns(2)))
	}
	f.Fuzz(func(t *testing.T, seed uint8, record string) {
		columns := random.New(uint64(seed)).Columns(2)
		for _, class := range []string{hiveClass, openXClass} {
			for _, mode := range []serde.Mode{serde.Strict, serde.Hive} {
				kit := serdetest.New(t, serde.Table{SerDe: class, Mode: mode, Columns: columns})
				row, err := kit.Decode(record)
				if err != nil {
					continue
				}
				written, err := kit.Encode(row)
				if !stdjson.Valid([]byte(row)) || mode == serde.Strict && !stdjson.Valid([]byte(record)) ||
					err == nil && !stdjson.Valid([]byte(written)) || err != nil && mode == serde.Hive {
					t.Fatalf("%s in mode %d read %q as %s, and wrote %q: %v", class, mode, record, row, written, err)
				}
			}
		}
	})
}
