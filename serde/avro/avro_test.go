package avro

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/filetest"
	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/json"
	"github.com/streamserde/streamserde/serde/serdetest"
)

// tableOf takes a column list or a schema, and then properties and their values in turn.
func tableOf(tb testing.TB, columns string, properties ...string) serde.Table {
	tb.Helper()
	t := serde.Table{Name: "t", SerDe: "avro", Properties: map[string]string{}, Limits: serde.Limits{}.WithDefaults()}
	for pair := range slices.Chunk(properties, 2) {
		t.Properties[pair[0]] = pair[1]
	}
	if !strings.HasPrefix(columns, "{") {
		t.Columns = serdetest.Columns(tb, columns)
		return t
	}
	t.Properties[literalProperty] = columns
	var err error
	if t.Columns, err = declaredColumns(&t); err != nil {
		tb.Fatal(err)
	}
	return t
}

// record makes a schema of fields that are written as name:type, with any further keys after the type.
func record(fields ...string) string {
	for i, f := range fields {
		name, typ, _ := strings.Cut(f, ":")
		fields[i] = fmt.Sprintf(`{"name":%q,"type":%s}`, name, strings.ReplaceAll(typ, "'", `"`))
	}
	return `{"type":"record","name":"r","fields":[` + strings.Join(fields, ",") + "]}"
}

func codecOf(tb testing.TB, t serde.Table) *codec {
	tb.Helper()
	c, err := compile(&t)
	if err != nil {
		tb.Fatal(err)
	}
	return c.(*codec)
}

func jsonOf(tb testing.TB, c *codec) (serde.Decoder, serde.Encoder) {
	tb.Helper()
	rows, err := json.Rows(&serde.Table{Columns: c.table.Columns, Limits: serde.Limits{}.WithDefaults()}, false)
	if err != nil {
		tb.Fatal(err)
	}
	encoder, _ := rows.NewEncoder()
	return rows.NewDecoder(), encoder
}

func writeFile(tb testing.TB, c *codec, lines ...string) []byte {
	tb.Helper()
	file, refused, err := filetest.Write(c, c.table.Columns, lines)
	if err = errors.Join(append(refused, err)...); err != nil {
		tb.Fatal(err)
	}
	return file
}

// readFile returns each row as JSON with its changes after it, or as "bad: " and the reason.
func readFile(tb testing.TB, c *codec, file []byte) (lines []string, err error) {
	tb.Helper()
	_, printer := jsonOf(tb, c)
	err = filetest.Visit(c, file, func(row *serde.Row, bad error) bool {
		if bad != nil {
			lines = append(lines, "bad: "+bad.Error())
			return true
		}
		line, _ := printer.Encode(nil, row)
		for _, change := range row.Changes() {
			line = fmt.Appendf(line, " (%s: %s)", change.Column, change.Kind)
		}
		lines = append(lines, string(line))
		return true
	})
	return lines, err
}

func TestRandomTablesReadBack(t *testing.T) {
	tables, written := 0, 0
	for seed := range uint64(300) {
		source := random.New(seed)
		table := tableOf(t, "a int", unitProperty, random.Pick(source, "millis", "micros", "nanos"))
		table.Columns, table.Mode = source.Columns(3), random.Pick(source, serde.Strict, serde.Hive)
		if _, err := compile(&table); err != nil {
			if !strings.Contains(err.Error(), "union") && !strings.Contains(err.Error(), "binary ones") {
				t.Fatal(err)
			}
			continue
		}
		tables, written = tables+1, written+serdetest.New(t, table).RoundTrip(seed, 30)
	}
	if tables < 150 || written < tables*18 {
		t.Errorf("only %d tables and %d rows were tried", tables, written)
	}
}

// The bytes are worked out by hand from Avro's specification.
func TestEncoding(t *testing.T) {
	for _, c := range []struct{ columns, row, bytes string }{
		{record(`a:'long'`, `b:'string'`), `{"a":27,"b":"foo"}`, "\x36\x06foo"},
		{"a int, b bigint, c boolean", `{"a":-64,"b":64,"c":true}`, "\x02\x7f\x02\x80\x01\x02\x01"},
		{"a bigint", `{"a":-9223372036854775808}`, "\x02\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"},
		{"a float, b double", `{"a":1.5,"b":-0.1}`, "\x02\x00\x00\xc0\x3f\x02\x9a\x99\x99\x99\x99\x99\xb9\xbf"},
		{"a decimal(5,2), b decimal(5,2), c decimal(5,2)", `{"a":1.28,"b":-1.28,"c":0.00}`, "\x02\x04\x00\x80\x02\x02\x80\x02\x02\x00"},
		{"a date, b timestamp", `{"a":"1969-12-31","b":"1969-12-31T23:59:59.999"}`, "\x02\x01\x02\x01"},
		{"a array<int>, b array<int>", `{"a":[3,null],"b":[]}`, "\x02\x04\x02\x06\x00\x00\x02\x00"},
		{"a map<int,string>", `{"a":{"7":"x"}}`, "\x02\x02\x027\x02\x02x\x00"},
		{"a uniontype<int,string>, b struct<c:binary>", `{"a":{"1":""},"b":{"c":"/w=="}}`, "\x04\x00\x02\x02\x02\xff"},
		{record(`a:['string','null']`, `b:'null'`), `{"a":null,"b":null}`, "\x02"},
		{record(`a:{'type':'enum','name':'e','symbols':['A','B']}`), `{"a":"B"}`, "\x02"},
		{record(`a:{'type':'fixed','name':'f','size':3,'logicalType':'decimal','precision':4,'scale':1}`), `{"a":-0.1}`, "\xff\xff\xff"},
		{record(`a:{'type':'long','logicalType':'timestamp-nanos'}`), `{"a":"1677-09-21T00:12:43.145224192"}`, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"},
	} {
		kit := serdetest.New(t, tableOf(t, c.columns))
		got, err := kit.Encode(c.row)
		serdetest.Check(t, got, err, c.bytes)
		got, err = kit.Decode(c.bytes)
		serdetest.Check(t, got, err, c.row)
		for size := range len(c.bytes) {
			got, err = kit.Decode(c.bytes[:size])
			serdetest.Check(t, got, err, "bad: ")
		}
	}
}

func TestUnwritableValues(t *testing.T) {
	nanos := []string{unitProperty, "nanos"}
	for _, c := range []struct {
		table           serde.Table
		row, want, hive string
	}{
		{tableOf(t, "a timestamp"), `{"a":"1969-12-31 23:59:59.9995"}`, "set avro.timestamp.unit to micros", "\x02\x01"},
		{tableOf(t, "a array<timestamp>"), `{"a":["1970-01-01 00:00:00.000000001"]}`, `a[0]: "1970-01-01 00:00:00.000000001" would lose`, "\x02\x02\x02\x00\x00"},
		{tableOf(t, "a timestamp", nanos...), `{"a":"1677-09-21 00:12:43.145224191"}`, "too far from 1970", "\x00"},
		{tableOf(t, "a timestamp", nanos...), `{"a":"2262-04-11 23:47:16.854775808"}`, "too far from 1970", "\x00"},
		{tableOf(t, "a uniontype<int,string>"), `{"a":{"0":null}}`, "no null within a union", "\x00"},
		{tableOf(t, record(`a:'int'`)), `{}`, "cannot be null", "bad: cannot be null"},
		{tableOf(t, record(`a:'null'`)), `{"a":"x"}`, "only null", "bad: only null"},
		{tableOf(t, record(`a:['null',{'type':'enum','name':'e','symbols':['A']}]`)), `{"a":"a"}`, "not a symbol of enum e", "\x00"},
		{tableOf(t, record(`a:{'type':'fixed','name':'f','size':2}`)), `{"a":"/w=="}`, "has 1 bytes", "bad: has 1 bytes"},
	} {
		got, err := serdetest.New(t, c.table).Encode(c.row)
		serdetest.Check(t, got, err, "bad: "+c.want)
		c.table.Mode = serde.Hive
		kit := serdetest.New(t, c.table)
		got, err = kit.Encode(c.row)
		if serdetest.Check(t, got, err, c.hive); err == nil && len(kit.Changes()) != 1 {
			t.Errorf("%s: the changes are %v", c.row, kit.Changes())
		}
	}
}

func TestCorruptMessages(t *testing.T) {
	huge := "\xfe\xff\xff\xff\xff\xff\xff\xff\x7f"
	for _, c := range []struct{ columns, bytes, want string }{
		{"a int", "\x04", "bad: no branch 2"},
		{"a int", "\x02\x02\x02", "bad: 1 bytes are left"},
		{"a int", "\x00\x00\x00\x00\x01\x02\x02", "bad: Confluent's framing"},
		{"a int", magic, "bad: container file"},
		{"a int", "\x02\x80\x80\x80\x80\x10", "bad: more than 32 bits"},
		{"a bigint", "\x02" + strings.Repeat("\xff", 10) + "\x01", "bad: more than 64 bits"},
		{"a tinyint", "\x02\x80\x02", "bad: outside the range"},
		{"a boolean", "\x02\x02", "bad: not 0 or 1"},
		{"a string", "\x02" + huge, "bad: are left"},
		{"a string", "\x02\x01", "bad: claims -1 bytes"},
		{"a string", "\x02\x02\xff", "bad: not valid UTF-8"},
		{"a decimal(2,0)", "\x02\x02\x64", "bad: too large"},
		{"a map<string,int>", "\x02\x04\x02k\x00\x02k\x00\x00", "bad: is repeated"},
		{"a map<int,int>", "\x02\x02\x00\x00\x00", "bad: the key is no value"},
		{"a array<int>", "\x02\x01\x04\x02\x02\x02\x00\x00", `{"a":[1,null]}`},
		{record(`a:{'type':'array','items':'null'}`), huge, "bad: limits.values"},
	} {
		got, err := serdetest.New(t, tableOf(t, c.columns)).Decode(c.bytes)
		serdetest.Check(t, got, err, c.want)
	}
}

func TestDerivedSchema(t *testing.T) {
	c := codecOf(t, tableOf(t, "a tinyint comment 'small', b struct<c:struct<d:char(2)>>", nameProperty, "n", namespaceProperty, "x.y"))
	want := `{"type":"record","name":"n","namespace":"x.y","fields":[{"name":"a","type":["null","int"],"doc":"small","default":null},` +
		`{"name":"b","type":["null",{"type":"record","name":"record_1","fields":[{"name":"c","type":["null",{"type":"record","name":"record_0","fields":[` +
		`{"name":"d","type":["null",{"type":"string","logicalType":"char","maxLength":2}],"default":null}]}],"default":null}]}],"default":null}]}`
	if c.text != want {
		t.Errorf("got  %s\nwant %s", c.text, want)
	}
}

func TestColumnsOfSchemas(t *testing.T) {
	unfolding := `{'type':'record','name':'r0','fields':[{'name':'a','type':'int'}]}`
	for i := range 40 {
		unfolding = fmt.Sprintf(`{'type':'record','name':'r%d','fields':[{'name':'a','type':%s},{'name':'b','type':'r%d'}]}`, i+1, unfolding, i)
	}
	for typ, want := range map[string]string{
		`['long','null']`:          "bigint",
		`['null','long','string']`: "uniontype<bigint,string>",
		`{'type':'map','values':{'type':'array','items':'bytes'}}`:            "map<string,array<binary>>",
		`{'type':'bytes','logicalType':'decimal','precision':'9'}`:            "decimal(9,0)",
		`{'type':'bytes','logicalType':'decimal','precision':2,'scale':3}`:    "binary",
		`{'type':'bytes','logicalType':'decimal','precision':39}`:             "at most 38",
		`{'type':'string','logicalType':'varchar','maxLength':5}`:             "varchar(5)",
		`{'type':'long','logicalType':'local-timestamp-micros'}`:              "timestamp",
		`{'type':'int','logicalType':'time-millis'}`:                          "int",
		`[{'type':'fixed','name':'f','namespace':'n','size':1},'null','n.f']`: "cannot hold fixed n.f twice",
		`['null','r']`: "record r is recursive",
		`'Int'`:        `field "a": the type "Int" is not defined`,
		`nope`:         "not JSON at its line 1",
		unfolding:      "more than 100000 types",
		strings.Repeat(`{'type':'array','items':`, 65) + `'int'` + strings.Repeat("}", 65): "limits.nesting",
	} {
		columns, err := declaredColumns(&serde.Table{Properties: map[string]string{literalProperty: record("a:" + typ)}})
		if err == nil && columns[0].Type.String() != want || err != nil && (!strings.Contains(want, " ") && want != "limits.nesting" || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.80s: got %v and error %v, want %s", typ, columns, err, want)
		}
	}
}

func TestMistakenTables(t *testing.T) {
	for _, c := range []struct {
		table serde.Table
		want  string
	}{
		{tableOf(t, "`a-b` int"), "no Avro name"},
		{tableOf(t, "a uniontype<date,int>"), "both date and int as int"},
		{tableOf(t, "a uniontype<uniontype<int>>"), "put the inner one in a struct"},
		{tableOf(t, "a map<binary,int>"), "array of structs"},
		{tableOf(t, "a int", compressionProperty, "xz"), "null, deflate, snappy or zstandard"},
		{tableOf(t, "a int", framingProperty, "confluent"), "needs a schema registry"},
		{tableOf(t, "a int", literalProperty, record(`a:'string'`)), "string cannot be read as int"},
		{tableOf(t, "a int", literalProperty, record(`b:'int'`, `a:'int'`)), "differ in their names or their order"},
		{tableOf(t, "a bigint", literalProperty, record(`a:'int'`)), "bigint cannot be written as Avro's int"},
	} {
		compiled, err := compile(&c.table)
		if err == nil {
			_, err = compiled.NewEncoder()
		}
		if _, isSetting := errors.AsType[*serde.SettingError](err); !isSetting || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a mistake that says %s", err, c.want)
		}
	}
}

func TestNothingIsAllocatedForARow(t *testing.T) {
	c := codecOf(t, tableOf(t, "a bigint, b decimal(30,2), c double, d timestamp, e map<string,array<date>>, f uniontype<int,struct<g:string>>"))
	message, _ := serdetest.New(t, *c.table).Encode(`{"a":1,"b":2.5,"c":0.3,"d":"2024-02-29 01:02:03.4","e":{"k":["2024-02-29"]},"f":{"1":{"g":"é"}}}`)
	decoder, in, out := c.NewDecoder(), []byte(message), []byte(nil)
	encoder, _ := c.NewEncoder()
	var rows serde.Rows
	if n := testing.AllocsPerRun(50, func() {
		if rows.Reset(); decoder.Decode(in, &rows) == nil {
			out, _ = encoder.Encode(out[:0], rows.All()[0])
		}
	}); n > 0 || string(out) != message {
		t.Errorf("%v allocations, and %q became %q", n, message, out)
	}
}
