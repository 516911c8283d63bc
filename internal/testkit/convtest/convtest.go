// Package convtest gives tests short ways to define tables and to convert files through them.
package convtest

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/fileconv"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/lazysimple" // It is the SerDe of [Define].
	"github.com/streamserde/streamserde/serde/serdetest"
)

// Ann and Bob are rows of the columns "id int, name string".
const (
	Ann = `{"id":1,"name":"ann"}` + "\n"
	Bob = `{"id":2,"name":"bob"}` + "\n"
)

// Rows stands for the side of a conversion that is JSON rows.
var Rows table.Definition

// Define returns a lazysimple table with | between its columns.
func Define(tb testing.TB, columns string, rewrites ...table.Rewrite) table.Definition {
	tb.Helper()
	return table.Definition{
		Table:   serde.Table{Columns: serdetest.Columns(tb, columns), Properties: map[string]string{"field.delim": "|"}},
		Rewrite: rewrites,
	}
}

// With returns def with more properties, given as names and values.
func With(def table.Definition, more ...string) table.Definition {
	def.Properties = maps.Clone(def.Properties)
	for i := 0; i < len(more); i += 2 {
		def.Properties[more[i]] = more[i+1]
	}
	return def
}

// InHiveMode returns def with mode: hive.
func InHiveMode(def table.Definition) table.Definition {
	def.Mode = serde.Hive
	return def
}

// InLines returns def with framing: lines.
func InLines(def table.Definition) table.Definition {
	def.Framing = "lines"
	return def
}

// Compile returns nil for [Rows].
func Compile(tb testing.TB, def table.Definition) *table.Table {
	tb.Helper()
	if def.Columns == nil {
		return nil
	}
	compiled, err := table.Compile(def)
	if err != nil {
		tb.Fatal(err)
	}
	return compiled
}

// Conversion returns one with no options.
func Conversion(tb testing.TB, from, to table.Definition) *pipeline.Conversion {
	tb.Helper()
	c, err := pipeline.NewConversion(Compile(tb, from), Compile(tb, to), expr.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

// A Transcript keeps a file's bad records and notices, each as "line: text".
type Transcript []string

// BadRecord implements [textfile.Reporter].
func (t *Transcript) BadRecord(line int, bad *serde.BadRecord) { t.Notice(line, bad.Error()) }

// Notice implements [textfile.Reporter].
func (t *Transcript) Notice(line int, text string) {
	*t = append(*t, fmt.Sprintf("%d: %s", line, text))
}

// ConvertFile converts one file, as decode and encode do.
func ConvertFile(tb testing.TB, c *pipeline.Conversion, input string) (output string, reports Transcript, stats pipeline.Stats) {
	tb.Helper()
	var out strings.Builder
	f := fileconv.New(c, &out)
	if err := errors.Join(f.Convert(strings.NewReader(input), &reports), f.Close()); err != nil {
		tb.Fatal(err)
	}
	return out.String(), reports, f.Stats()
}

// A FileCase is a file and what must come of it.
type FileCase = struct {
	Name          string
	From, To      table.Definition
	Input, Output string
	Report        string // part of the only report, if there is one
}

// CheckFiles runs each case as a subtest.
func CheckFiles(t *testing.T, cases []FileCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			output, reports, _ := ConvertFile(t, Conversion(t, c.From, c.To), c.Input)
			if output != c.Output {
				t.Errorf("got %q, want %q", output, c.Output)
			}
			if len(reports) != min(len(c.Report), 1) || !strings.Contains(strings.Join(reports, ""), c.Report) {
				t.Errorf("got reports %q, want %q", reports, c.Report)
			}
		})
	}
}

// RegisterTagged adds the framing "tagged", in which one byte and then one record make up the input.
// An input with no record is cut short.
func RegisterTagged() {
	serde.RegisterFraming(serde.Framing{Name: "tagged", Compile: func(*serde.Table) (serde.Framer, error) { return new(tagged), nil }})
}

type tagged struct{ in io.Reader }

func (*tagged) NewSplitter() serde.Splitter { return new(tagged) }
func (*tagged) Append(dst, record []byte) ([]byte, error) {
	return append(append(dst, '>'), record...), nil
}
func (s *tagged) Reset(in io.Reader) { s.in = in }

func (s *tagged) Next() (record, end []byte, err error) {
	switch all, _ := io.ReadAll(s.in); len(all) {
	case 0:
		return nil, nil, io.EOF
	case 1:
		return nil, nil, io.ErrUnexpectedEOF
	default:
		return all[1:], nil, nil
	}
}
