package table

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/streamserde/streamserde/serde"
)

// WriteFingerprint writes all of the definition that decides what the table makes of a record
// or a row. Digests of it are stored, so a new setting must add nothing where it is not set.
func (t *Table) WriteFingerprint(w io.Writer) {
	def := &t.def
	WriteColumns(w, def.Columns)
	WriteColumns(w, def.PartitionedBy)
	fmt.Fprintf(w, "%q %q\n", def.Properties, def.Rewrite)
	for _, name := range slices.Sorted(maps.Keys(def.Files)) {
		fmt.Fprintf(w, "%q %q\n", name, def.Files[name].Contents)
	}
	fmt.Fprintf(w, "%q %q %q %d %d %t %q\n", def.SerDe, def.Framing, def.RecordStart, def.Mode, def.TrailingDelimiter, def.AllowMissingColumns, def.Timezone)
	fmt.Fprintln(w, def.Limits.RecordBytes, def.Limits.Nesting, def.Limits.Values, def.Limits.RegexSteps)
}

// WriteColumns writes the columns' part of a fingerprint.
func WriteColumns(w io.Writer, columns []serde.Field) {
	for _, column := range columns {
		fmt.Fprintf(w, "%q %s,", column.Name, column.Type)
	}
	fmt.Fprintln(w)
}
