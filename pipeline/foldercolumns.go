package pipeline

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/storage"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// folderFlag is how users set [Options.FolderColumns], which no config has.
const folderFlag = "--folder-column"

// FolderColumn returns the column for the values of the table's name=value folders.
func (t *Table) FolderColumn(name string) serde.Field {
	if i := indexOf(t.def.PartitionedBy, name); i >= 0 {
		return serde.Field{Name: name, Type: t.def.PartitionedBy[i].Type}
	}
	return serde.Field{Name: name, Type: &serde.Type{Kind: serde.String}}
}

// WithFolderColumns returns a conversion declared like c, which has none yet, but with
// [Options.FolderColumns]. What [Conversion.Beside] and [Conversion.ToTopic] gave c is not kept.
func (c *Conversion) WithFolderColumns(names []string) (*Conversion, error) {
	if len(names) == 0 {
		return c, nil
	}
	to, opts := c.to, c.options
	if opts.FolderColumns = names; to.isRows {
		to = nil
	}
	return NewConversion(c.from, to, opts)
}

// addFolderColumns puts them at the end of the layout and of the shape's additions.
func (c *Conversion) addFolderColumns(l *layout) error {
	var errs []error
	refuse := func(format string, args ...any) { errs = append(errs, serde.Setting(folderFlag, format, args...)) }
	others := len(l.all)
	for _, name := range c.options.FolderColumns {
		column := c.from.FolderColumn(name)
		switch i, err := indexOf(l.all, name), checkFolderType(column); {
		case name == "":
			refuse("the name is empty; for folders such as dt=2024-03-01, it is dt")
		case i >= others:
			refuse("%q is given twice", name)
		case i >= 0:
			refuse("the rows have a column %q already; leave the flag out, or rename that column", l.all[i].Name)
		case err != nil:
			refuse("%v", err)
		}
		l.chosen, l.all = append(l.chosen, len(l.all)), append(l.all, column)
		c.options.Shape.Add = append(slices.Clip(c.options.Shape.Add), Addition{Name: name, Type: column.Type, Source: FromFolder})
	}
	return errors.Join(errs...)
}

// CheckFolders fails if a file's path does not give each folder column a value.
func (c *Conversion) CheckFolders(path string) error {
	if _, err := c.readFolders(path); err != nil {
		return fmt.Errorf("%s: %w", storage.Name(path), err)
	}
	return nil
}

// SameFolderValues reports whether two paths give the folder columns the same values.
func (c *Conversion) SameFolderValues(a, b string) bool {
	ofA, errA := c.readFolders(a)
	ofB, errB := c.readFolders(b)
	return cmp.Or(errA, errB) == nil && slices.EqualFunc(ofA, ofB, func(a, b serde.Cell) bool {
		return a.IsNull() == b.IsNull() && bytes.Equal(a.Text(), b.Text())
	})
}

func (c *converter) setPath(path string) (err error) {
	c.folderValues, err = c.readFolders(path)
	return err
}

// readFolders returns a cell for each adder, which is null for those of other sources.
func (c *Conversion) readFolders(path string) ([]serde.Cell, error) {
	if len(c.options.FolderColumns) == 0 {
		return nil, nil
	}
	folders, err := PartitionFolders(path)
	values := new(serde.Row)
	for i := 0; i < len(c.adders) && err == nil; i++ {
		if a := &c.adders[i]; a.Source == FromFolder {
			err = a.readFolder(values, folders)
		} else {
			values.AppendNull()
		}
	}
	return values.Cells(), err
}

// readFolder adds to values that of the column's folder: of several, the nearest to the file.
func (a *adder) readFolder(values *serde.Row, folders []PartitionFolder) error {
	for _, folder := range slices.Backward(folders) {
		if !strings.EqualFold(folder.Column, a.Name) {
			continue
		}
		if folder.value == nullFolder {
			values.AppendNull()
			return nil
		}
		// A record's field may be blank for null, but a folder has only the one spelling.
		text := unescape(folder.value)
		if a.scalar.Read(values, text) != nil || values.Cells()[len(values.Cells())-1].IsNull() {
			return fmt.Errorf("the folder %s holds %s, which is no %s; rename the folder, or give %s another type among the table's partition columns",
				folder.Name, show.Quote(text), a.Type, a.Name)
		}
		return nil
	}
	return fmt.Errorf("%s %s needs a folder %[2]s=VALUE in the path of each file; name only files that have one", folderFlag, a.Name)
}
