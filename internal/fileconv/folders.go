package fileconv

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/storage"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// A PartitionFolder is one whose name is COLUMN=value.
type PartitionFolder struct {
	Name   string // as it stands in the path
	Column string
	value  string // still escaped
}

// PartitionFolders returns those above a file of a [storage.List], the outermost first.
func PartitionFolders(path string) (folders []PartitionFolder, _ error) {
	if path == storage.Stdin {
		return nil, nil
	}
	path, err := filepath.Abs(path)
	for name := range strings.SplitSeq(filepath.Dir(path), string(filepath.Separator)) {
		if column, value, found := strings.Cut(name, "="); found && column != "" {
			folders = append(folders, PartitionFolder{name, string(table.UnescapeFolder(column)), value})
		}
	}
	return folders, err
}

// WithFolderColumns returns a conversion declared like c, but with [expr.Options.FolderColumns].
// What [pipeline.Conversion.Beside] and [pipeline.Conversion.ToTopic] gave c is not kept.
func WithFolderColumns(c *pipeline.Conversion, names []string) (*pipeline.Conversion, error) {
	if len(names) == 0 {
		return c, nil
	}
	to, opts := c.To, c.Options
	opts.FolderColumns = names
	if to.IsRows() {
		to = nil
	}
	return pipeline.NewConversion(c.From, to, opts)
}

// CheckFolders fails if a file's path does not give each folder column a value.
func CheckFolders(c *pipeline.Conversion, path string) error {
	if _, err := folderValues(c, path); err != nil {
		return fmt.Errorf("%s: %w", storage.Name(path), err)
	}
	return nil
}

// SameFolderValues reports whether two paths give the folder columns the same values.
func SameFolderValues(c *pipeline.Conversion, a, b string) bool {
	ofA, errA := folderValues(c, a)
	ofB, errB := folderValues(c, b)
	return cmp.Or(errA, errB) == nil && slices.EqualFunc(ofA, ofB, func(a, b serde.Cell) bool {
		return a.IsNull() == b.IsNull() && bytes.Equal(a.Text(), b.Text())
	})
}

// folderValues returns a cell for each folder column.
func folderValues(c *pipeline.Conversion, path string) ([]serde.Cell, error) {
	names := c.Options.FolderColumns
	if len(names) == 0 {
		return nil, nil
	}
	folders, err := PartitionFolders(path)
	values := new(serde.Row)
	for i := 0; i < len(names) && err == nil; i++ {
		err = appendFolderValue(values, c.From.FolderColumn(names[i]), folders)
	}
	return values.Cells(), err
}

// appendFolderValue takes the value of the column's folder: of several, the nearest to the file.
func appendFolderValue(values *serde.Row, column serde.Field, folders []PartitionFolder) error {
	reader, err := (&serde.Table{Remedies: serde.NoRemedy}).Scalar(column.Name, column.Type)
	if err != nil {
		return err
	}
	for _, folder := range slices.Backward(folders) {
		if !strings.EqualFold(folder.Column, column.Name) {
			continue
		}
		if folder.value == table.NullFolder {
			values.AppendNull()
			return nil
		}
		// A record's field may be blank for null, but a folder has only the one spelling.
		text := table.UnescapeFolder(folder.value)
		if reader.Read(values, text) != nil || values.Cells()[len(values.Cells())-1].IsNull() {
			return fmt.Errorf("the folder %s holds %s, which is no %s; rename the folder, or give %s another type among the table's partition columns",
				folder.Name, show.Quote(text), column.Type, column.Name)
		}
		return nil
	}
	return fmt.Errorf("%s %s needs a folder %[2]s=VALUE in the path of each file; name only files that have one", expr.FolderFlag, column.Name)
}
