package pipeline

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/support/suggest"
	"github.com/streamserde/streamserde/serde"
)

// A Shape changes which columns a row has. Keep and Drop go by the names that the
// columns have once Rename and Add are done.
type Shape struct {
	Rename []Rename
	Add    []Addition
	Keep   []string // the columns and their order; empty for all
	Drop   []string
}

// A Rename gives a column another name.
type Rename struct{ From, To string }

// A layout is a shape laid over a source's columns. The added ones are appended to
// the row as it was read, and a projection then picks from it.
type layout struct {
	all    []serde.Field // the source's, renamed, and then those added
	chosen []int         // the output's, as positions in all
}

func (s *Shape) lay(source []serde.Field) (l layout, _ error) {
	var errs []error
	l.all = slices.Clone(source)
	renamed := map[int]bool{}
	for _, r := range s.Rename {
		i, err := findColumn(source, r.From, "shape.rename."+r.From)
		if err == nil && renamed[i] {
			err = serde.Setting("shape.rename."+r.From, "column %q is renamed twice", source[i].Name)
		}
		if errs = append(errs, err); err == nil {
			l.all[i].Name, renamed[i] = r.To, true
		}
	}
	for _, r := range s.Rename {
		if i := indexOf(l.all, r.To); i >= 0 && indexOf(l.all[i+1:], r.To) >= 0 {
			errs = append(errs, serde.Setting("shape.rename."+r.From, "two columns would be named %q; choose another name, or rename the other too", r.To))
		}
	}
	for _, a := range s.Add {
		if indexOf(l.all, a.Name) >= 0 {
			errs = append(errs, serde.Setting("shape.add."+a.Name, "there is a column named %q already; choose another name, or rename that one", a.Name))
		}
		l.all = append(l.all, a.field())
	}
	if err := errors.Join(errs...); err != nil {
		return l, err
	}
	return l, s.choose(&l)
}

func (s *Shape) choose(l *layout) error {
	if len(s.Keep) > 0 && len(s.Drop) > 0 {
		return serde.Setting("shape.drop", "give either keep or drop, not both")
	}
	var errs []error
	find := func(names []string, key string) (found []int) {
		for _, name := range names {
			i, err := findColumn(l.all, name, key)
			if r := slices.IndexFunc(s.Rename, func(r Rename) bool { return strings.EqualFold(r.From, name) }); err != nil && r >= 0 {
				err = serde.Setting(key, "column %q is renamed; call it %q here", name, s.Rename[r].To)
			} else if slices.Contains(found, i) && err == nil {
				err = serde.Setting(key, "column %q is listed twice", name)
			}
			found, errs = append(found, i), append(errs, err)
		}
		return found
	}
	l.chosen = find(s.Keep, "shape.keep")
	dropped := find(s.Drop, "shape.drop")
	for i := range l.all {
		switch isAdded := i >= len(l.all)-len(s.Add); {
		case slices.Contains(dropped, i) || slices.Contains(l.chosen, i):
		case len(s.Keep) == 0 || isAdded: // what is added need not be listed again
			l.chosen = append(l.chosen, i)
		}
	}
	if len(l.chosen) == 0 {
		errs = append(errs, serde.Setting("shape.drop", "no column would be left"))
	}
	return errors.Join(errs...)
}

func (l *layout) columns() []serde.Field {
	columns := make([]serde.Field, len(l.chosen))
	for i, at := range l.chosen {
		columns[i] = l.all[at]
	}
	return columns
}

// sourceFor returns the columns that the shape turns into target's.
func (s *Shape) sourceFor(target []serde.Field) (source []serde.Field, _ error) {
	for key, names := range map[string][]string{"shape.keep": s.Keep, "shape.drop": s.Drop} {
		if len(names) > 0 {
			return nil, serde.Setting(key, "JSON rows have just the target's columns; to leave other keys out, set from.extra_keys: ignore")
		}
	}
	var errs []error
	source = slices.Clone(target)
	for _, r := range s.Rename {
		i, err := findColumn(target, r.To, "shape.rename."+r.From)
		if errs = append(errs, err); err == nil {
			source[i].Name = r.From
		}
	}
	for _, r := range s.Rename {
		if i := indexOf(source, r.From); i >= 0 && indexOf(source[i+1:], r.From) >= 0 {
			errs = append(errs, serde.Setting("shape.rename."+r.From, "the key %q would fill two columns", r.From))
		}
	}
	for _, a := range s.Add {
		if i := indexOf(source, a.Name); i >= 0 && indexOf(target, a.Name) == i {
			source, target = slices.Delete(source, i, i+1), slices.Concat(target[:i], target[i+1:])
		}
	}
	if len(source) == 0 {
		errs = append(errs, serde.Setting("shape.add", "no column would come from the JSON rows"))
	}
	return source, errors.Join(errs...)
}

// indexOf finds a column in any letter case, as Hive does.
func indexOf(columns []serde.Field, name string) int {
	return slices.IndexFunc(columns, func(f serde.Field) bool { return strings.EqualFold(f.Name, name) })
}

// findColumn is indexOf for a name that the setting key gave.
func findColumn(columns []serde.Field, name, key string) (int, error) {
	if i := indexOf(columns, name); i >= 0 {
		return i, nil
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	if meant, ok := suggest.Closest(name, names); ok {
		return -1, serde.Setting(key, "there is no column %q; did you mean %q?", name, meant)
	}
	return -1, serde.Setting(key, "there is no column %q; the columns are %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}
