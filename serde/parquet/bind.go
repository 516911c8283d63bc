package parquet

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/native"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// A binding joins a part of the table to the part of a file that it is read from.
type binding struct {
	*field
	from    *storedType
	parts   []*binding      // one for each of the field's contents; nil for a member that the file lacks
	columns []*columnReader // all that are read beneath it
	convert converter       // of a scalar
	changes []serde.Change  // noted for each value of a struct
}

func (r *reader) bind(f *field, from *storedType, path string) (*binding, error) {
	b := &binding{field: f, from: from, parts: make([]*binding, len(f.contents))}
	first := len(r.columns)
	sources := from.contents
	switch {
	case from.kind.IsScalar() && canRead(from, f.kind):
		convert, err := r.converter(from, f)
		if err != nil {
			return nil, err
		}
		b.convert, b.parts = convert, nil
		r.columns = append(r.columns, newColumnReader(from, path, r.source))
	case from.kind != f.kind:
		return nil, fmt.Errorf("column %s is %s in the Parquet file, which cannot be read as %s; change the table's column",
			path, show.Line(from.hiveType().String()), f.typ)
	case f.kind == serde.Struct:
		var err error
		if sources, err = r.match(f, from, path); err != nil {
			return nil, err
		}
		b.changes = mismatches(f, from, sources)
	}
	for i := range b.parts {
		if sources[i] == nil {
			continue
		}
		var err error
		if b.parts[i], err = r.bind(f.contents[i], sources[i], strings.TrimPrefix(path+"."+f.contents[i].name, ".")); err != nil {
			return nil, err
		}
	}
	b.columns = r.columns[first:]
	return b, nil
}

func canRead(from *storedType, as serde.Kind) bool {
	return from.logical == logicalNull || from.logical == logicalTime && as.IsInteger() || as.IsScalar() && native.CanRead(from.kind, as)
}

// match returns the file's member for each of a struct's, or nil.
func (r *reader) match(f *field, from *storedType, path string) ([]*storedType, error) {
	sources := make([]*storedType, len(f.contents))
	storedNames := make([]string, len(from.contents))
	for i, member := range from.contents {
		storedNames[i] = member.name
	}
	names, used := native.NewNames(storedNames), 0
	for i, member := range f.contents {
		switch at, ambiguous := names.Find(member.name); {
		case f == r.root && r.byPosition:
		case ambiguous:
			return nil, fmt.Errorf("the Parquet file has more than one column or member named %s; set %s to true to match columns by position", member.name, keyByPosition)
		case at >= 0:
			sources[i] = from.contents[at]
			used++
		}
	}
	if f == r.root && used == 0 && (r.byPosition || arePositional(from.contents)) {
		used = copy(sources, from.contents)
	}
	if used == 0 {
		return nil, noNameInCommon(f == r.root, from, path)
	}
	return sources, nil
}

// mismatches counts the members of a struct that the file lacks, and that the table lacks any.
func mismatches(f *field, from *storedType, sources []*storedType) (changes []serde.Change) {
	for i, source := range sources {
		if source == nil {
			changes = append(changes, serde.Change{Column: f.contents[i].column, Kind: serde.Nulled})
		}
	}
	if len(sources)-len(changes) < len(from.contents) {
		changes = append(changes, serde.Change{Column: f.column, Kind: serde.KeyLeftOut})
	}
	return changes
}

// arePositional reports whether columns have the names that Hive gives when it knows none.
func arePositional(columns []*storedType) bool {
	for i, column := range columns {
		if column.name != "_col"+strconv.Itoa(i) {
			return false
		}
	}
	return true
}

func noNameInCommon(isRoot bool, from *storedType, path string) error {
	const fewNames = 8
	var names []string
	for _, member := range from.contents[:min(len(from.contents), fewNames)] {
		names = append(names, quoted(member.name))
	}
	if len(from.contents) > fewNames {
		names = append(names, "...")
	}
	if isRoot {
		return fmt.Errorf("the Parquet file has none of the table's columns, but %s; rename them, or set %s to true to match by position",
			strings.Join(names, ", "), keyByPosition)
	}
	return fmt.Errorf("column %s has none of its members in the Parquet file, which has %s; rename them", path, strings.Join(names, ", "))
}
