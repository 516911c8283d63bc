package thriftidl

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/serde"
)

var others = map[string]string{
	"lib/base.thrift": "namespace java org.base\nenum Level {LOW, HIGH = 0x10; TOP}\nconst Level USUAL = Level.TOP\nstruct A {1: i8 base}\nstruct B {1: A a}",
	"loop.thrift":     `include "a.thrift"`,
	"bad.thrift":      "\nstruct {",
}

func fileOf(text string) serde.File {
	var read func(path string) (serde.File, error)
	read = func(path string) (serde.File, error) {
		contents, found := others[path]
		if path == "a.thrift" {
			contents = text
		} else if !found {
			return serde.File{}, fs.ErrNotExist
		}
		return serde.File{Name: path, Contents: []byte(contents), Read: read}, nil
	}
	file, _ := read("a.thrift")
	return file
}

func summary(text, name string) string {
	record, err := Load(fileOf(text), name)
	if err != nil {
		return err.Error()
	}
	var fields []string
	for _, f := range record.Fields {
		field := fmt.Sprintf("%d %s %s", f.ID, f.Type, f.Name)
		if f.Required {
			field += "!"
		}
		if f.Default != nil {
			field += fmt.Sprintf("=%x", f.Default)
		}
		fields = append(fields, field)
	}
	return strings.Join(fields, "; ")
}

const base = "include 'lib/base.thrift'\n"

var cases = []struct{ text, name, want string }{
	{"\uFEFF# a\r\n// b\n/** c\n*/ struct A {1: required byte a, 2: optional binary b; 010: uuid c}", "", "1 i8 a!; 2 binary b; 10 uuid c"},
	{"struct A {i32 a, 5: i32 b, i32 c}", "", "-1 i32 a; 5 i32 b; -2 i32 c"},
	{"struct A {1: Later a} typedef map<Id, set<Id>> Later typedef i64 (js.type = 'Long') Id (x = 'y');", "", "1 map<i64, set<i64>> a"},
	{"cpp_include '<map>' namespace * a.b namespace py.twisted c (x='y') exception A {1: list<A> cpp_type 'v' &a (b, c = \"}\")} (final)", "", "1 list<A> a"},
	{"service S extends T {oneway void f(1: map<i8,i8> m = {1: 2}) throws (1: E e) (a='}')} union A {1: required bool a = true}", "", "1 bool a"},
	{"typedef string uuid struct A {1: uuid a}", "", "1 string a"},
	{`struct A {1: bool a = true, 2: double b = -15e-1, 3: double c = 2, 4: string d = 'a\n"', 5: i16 e = -0x2}`, "",
		"1 bool a=01; 2 double b=bff8000000000000; 3 double c=4000000000000000; 4 string d=00000003610a22; 5 i16 e=fffe"},
	{"const i8 N = 7 struct A {1: list<i8> a = [N; 1], 2: map<i8,bool> b = {1: 0}, 3: B c = {'n': N}} struct B {2: i8 n}", "A",
		"1 list<i8> a=03000000020701; 2 map<i8, bool> b=0302000000010100; 3 B c=0300020700"},
	{base + "struct A {1: base.Level a = base.Level.HIGH, 2: base.Level b = base.USUAL, 3: base.Level c = LOW}", "",
		"1 Level a=00000010; 2 Level b=00000011; 3 Level c=00000000"},
	{"struct Unused {1: Unknown a} struct A {1: i8 a}", "com.example.A", "1 i8 a"},
	{base + "struct A {1: i8 own}", "A", "1 i8 own"},
	{base + "struct A {1: i8 own}", "base.A", "1 i8 base"},
	{base + "struct A {1: i8 own}", "org.base.A", "1 i8 base"},
	{base, "B", "1 A a"},

	{base + "struct A {}", "org.other.A", "A is defined at both a.thrift:2 and lib/base.thrift:4; name a struct with its Java package"},
	{"struct A {} struct B {}", "", "name a struct of a.thrift, such as A"},
	{"struct Event {}", "x.Evnet", `a.thrift has no "Evnet"; name a struct: did you mean Event?`},
	{"", "", "a.thrift defines no struct"},
	{"struct A {\n1: strnig a}", "", "a.thrift:2: unknown type strnig; did you mean string?"},
	{base + "struct C {1: Level a}", "", "a.thrift:2: unknown type Level; did you mean base.Level?"},
	{"struct A {1 i32 a}", "", `a.thrift:1: expected ":", found "i32"`},
	{"struct A {1: i32 a\n", "", `a.thrift:2: expected "}", found the end of the file`},
	{"struct A {1: i32 a\n1: i32 b}", "", "a.thrift:2: b has the id or the name of the field on line 1"},
	{"struct A {0: i32 a}", "", "a.thrift:1: a field's id must be from 1 to 32767, found 0"},
	{"struct A {}\nenum A {}", "", "a.thrift:2: A is already defined on line 1"},
	{"enum E {A = 2147483647, B}", "", "a.thrift:1: the value of B does not fit an i32"},
	{"\n/* open", "", "a.thrift:2: a comment has no closing */"},
	{"include 'a\n'", "", "a.thrift:1: a string has no closing quote on its line"},
	{"include 'none.thrift'", "", `a.thrift:1: cannot include "none.thrift": file does not exist`},
	{"include 'bad.thrift'", "", `bad.thrift:2: expected the type's name, found "{"`},
	{"include 'loop.thrift'", "", `loop.thrift:1: including "a.thrift" leads in a circle, or through more than 100 files`},
	{"typedef list<T> T struct A {1: T a}", "", "a.thrift:1: the typedef T refers to itself"},
	{"const i8 N = N struct A {1: i8 a = N}", "", "a.thrift:1: the value refers to itself, or is nested more than 100 levels deep"},
	{"struct A {1: i8 a = 128}", "", `a.thrift:1: "128" is no value of the type i8`},
	{"struct A {1: " + strings.Repeat("list<", 200), "", "a.thrift:1: a type is nested more than 100 levels deep"},
}

func TestLoad(t *testing.T) {
	for _, c := range cases {
		if got := summary(c.text, c.name); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestConstantsCannotMultiplyWithoutEnd(t *testing.T) {
	text := "struct A {1: T40 a = C40} typedef i8 T0 const T0 C0 = 1"
	for i := range 40 {
		text += fmt.Sprintf(" typedef list<T%d> T%d const T%[2]d C%[2]d = [C%[1]d, C%[1]d]", i, i+1)
	}
	if got := summary(text, ""); !strings.Contains(got, "more than 1 MiB") {
		t.Error(got)
	}
}

func FuzzLoad(f *testing.F) {
	for _, c := range cases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Load(fileOf(text), "A"); err != nil && !strings.Contains(err.Error(), ".thrift") {
			t.Errorf("%v names no file", err)
		}
	})
}
