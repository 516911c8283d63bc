package serde_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/codec/fastpath"
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/serdetest"
)

func compile(tb testing.TB, typ *serde.Type) *serde.Scalar {
	tb.Helper()
	scalar, err := new(serde.Table).Scalar("c", typ)
	if err != nil {
		tb.Fatal(err)
	}
	return scalar
}

func read(scalar *serde.Scalar, text string) (canonical string, err error) {
	var row serde.Row
	if err := scalar.Read(&row, []byte(text)); err != nil {
		return "", err
	}
	if row.Cells()[0].IsNull() {
		return "null", nil
	}
	return string(row.Cells()[0].Text()), nil
}

func TestRead(t *testing.T) {
	for typ, cases := range map[string]map[string]string{
		"tinyint": {"127": "127", "-128": "-128", "128": "bad: -128 to 127", "-129": "bad: outside the range"},
		"int": {
			"0": "0", "-0": "0", "+7": "7", "007": "7", "7.0": "7", "7.": "7", " 7\t": "7", "": "null", "  ": "null", "-": "null",
			"7.5": "bad: would lose fraction digits", "1e3": "bad: not a valid int", "1,000": "bad: not a valid int", "0x10": "bad: not a valid int",
			".": "bad: not a valid int", "--1": "bad: not a valid int", "１": "bad: not a valid int", "2147483648": "bad: outside the range",
		},
		"bigint": {
			"9223372036854775807": "9223372036854775807", "-9223372036854775808": "-9223372036854775808",
			"9223372036854775808": "bad: outside the range", "25000000000000000000": "bad: outside the range",
		},
		"decimal(5,2)": {
			"1.5": "1.50", "-.5": "-0.50", "-0.00": "0.00", "999.990": "999.99", "1e2": "100.00", "12E-2": "0.12", "0e999999999999999999999": "0.00",
			"1000": "bad: too large", "1.005": "bad: would lose", "1e999999999999999999999": "bad: too large", "1,5": "bad: not a valid", "1e": "bad: not a valid",
		},
		"decimal(38,38)": {"0." + strings.Repeat("9", 38): "0." + strings.Repeat("9", 38), "1": "bad: too large"},
		"double": {
			"42.0": "42", "0.1": "0.1", "-0.0": "-0", "1.0E7": "10000000", "1e21": "1e+21", "0.0000001": "1e-7", "1.5d": "1.5", "0x1p3": "8",
			"0.30000000000000004": "0.30000000000000004", "1e-999": "0", "NaN": "NaN", "+Infinity": "Infinity", "-Infinity": "-Infinity",
			"1e999": "bad: too large", "inf": "bad: not a valid", "nan": "bad: not a valid", "1_0": "bad: not a valid", "0x1_0p1": "bad: not a valid",
		},
		"float":      {"0.1": "0.1", "16777217": "16777216", "0.123456789": "0.12345679", "1e39": "bad: too large"},
		"boolean":    {"TRUE": "true", "": "null", "1": "bad: extended_boolean_literal", "yes": "bad: true or false", "-": "bad: not a valid"},
		"string":     {"": "", "a b": "a b", "-": "-", "é\"": "é\"", "a\xff": "bad: not valid UTF-8"},
		"varchar(2)": {"東京": "東京", "a ": "a ", "abc": "bad: 3 characters", "ab ": "bad: 3 characters"},
		"char(2)":    {"ab   ": "ab", " a": " a", "abc": "bad: 3 characters"},
		"binary":     {"aGk=": "hi", "aGk": "hi", "": "", "hello world": "bad: base64", "aGl=": "bad: base64"},
		"date": {
			"2024-02-29": "2024-02-29", "2024-1-5": "2024-01-05", "2024-01-05 00:00:00": "2024-01-05",
			"2023-02-29": "bad: not in the calendar", "1900-02-29": "bad: not in the calendar", "2024-13-01": "bad: not in the calendar",
			"2024-01-05 10:00:00": "bad: would lose its time", "24-01-05": "bad: not a valid", "20240105": "bad: not a valid",
		},
		"timestamp": {
			"2024-02-29 13:05:00.250": "2024-02-29 13:05:00.25", "2024-02-29T13:05:00.000": "2024-02-29 13:05:00", "2024-02-29": "2024-02-29 00:00:00",
			"2024-02-29T13:05": "2024-02-29 13:05:00", "2024-03-01T01:00:00+05:30": "2024-02-29 19:30:00", "2024-02-29 13:05:00,5Z": "2024-02-29 13:05:00.5",
			"20240229T130500-01": "2024-02-29 14:05:00", "2024-02-29 13:05:00.1234567890": "2024-02-29 13:05:00.123456789",
			"2024-02-29 13:05:00.1234567891": "bad: nine fraction digits", "2024-02-29 24:00:00": "bad: not in the calendar",
			"9999-12-31T23:00:00-02:00": "+10000-01-01 01:00:00", "1700000000": "bad: not a valid", "2024-02-29 13:05:00 EST": "bad: not a valid",
		},
	} {
		scalar := compile(t, serdetest.Columns(t, "c "+typ)[0].Type)
		for text, want := range cases {
			t.Run(typ+" "+text, func(t *testing.T) {
				got, err := read(scalar, text)
				serdetest.Check(t, got, err, want)
			})
		}
	}
}

func TestWrite(t *testing.T) {
	for _, c := range []struct{ typ, text, want string }{
		{"double", "42", "42.0"}, {"double", "-0", "-0.0"}, {"double", "0.001", "0.001"}, {"double", "0.00099", "9.9E-4"},
		{"double", "9999999", "9999999.0"}, {"double", "1e7", "1.0E7"}, {"double", "-1.25e300", "-1.25E300"}, {"float", "NaN", "NaN"},
		{"char(4)", "é", "é   "}, {"binary", "aGk", "aGk="}, {"decimal(5,2)", "1", "1.00"},
	} {
		var row serde.Row
		scalar := compile(t, serdetest.Columns(t, "c "+c.typ)[0].Type)
		if err := scalar.Read(&row, []byte(c.text)); err != nil {
			t.Fatal(err)
		}
		got, err := scalar.Write(nil, &row.Cells()[0])
		serdetest.Check(t, string(got), err, c.want)
	}
}

// checkShortCut holds the quick way equal to the slow path, to which a space
// in front sends any value but a string. Exact numbers must keep their value.
func checkShortCut(t *testing.T, typ *serde.Type, text string) {
	t.Helper()
	if !typ.Kind.IsScalar() || typ.Kind.IsString() {
		return
	}
	scalar := compile(t, typ)
	readOps := []scan.ReadOp{fastpath.ReadOp(scalar).Field(scan.Bounds{Separators: []string{"|"}}, "|")}
	want, wantErr := read(scalar, " "+text)
	for _, spare := range []string{"7", "0", ".5", "|"} {
		var row serde.Row
		padded := []byte(text + strings.Repeat(spare, 40))[:len(text)]
		if count, next := fastpath.AppendFields(&row, padded, 0, readOps, 1); count == 1 && next > len(text) {
			if wantErr != nil || want != string(row.Cells()[0].Text()) {
				t.Fatalf("%s: a run takes %q, which reads as %q, %v", typ, text, want, wantErr)
			}
		}
	}
	if got, err := read(scalar, text); err == nil && got != "null" && (typ.Kind.IsInteger() || typ.Kind == serde.Decimal) && !strings.ContainsAny(text, "eE") {
		want, _ := new(big.Rat).SetString(strings.TrimSpace(text))
		if value, ok := new(big.Rat).SetString(got); !ok || want == nil || value.Cmp(want) != 0 {
			t.Fatalf("%s: %q reads as %s", typ, text, got)
		}
	}
}

func TestShortCutAgreesWithTheCompleteRoutine(t *testing.T) {
	source := random.New(1)
	for range 100_000 {
		typ := source.Columns(0)[0].Type
		text, err := read(compile(t, typ), source.Text(typ))
		if err != nil {
			t.Fatal(err)
		}
		for range source.IntN(3) {
			at := source.IntN(len(text) + 1)
			text = text[:at] + random.Pick(source, "", "0", "9", "3", "6", "-", ".", ":", "/", "\xb0") + text[min(at+source.IntN(2), len(text)):]
		}
		checkShortCut(t, typ, text)
	}
}

func FuzzScalar(f *testing.F) {
	for seed, text := range []string{"-12", "0.50", "1e-7", "2024-02-29", "2024-02-29 13:05:00.25", "true"} {
		f.Add(uint8(seed), text)
	}
	f.Fuzz(func(t *testing.T, seed uint8, text string) {
		for _, column := range random.New(uint64(seed)).Columns(0) {
			checkShortCut(t, column.Type, text)
		}
	})
}
