package fixed

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// A recordLayout is a record's fields, in order and with no gaps.
type recordLayout struct {
	widthUnit
	fields []field
	width  int
}

// A field holds a column or, if that is nil, filler.
type field struct {
	start, width int
	*column

	isFiller bool
	literal  string // what filler must hold; empty if anything will do
}

func (f *field) end() int { return f.start + f.width }

// place says where the field stands, counting from 1 as record layouts do.
func (f *field) place() string {
	if f.width == 1 {
		return strconv.Itoa(f.end())
	}
	return fmt.Sprintf("%d-%d", f.start+1, f.end())
}

// inColumn names the field's column, if it has one, in a bad record.
func (f *field) inColumn(err error) error {
	if f.isFiller {
		return err
	}
	return serde.InColumn(f.name, err)
}

var widthsItem = regexp.MustCompile(`^\s*(?:(\d+)([xX]?)|'((?:[^']|'')+)')\s*(,|$)`)

// newLayout reads field.widths. The fields have no columns yet.
func newLayout(table *serde.Table) (l recordLayout, err error) {
	if l.widthUnit, err = newWidthUnit(table); err != nil {
		return l, err
	}
	rest, limit := table.Properties[keyWidths], table.Limits.WithDefaults().RecordBytes
	if strings.TrimSpace(rest) == "" {
		return l, serde.Setting(keyWidths, `is required; give each column's width, as in "5,4"`)
	}
	for more := true; more; {
		item := widthsItem.FindStringSubmatch(rest)
		if item == nil {
			found, _, _ := strings.Cut(rest, ",")
			return l, serde.Setting(keyWidths, "item %d is %q; expected a width such as 5, filler such as 3x, or text in single quotes",
				len(l.fields)+1, strings.TrimSpace(found))
		}
		f := field{start: l.width, isFiller: item[2] != "" || item[3] != "", literal: strings.ReplaceAll(item[3], "''", "'")}
		f.width = l.measure([]byte(f.literal))
		if f.literal == "" {
			f.width, _ = strconv.Atoi(item[1]) // too many digits give the largest int
		}
		switch _, known := l.charset.Bytes(f.literal); {
		case f.width == 0:
			return l, serde.Setting(keyWidths, "item %d has a width of 0", len(l.fields)+1)
		case f.width > limit-l.width:
			return l, serde.Setting(keyWidths, "the widths add up to more than limits.record_bytes, which is %d", limit)
		case f.width%l.space != 0:
			return l, serde.Setting(keyWidths, "item %d is an odd number of bytes, which %s cannot fill; if the widths count characters, set %s to that",
				len(l.fields)+1, l.charset.Name, keyUnit)
		case !known:
			return l, serde.Setting(keyWidths, "%s cannot write %q", l.charset.Name, f.literal)
		}
		l.fields, l.width = append(l.fields, f), f.end()
		rest, more = rest[len(item[0]):], item[4] != ""
	}
	return l, nil
}

// assign gives each field that is not filler the next column.
func (l *recordLayout) assign(columns []*column) error {
	var fields []*field
	for i := range l.fields {
		if !l.fields[i].isFiller {
			fields = append(fields, &l.fields[i])
		}
	}
	switch widths := len(fields); {
	case widths < len(columns):
		return serde.Setting(keyWidths, "has fewer widths (%d) than the table has columns (%d); add one for %q", widths, len(columns), columns[widths].name)
	case widths > len(columns):
		return serde.Setting(keyWidths, "has more widths (%d) than the table has columns (%d); write filler that belongs to no column with an x, as in %dx",
			widths, len(columns), fields[widths-1].width)
	}
	var errs []error
	for i, f := range fields {
		f.column = columns[i]
		if f.nullKey != keyNull && l.measure(f.null) > f.width {
			errs = append(errs, serde.Setting(f.nullKey, "%q does not fit the column's %s", f.null, l.count(f.width)))
		}
	}
	return errors.Join(errs...)
}
