package formats_test

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/serdetest"
)

// A domain is what both sides of an exchange can hold. The zero value has all but unions.
type domain struct {
	scalars    []serde.Kind // nil for all
	unions     unions
	stringKeys bool
	flat       bool // no nested types

	noNullElements bool // in an array or a map
	noNegativeZero bool
	noNullLists    bool

	tick         time.Duration // of a timestamp; zero for a nanosecond
	years        [2]int        // the first and last of a timestamp; zero for 1 to 9999
	daytime      bool          // keeps clear of the hours that summer time skips or repeats
	noLastSecond bool          // of 1969
}

type unions int

const (
	noUnions unions = iota
	anyUnions
	// distinctUnions have at least two alternatives that are stored differently, and hold no null.
	distinctUnions
)

var (
	nanosecondYears = [2]int{1678, 2261} // those that 64 bits of nanoseconds reach
	legacyYears     = [2]int{2, 9999}    // Hive's legacy conversion moves 0001-01-01 by a year
	gregorianYears  = [2]int{1583, 9999}
)

// A table is columns with rows.
type table struct {
	name string
	row  *serde.Type
	text []string          // each row as a user would write it
	rows []json.RawMessage // and in canonical form
}

func structOf(fields []serde.Field) *serde.Type {
	return &serde.Type{Kind: serde.Struct, Fields: fields}
}

func (tb *table) columns() string {
	var each []string
	for _, field := range tb.row.Fields {
		each = append(each, field.Name+" "+field.Type.String())
	}
	return strings.Join(each, ", ")
}

func (tb *table) add(t *testing.T, text string) {
	t.Helper()
	row, err := canonical(tb.row, []byte(text))
	must(t, err)
	tb.text, tb.rows = append(tb.text, text), append(tb.rows, row)
}

// tableOf makes a table by hand.
func tableOf(t *testing.T, columns string, rows ...string) *table {
	t.Helper()
	tb := &table{row: structOf(serdetest.Columns(t, columns))}
	for _, row := range rows {
		tb.add(t, row)
	}
	return tb
}

// A maker draws tables from a domain.
type maker struct {
	random.Source
	domain
	runs       map[*serde.Type]*run
	longestRun int
}

// newMaker is seeded by the test's name, so that a test that runs alone meets the same rows.
func newMaker(t *testing.T, d domain) *maker {
	name := fnv.New64()
	name.Write([]byte(t.Name()))
	if d.scalars == nil {
		for kind := serde.Boolean; kind.IsScalar(); kind++ {
			d.scalars = append(d.scalars, kind)
		}
	}
	return &maker{Source: random.New(name.Sum64() + *seed), domain: d, runs: map[*serde.Type]*run{}}
}

func (m *maker) table(t *testing.T, columns []serde.Field, count int) *table {
	t.Helper()
	tb := &table{row: structOf(columns)}
	m.longestRun = 1 + count/8
	for range count {
		tb.add(t, m.members(tb.row))
	}
	return tb
}

const longTable = "long"

// eachTable runs a test on a table of every type, an empty one, a long one and the random ones.
func eachTable(t *testing.T, d domain, longRows int, test func(*testing.T, *table)) {
	try := func(name string, count int, columns func(*maker) []serde.Field) {
		t.Run(name, func(t *testing.T) {
			m := newMaker(t, d)
			tb := m.table(t, columns(m), count)
			tb.name = name
			defer func() {
				if t.Failed() {
					t.Logf("columns: %.700s", tb.columns())
				}
			}()
			test(t, tb)
		})
	}
	try("every", 150, (*maker).everyType)
	try("empty", 0, func(m *maker) []serde.Field { return m.fields(1) })
	try(longTable, longRows, func(m *maker) []serde.Field {
		return named([]*serde.Type{m.scalar(random.Pick(m.Source, m.scalars...)), m.nested(serde.Array, 0), m.anyType(1)})
	})
	for i := range *tables {
		try(fmt.Sprint(i+1), []int{700, 60, 1, 2500}[i%4], func(m *maker) []serde.Field { return m.fields(3) })
	}
}

func named(types []*serde.Type) (fields []serde.Field) {
	for i, t := range types {
		fields = append(fields, serde.Field{Name: fmt.Sprint("c", i), Type: t})
	}
	return fields
}

func (m *maker) everyType() []serde.Field {
	var types []*serde.Type
	for _, kind := range m.scalars {
		types = append(types, m.scalar(kind))
	}
	if slices.Contains(m.scalars, serde.Decimal) {
		for _, size := range [][2]int{{9, 2}, {18, 0}, {19, 4}, {38, 0}, {38, 10}, {38, 38}} {
			types = append(types, &serde.Type{Kind: serde.Decimal, Precision: size[0], Scale: size[1]})
		}
	}
	for _, kind := range m.nestedKinds() {
		types = append(types, m.nested(kind, 0), m.nested(kind, 2))
	}
	return named(types)
}

func (m *maker) nestedKinds() []serde.Kind {
	kinds := []serde.Kind{serde.Array, serde.Map, serde.Struct, serde.Union}
	switch {
	case m.flat:
		return nil
	case m.unions == noUnions:
		return kinds[:3]
	default:
		return kinds
	}
}

func (m *maker) fields(depth int) []serde.Field {
	types := make([]*serde.Type, 1+m.IntN(4))
	for i := range types {
		types[i] = m.anyType(depth)
	}
	return named(types)
}

func (m *maker) anyType(depth int) *serde.Type {
	if depth > 0 && !m.flat && m.IntN(2) == 0 {
		return m.nested(random.Pick(m.Source, m.nestedKinds()...), depth-1)
	}
	return m.scalar(random.Pick(m.Source, m.scalars...))
}

func (m *maker) nested(kind serde.Kind, depth int) *serde.Type {
	t := &serde.Type{Kind: kind}
	switch {
	case m.flat:
		return m.anyType(0)
	case kind == serde.Array:
		t.Elem = m.anyType(depth)
	case kind == serde.Map:
		t.Key, t.Elem = m.anyType(0), m.anyType(depth)
		if m.stringKeys {
			t.Key = m.scalar(serde.String)
		}
	case kind == serde.Union && m.unions == distinctUnions:
		kinds := []serde.Kind{serde.Boolean, serde.Int, serde.BigInt, serde.Double, serde.String, serde.Binary, serde.Array, serde.Map, serde.Struct}
		for _, i := range m.Perm(len(kinds))[:2+m.IntN(3)] {
			alternative := m.scalar(kinds[i])
			if !kinds[i].IsScalar() {
				alternative = m.nested(kinds[i], 0)
			}
			t.Fields = append(t.Fields, serde.Field{Type: alternative})
		}
	default:
		t.Fields = m.fields(depth)
	}
	return t
}

func (m *maker) scalar(kind serde.Kind) *serde.Type {
	t := &serde.Type{Kind: kind}
	switch kind {
	case serde.Decimal:
		t.Precision = random.Pick(m.Source, 1+m.IntN(38), 1+m.IntN(18), 38)
		t.Scale = m.IntN(t.Precision + 1)
	case serde.Varchar, serde.Char:
		t.Length = 1 + m.IntN(12)
	default:
	}
	return t
}
