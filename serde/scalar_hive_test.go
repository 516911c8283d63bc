package serde_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/serdetest"
)

func compileIn(tb testing.TB, table serde.Table, typ string) *serde.Scalar {
	tb.Helper()
	scalar, err := table.Scalar("c", serdetest.Columns(tb, "c "+typ)[0].Type)
	if err != nil {
		tb.Fatal(err)
	}
	return scalar
}

// readNoted is read with the changes after the value, as in "1 (cut)".
func readNoted(scalar *serde.Scalar, text string) (string, error) {
	var row serde.Row
	if err := scalar.Read(&row, []byte(text)); err != nil {
		return "", err
	}
	value := string(row.Cells()[0].Text())
	if row.Cells()[0].IsNull() {
		value = "null"
	}
	for _, change := range row.Changes() {
		value += " (" + strings.TrimPrefix(string(change.Kind), "values ") + ")"
	}
	return value, nil
}

// write reads text with from, and writes the value with to.
func write(tb testing.TB, from, to *serde.Scalar, text string) (string, error) {
	tb.Helper()
	var row serde.Row
	if err := from.Read(&row, []byte(text)); err != nil {
		tb.Fatal(err)
	}
	written, err := to.Write(nil, &row.Cells()[0])
	return string(written), err
}

const nulled = "null (nulled)"

var hiveTable = serde.Table{Mode: serde.Hive}

func TestHiveRead(t *testing.T) {
	for typ, cases := range map[string]map[string]string{
		"tinyint": {"127.9": "127 (cut)", "128": nulled, "-128": "-128"},
		"int": {
			"-1.9": "-1 (cut)", "12.": "12", "12.00": "12", "-.5": "0 (cut)", "100.5": "100 (cut)", "+007": "7",
			"": "null", " ": "null", "-": "null", " 7": nulled, "1e3": nulled, ".": nulled, "1.x": nulled,
		},
		"decimal(5,2)": {
			"1.005": "1.01 (rounded)", "-1.005": "-1.01 (rounded)", "-0.004": "0.00 (rounded)", "0.005": "0.01 (rounded)", "99.995": "100.00 (rounded)",
			"999.995": nulled, "\t1.5\t": "1.50", "5e\t": "5.00", "5e": nulled, "5\n": nulled, ".5e1": "5.00", "1e-99": "0.00 (rounded)", "0e100": nulled, "0e40": "0.00",
			"0.004" + strings.Repeat("9", 36): "0.01 (rounded)",
		},
		"double":     {"\x01 1.5f\n": "1.5", "1e999": "Infinity (altered)", "0x1p3": "8", "inf": nulled, "1_0": nulled},
		"float":      {"-1e39": "-Infinity (altered)", "16777217": "16777216"},
		"boolean":    {"TRUE": "true", "\ttrue": nulled, "1": nulled, "": "null"},
		"string":     {"a\xe4\xb8b": "a\ufffdb (altered)", "\xff\xfe": "\ufffd\ufffd (altered)", "\xed\xa0\x80": "\ufffd (altered)", "\xe0\x80": "\ufffd\ufffd (altered)"},
		"varchar(2)": {"東京都": "東京 (cut)", " ": " ", "\xffab": "\ufffda (altered) (cut)"},
		"char(2)":    {"ab  ": "ab", "a b": "a (cut)"},
		"binary":     {"aGk=": "hi", "aGk": "hi", "aGl": "hi (altered)", "aGk==": "aGk==", "aG\nk": "aG\nk", "hello world": "hello world", "": ""},
		"date": {
			" 2024-1-5 ": "2024-01-05", "2024-01-05 10:11:12": "2024-01-05 (cut)", "2024-01-05 00:00:00": "2024-01-05", "24-01-05": "0024-01-05",
			"-2024-01-05": "-2024-01-05", "2024-02-30": nulled, "2024-01-055": nulled, "1500-02-29": nulled, "10000-01-01": nulled,
		},
		"timestamp": {
			"2024-1-5 1:2:3.50": "2024-01-05 01:02:03.5", "2024-01-05T10:11": "2024-01-05 10:11:00", "10000-01-01 00:00:00": "+10000-01-01 00:00:00",
			"+10000-01-01T00:00:00": "+10000-01-01 00:00:00", "2024-01-05": nulled, "2024-01-05 10:11": nulled, "2024-01-05T10:11:12Z": nulled,
			"2024-01-05 24:00:00": nulled, "2024-01-05 10:11:12.1234567890": nulled,
		},
	} {
		scalar := compileIn(t, hiveTable, typ)
		for text, want := range cases {
			t.Run(typ+" "+text, func(t *testing.T) {
				got, err := readNoted(scalar, text)
				serdetest.Check(t, got, err, want)
			})
		}
	}
}

func TestHiveWrite(t *testing.T) {
	for _, c := range []struct{ typ, text, want string }{
		{"double", "2e23", "1.9999999999999998E23"}, {"double", "5e-324", "4.9E-324"}, {"double", "0.001", "0.001"}, {"double", "-0", "-0.0"},
		{"double", "1e7", "1.0E7"}, {"double", "2.82879384806159e17", "2.82879384806159008E17"}, {"float", "1e-45", "1.4E-45"},
		{"double", "-Infinity", "-Infinity"}, {"binary", "aGk=", "aGk"}, {"char(3)", "é", "é  "},
	} {
		scalar := compileIn(t, hiveTable, c.typ)
		got, err := write(t, scalar, scalar, c.text)
		serdetest.Check(t, got, err, c.want)
	}
}

func TestHiveFloatsReadBack(t *testing.T) {
	source, scalar := random.New(2), compileIn(t, hiveTable, "double")
	for range 5000 {
		value := random.Pick(source, math.Float64frombits(source.Uint64()>>2), source.Float64()*math.Pow10(source.IntN(24)-4))
		got, _ := write(t, scalar, scalar, strconv.FormatFloat(value, 'g', -1, 64))
		if back, err := strconv.ParseFloat(got, 64); err != nil || back != value {
			t.Fatalf("%v is written as %s", value, got)
		}
	}
}

// checkHive holds hive mode to strict mode: its value is canonical, and where it
// notes no change, it is the value that strict mode reads, if that reads one.
func checkHive(t *testing.T, typ *serde.Type, text string) {
	t.Helper()
	hive, err := hiveTable.Scalar("c", typ)
	if err != nil {
		t.Fatal(err)
	}
	var row serde.Row
	if err := hive.Read(&row, []byte(text)); err != nil {
		t.Fatalf("%s: %q: %v", typ, text, err)
	}
	if typ.Kind == serde.Binary {
		return
	}
	strict := compile(t, typ)
	got, _ := read(hive, text)
	if again, err := read(strict, got); !utf8.ValidString(got) || !row.Cells()[0].IsNull() && (err != nil || again != got) {
		t.Fatalf("%s: %q gives %q, which is not canonical: %q, %v", typ, text, got, again, err)
	}
	if want, err := read(strict, text); err == nil && len(row.Changes()) == 0 && got != want {
		t.Fatalf("%s: %q gives %q with no change noted, want %q", typ, text, got, want)
	}
}

func TestHiveChangesNothingUnnoted(t *testing.T) {
	source := random.New(3)
	for range 30_000 {
		typ := source.Columns(0)[0].Type
		text := source.Text(typ)
		for range source.IntN(3) {
			at := source.IntN(len(text) + 1)
			text = text[:at] + random.Pick(source, "", "0", "9", "5", "-", ".", "e", " ", "\xe4") + text[min(at+source.IntN(2), len(text)):]
		}
		checkHive(t, typ, text)
	}
}

func FuzzHiveScalar(f *testing.F) {
	for seed, text := range []string{"-1.9", "0.995e-2", "2024-2-29x", "-24-02-29 13:05:00.25", "a\xe4\xb8", "aGk="} {
		f.Add(uint8(seed), text)
	}
	f.Fuzz(func(t *testing.T, seed uint8, text string) {
		for _, column := range random.New(uint64(seed)).Columns(0) {
			checkHive(t, column.Type, text)
		}
	})
}
