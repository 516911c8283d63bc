package fixed_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/fixed"
	"github.com/streamserde/streamserde/serde/serdetest"
)

const pair = "s string, n int"

var shortKeys = map[string]string{"charset": charset.Property, "unit": "field.widths.unit", "null": "serialization.null.format"}

// newTable takes settings as name=value: properties, and a few of the table's keys.
func newTable(tb testing.TB, columns, widths, settings string) serde.Table {
	tb.Helper()
	table := serde.Table{SerDe: "fixed", Columns: serdetest.Columns(tb, columns), Properties: map[string]string{}}
	if widths != "" {
		table.Properties["field.widths"] = widths
	}
	for setting := range strings.FieldsSeq(settings) {
		switch name, value, _ := strings.Cut(setting, "="); {
		case name == "hive":
			table.Mode = serde.Hive
		case name == "missing":
			table.AllowMissingColumns = true
		case shortKeys[name] != "":
			table.Properties[shortKeys[name]] = value
		default:
			table.Properties[name] = value
		}
	}
	return table
}

type testCase struct{ columns, widths, settings, record, row string }

var bothWays = []testCase{
	{pair, "5,4", "", "AB1    12", `{"s":"AB1","n":12}`},
	{pair, "5,4", "", " a b -123", `{"s":" a b","n":-123}`},
	{pair, "5,4", "", "         ", `{"s":"","n":null}`},
	{pair, "5,4", "null=", "         ", `{"s":null,"n":null}`},
	{pair, "5,4", "null=NULLS", "NULLS    ", `{"s":null,"n":null}`},
	{pair, "5,4", "number.padding=0", "a    -012", `{"s":"a","n":-12}`},
	{pair, "5,4", "number.padding=0", "a        ", `{"s":"a","n":null}`},
	{pair, "5,4", "number.padding=0 column.n.null=9999", "a    9999", `{"s":"a","n":null}`},
	{pair, "5,4", "column.S.align=right column.s.padding=* number.align=left", "***a 12  ", `{"s":"a ","n":12}`},
	{pair, "'D', 2, 3x, 1, ',''s'", "", "Dab   7,'s", `{"s":"ab","n":7}`},
	{"c char(9), b boolean, d date, x binary", "3,5,8,4", "date.formats=yyyyMMdd", "a  true 20240229AQ==", `{"c":"a","b":true,"d":"2024-02-29","x":"AQ=="}`},
	{"d date", "8", "date.formats=yyyyMMdd column.d.null=00000000", "00000000", `{"d":null}`},
	{"a double, b double", "6,9", "number.padding=0 number.sign=overpunch", "-001.5-Infinity", `{"a":-1.5,"b":"-Infinity"}`},

	{"a int, b int", "4,4", "number.sign=leading", " +12 -12", `{"a":12,"b":-12}`},
	{"a int, b int", "4,4", "number.sign=leading number.padding=0", "+012-012", `{"a":12,"b":-12}`},
	{"a int, b int", "4,4", "number.sign=trailing number.padding=0", "012+012-", `{"a":12,"b":-12}`},
	{"a int, b int", "4,4", "number.sign=none number.padding=0", "00009999", `{"a":0,"b":9999}`},
	{"a int, b int, c int, d int", "3,3,3,3", "number.sign=overpunch number.padding=0", "12{12}12I12J", `{"a":120,"b":-120,"c":129,"d":-121}`},
	{"a int, b int", "3,3", "number.sign=leading_overpunch number.padding=0", "{12R00", `{"a":12,"b":-900}`},
	{"a int, b int", "2,2", "number.sign=overpunch charset=IBM273", "1ä1ü", `{"a":10,"b":-10}`},
	{"a decimal(5,2), b decimal(2,2), n int", "5,2,1", "number.point=implied number.padding=0", "01995057", `{"a":19.95,"b":0.05,"n":7}`},
	{"a decimal(5,2), b decimal(5,2)", "5,5", "column.a.point=implied", "  -05-0.05", `{"a":-0.05,"b":-0.05}`},
	{"a decimal(7,2), b decimal(3,0)", "7,1", "number.point=implied number.padding=0 number.sign=overpunch", "000123M{", `{"a":-12.34,"b":0}`},

	{pair, "5,1", "", "Zoë 1", `{"s":"Zoë","n":1}`},
	{pair, "5,1", "unit=characters", "Zoë  1", `{"s":"Zoë","n":1}`},
	{pair, "5,1", "charset=latin1", "Zoë  1", `{"s":"Zoë","n":1}`},
	{pair, "5,1", "charset=GBK", "中文 1", `{"s":"中文","n":1}`},
	{pair, "5,1", "charset=SJIS", "ｶ表  1", `{"s":"ｶ表","n":1}`},
	{pair, "7,1", "charset=GB18030", "中😀 1", `{"s":"中😀","n":1}`},
	{pair, "8,4", "charset=UTF-16 number.padding=0", "a😀 01", `{"s":"a😀","n":1}`},
}

func TestBothWays(t *testing.T) {
	for _, c := range bothWays {
		t.Run(c.settings+" "+c.record, func(t *testing.T) {
			kit := serdetest.New(t, newTable(t, c.columns, c.widths, c.settings))
			row, err := kit.Decode(c.record)
			serdetest.Check(t, row, err, c.row)
			record, err := kit.Encode(c.row)
			serdetest.Check(t, record, err, c.record)
		})
	}
}

func TestReading(t *testing.T) {
	for _, c := range []testCase{
		{pair, "2,2x,3", "", "ab?!1  ", `{"s":"ab","n":1}`},
		{"a int, b int", "3,3", "number.sign=overpunch", "12300}", `{"a":123,"b":0}`},
		{"a int, b int", "3,3", "number.sign=trailing", "12 1 -", `{"a":12,"b":-1}`},
		{"a decimal(5,3)", "5", "number.point=implied", "-   5", `{"a":-0.005}`},

		{pair, "5,4", "", "AB1", "bad: column s: the record has 3 bytes, and field.widths add up to 9; if the feed's trailing spaces were stripped, set missing_columns"},
		{pair, "5,4", "", "AB1    12  ", "bad: end field.widths with 2x"},
		{pair, "2,1", "", "ab1cd2", "bad: set framing: fixed"},
		{pair, "3,1", "", "Zoë1", "bad: set field.widths.unit to characters"},
		{pair, "4,1", "unit=characters", "Zoë1", "bad: set field.widths.unit to bytes"},
		{"a string, b string", "3,1", "", "Zoë", "bad: column a: the field ends at byte 3, within the last character"},
		{pair, "2,1", "", "\xffa1", "bad: not valid UTF-8"},
		{pair, "'D',2,1", "", "Hab1", `bad: the record has "H" at byte 1, where field.widths has "D"`},
		{pair, "1,3", "", "a12J", "bad: set column.n.sign to overpunch"},
		{pair, "1,3", "", "a12-", "bad: set column.n.sign to trailing"},
		{pair, "1,3", "number.sign=none", "a-12", "bad: set column.n.sign to minus"},
		{pair, "1,3", "number.sign=overpunch", "a-1J", `bad: "-1J" is not a number of the form "1K"`},
		{pair, "1,3", "", "a\x01\x23\x0c", "bad: packed decimal"},
		{"a decimal(5,2)", "5", "number.point=implied", "19.95", "bad: set column.a.point to written"},
		{"a decimal(3,2)", "5", "number.point=implied", "01995", "bad: too large for decimal(3,2)"},

		{pair, "5,4,2x", "missing", "AB1", `{"s":"AB1","n":null}`},
		{pair, "5,4,2x", "missing", "AB1    12", `{"s":"AB1","n":12}`},
		{"n int, s string", "1,'a ',4", "missing", "1a", `{"n":1,"s":null}`},
		{pair, "5,4", "missing", "AB1  12", "bad: column n: the record ends within the field"},
		{pair, "5,4", "missing", "AB1    123", "bad: the record has 10 bytes"},
	} {
		t.Run(c.settings+" "+c.record, func(t *testing.T) {
			row, err := serdetest.New(t, newTable(t, c.columns, c.widths, c.settings)).Decode(c.record)
			serdetest.Check(t, row, err, c.row)
		})
	}
}

func TestRowsThatWouldNotReadBack(t *testing.T) {
	for _, c := range []struct{ settings, row, want string }{
		{"", `{"s":"abcd"}`, `column s: "abcd" needs 4 bytes, and the field has 3`},
		{"", `{"s":"Zoë"}`, "needs 4 bytes"},
		{"", `{"s":"","n":-100}`, `column n: "-100" needs 4 bytes`},
		{"number.sign=trailing number.padding=0", `{"s":"","n":100}`, `"100+" needs 4 bytes`},
		{"number.sign=none", `{"s":"","n":-1}`, "-1 is negative"},
		{"", `{"s":"a "}`, `"a " would read back as "a"`},
		{"column.s.align=right", `{"s":" a"}`, `" a" would read back as "a"`},
		{"column.s.align=right column.s.padding=0", `{"s":"01"}`, `"01" would read back as "1"`},
		{"", `{"s":null}`, `null would read back as ""`},
		{"null=", `{"s":""}`, "would read back as null"},
		{"null=NULL", `{"s":null}`, "does not fit"},
		{"number.padding=0 column.n.null=000", `{"s":"","n":0}`, "would read back as null"},
	} {
		record, err := serdetest.New(t, newTable(t, pair, "3,3", c.settings)).Encode(c.row)
		serdetest.Check(t, record, err, "bad: "+c.want)
	}
}

func TestHiveModeCountsWhatItLoses(t *testing.T) {
	kit := serdetest.New(t, newTable(t, pair, "'D',3,3", "hive number.sign=overpunch"))
	check := func(got string, err error, want, changes string) {
		t.Helper()
		if serdetest.Check(t, got, err, want); fmt.Sprint(kit.Changes()) != changes {
			t.Errorf("for %q, got the changes %v, want %s", want, kit.Changes(), changes)
		}
	}
	for _, c := range []struct{ record, row, changes string }{
		{"Dab  1K", `{"s":"ab","n":-12}`, "[]"},
		{"Dab  1Kx", `{"s":"ab","n":-12}`, "[{ values dropped}]"},
		{"Hab  1K", `{"s":"ab","n":-12}`, "[{ values dropped}]"},
		{"Dab 1", `{"s":"ab","n":null}`, "[{n values nulled}]"},
		{"Da", `{"s":"a","n":null}`, "[{s values cut} {n values nulled}]"},
		{"Dab ???", `{"s":"ab","n":null}`, "[{n values nulled}]"},
		{"DZoë1K", `{"s":"Zoë","n":-12}`, "[{s values altered}]"},
	} {
		row, err := kit.Decode(c.record)
		check(row, err, c.row, c.changes)
	}
	for _, c := range []struct{ row, record, changes string }{
		{`{"s":"Zoë","n":1000}`, "DZo    ", "[{s values cut} {n values nulled}]"},
		{`{"s":"a ","n":1}`, "Da    A", "[{s values altered}]"},
		{`{}`, "D      ", "[{s values altered}]"},
	} {
		record, err := kit.Encode(c.row)
		check(record, err, c.record, c.changes)
	}
}

func compile(table serde.Table) (serde.Codec, error) {
	format, _ := serde.Lookup("fixed")
	return format.Compile(&table)
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ columns, widths, settings, want string }{
		{pair, "", "", "field.widths: is required"},
		{pair, "5", "", `add one for "n"`},
		{pair, "5,4,3", "", "as in 3x"},
		{pair, "5,four", "", `item 2 is "four"`},
		{pair, "5,4,", "", `item 3 is ""`},
		{pair, "5,0", "", "item 2 has a width of 0"},
		{pair, "5,99999999999999999999", "", "more than limits.record_bytes"},
		{pair, "4,3", "charset=UTF-16", "odd number of bytes"},
		{pair, "'€',4,3", "charset=latin1", "cannot write"},
		{pair, "5,4", "unit=runes", "expected bytes or characters"},
		{"a array<int>", "5", "", "nested type"},
		{"price int", "5", "column.prize.align=left", "did you mean column.price.align?"},
		{pair, "5,4", "column.s.pad=*", "the settings are align, padding"},
		{pair, "5,4", "column.s.align=middle", "expected left or right"},
		{pair, "5,4", "column.s.padding=**", "expected one character"},
		{pair, "5,4", "column.s.padding=·", "same size as a space"},
		{pair, "5,4", "number.padding=0 number.align=left", "zeros after a number"},
		{pair, "5,4", "number.padding=9", "could be a part of a number"},
		{pair, "5,4", "number.sign=packed", "expected minus, none"},
		{pair, "5,4", "column.s.sign=trailing", "is for integers and decimals"},
		{pair, "5,4", "column.n.point=implied", "make it a decimal"},
		{pair, "5,4", "column.n.null=99999", "does not fit the column's 4 bytes"},
	} {
		_, err := compile(newTable(t, c.columns, c.widths, c.settings))
		if _, isSetting := errors.AsType[*serde.SettingError](err); !isSetting || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %s", c.widths, c.settings, err, c.want)
		}
	}
}

func TestDescribe(t *testing.T) {
	codec, err := compile(newTable(t, "a decimal(5,2)", "'D',5,2x", "number.padding=0 number.sign=overpunch number.point=implied null=?"))
	if err != nil {
		t.Fatal(err)
	}
	const want = `[{record width 8 bytes} {at 1 always "D"} {at 2-6 a: right, padded with "0", sign overpunch, point implied, null is "?"} {at 7-8 filler}]`
	if got := fmt.Sprint(codec.(serde.Describer).Describe().Details); got != want {
		t.Errorf("got %s", got)
	}
}

func randomTable(tb testing.TB, source random.Source) serde.Table {
	pick := func(choices ...string) string { return random.Pick(source, choices...) + " " }
	settings := pick("", "", "hive") + pick("", "missing") + pick("", "unit=characters") + pick("", "null=", "null=0", `null=\N`) +
		pick("", "", "charset=GBK", "charset=UTF-16", "charset=IBM273") + pick("", "number.point=implied") +
		pick("", "number.padding=0", "number.padding=*", "number.align=left") +
		"number.sign=" + pick("minus", "none", "leading", "trailing", "overpunch", "leading_overpunch")
	columns := source.Columns(0)
	var widths []string
	for _, column := range columns {
		widths = append(widths, pick("", "", "2x,", "'|',")+pick("4", "24", "90", "90"))
		if !column.Type.Kind.IsNumber() {
			settings += strings.ReplaceAll(pick("", "@align=right")+pick("", "", "@padding=0", "@padding=a"), "@", "column."+column.Name+".")
		}
	}
	table := newTable(tb, pair, strings.Join(widths, ","), settings)
	table.Columns = columns
	return table
}

func TestRowsReadBackOrAreRefused(t *testing.T) {
	const tables, rows = 250, 50
	written, source := 0, random.New(1)
	for seed := range uint64(tables) {
		written += serdetest.New(t, randomTable(t, source)).RoundTrip(seed, rows)
	}
	if written < tables*rows/4 {
		t.Errorf("only %d rows of %d were written", written, tables*rows)
	}
}

// FuzzDecode holds that any record is bad or gives a row, and that such a row is
// refused or reads back.
func FuzzDecode(f *testing.F) {
	for i, c := range bothWays {
		f.Add(uint8(i), uint8(i), c.record)
	}
	f.Fuzz(func(t *testing.T, which, variant uint8, record string) {
		c := bothWays[int(which)%len(bothWays)]
		kit := serdetest.New(t, newTable(t, c.columns, c.widths, c.settings+[]string{"", " missing", " hive"}[variant%3]))
		isRefused := func(err error) bool {
			if _, isBad := errors.AsType[*serde.BadRecord](err); err != nil && !isBad {
				t.Fatal(err)
			}
			return err != nil
		}
		row, err := kit.Decode(record)
		if isRefused(err) {
			return
		}
		if written, err := kit.Encode(row); !isRefused(err) && len(kit.Changes()) == 0 {
			back, err := kit.Decode(written)
			serdetest.Check(t, back, err, row)
		}
	})
}

func TestNoAllocations(t *testing.T) {
	for _, c := range bothWays {
		codec, err := compile(newTable(t, c.columns, c.widths, c.settings))
		if err != nil {
			t.Fatal(err)
		}
		decoder, record := codec.NewDecoder(), []byte(c.record)
		encoder, _ := codec.NewEncoder()
		var rows serde.Rows
		var written []byte
		allocations := testing.AllocsPerRun(20, func() {
			rows.Reset()
			if err = decoder.Decode(record, &rows); err == nil {
				written, err = encoder.Encode(written[:0], rows.All()[0])
			}
		})
		if allocations > 0 || err != nil || !slices.Equal(written, record) {
			t.Errorf("%s %q: %v allocations, wrote %q, error %v", c.settings, record, allocations, written, err)
		}
	}
}
