package pipeline

import (
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/streamserde/streamserde/internal/storage"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

const (
	// nullFolder is Hive's name for a partition value that is null.
	nullFolder = "__HIVE_DEFAULT_PARTITION__"

	maxFolderName = 255 // as most file systems have it
	maxFolderPath = 767 // as Hive's metastore has it for a partition's name
)

// A folderPlan turns the values of partition columns into a path. It is immutable.
type folderPlan struct {
	columns  []serde.Field
	prefixes []string // each column's "name="
	isHive   bool
}

func planFolders(t *Table) (*folderPlan, error) {
	plan := &folderPlan{columns: t.def.PartitionedBy, isHive: t.isHive()}
	var errs []error
	refuse := func(format string, args ...any) { errs = append(errs, serde.Setting("to.table", format, args...)) }
	if !t.format.Text && t.container() == nil && t.framing.messages == nil {
		refuse("a file of table %s would not show where its records end; give the table a framing", t.def.Name)
	}
	for _, column := range plan.columns {
		prefix := string(appendEscaped(nil, []byte(strings.ToLower(column.Name)))) + "="
		switch err := checkFolderType(column); {
		case err != nil:
			refuse("%v", err)
		case prefix[0] == '_' || prefix[0] == '.':
			refuse("queries pass over folders that begin with %q; give partition column %q another name", prefix[:1], column.Name)
		}
		plan.prefixes = append(plan.prefixes, prefix)
	}
	return plan, errors.Join(errs...)
}

func checkFolderType(column serde.Field) error {
	if kind := column.Type.Kind; !kind.IsScalar() || kind == serde.Binary {
		return fmt.Errorf("partition column %q is %s, which cannot stand in a folder's name", column.Name, column.Type)
	}
	return nil
}

// cut takes the partition columns off a row's end, and appends their path to dst.
func (p *folderPlan) cut(dst []byte, row *serde.Row) ([]byte, error) {
	start, cells := len(dst), row.Cells()
	stored := len(cells) - len(p.columns) // a scalar is one cell
	for i := range p.columns {
		if i > 0 {
			dst = append(dst, '/')
		}
		name, cell, column := len(dst), &cells[stored+i], p.columns[i].Name
		dst = append(dst, p.prefixes[i]...)
		switch text := cell.Text(); {
		case cell.IsNull():
			dst = append(dst, nullFolder...)
		case len(text) > 0 && string(text) != nullFolder:
			dst = appendEscaped(dst, text)
		case p.isHive:
			dst = append(dst, nullFolder...)
			row.Note(serde.Change{Column: column, Kind: serde.Nulled})
		default:
			return dst[:start], serde.InColumn(column, serde.Bad(serde.FaultUnwritable,
				"the partition value %s would read back as null; the target table's mode: hive allows that", show.Quote(text)))
		}
		if len(dst)-name > maxFolderName || len(dst)-start > maxFolderPath {
			return dst[:start], serde.InColumn(column, serde.Bad(serde.FaultLimit,
				"the partition value %s is too long: a folder's name takes up to %d bytes, and a partition's path up to %d", show.Quote(cell.Text()), maxFolderName, maxFolderPath))
		}
	}
	row.Truncate(stored)
	return dst, nil
}

// escapedInFolders marks the bytes that Hive writes as %XX.
var escapedInFolders = func() (set [256]bool) {
	for c := range 0x20 {
		set[c] = true
	}
	for _, c := range []byte("\"#%'*/:=?[\\]^{\x7f") {
		set[c] = true
	}
	return set
}()

func appendEscaped(dst, text []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range text {
		if escapedInFolders[c] {
			dst = append(dst, '%', digits[c>>4], digits[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// unescape undoes appendEscaped. As in Hive, a % without two hex digits stands for itself.
func unescape(text string) (plain []byte) {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if code, err := hex.DecodeString(text[i+1 : i+3]); err == nil {
				c, i = code[0], i+2
			}
		}
		plain = append(plain, c)
	}
	return plain
}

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
			folders = append(folders, PartitionFolder{name, string(unescape(column)), value})
		}
	}
	return folders, err
}
