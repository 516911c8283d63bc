package pipeline

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/streamserde/streamserde/serde"
)

// Digest is the same for two conversions that were declared alike, and so make the
// same of every message. It is stored, so a new part must add nothing where it is not set.
func (c *Conversion) Digest() []byte {
	digest, opts := sha256.New(), &c.options
	for _, table := range []*Table{c.from, c.to} {
		def := &table.def
		writeColumns(digest, def.Columns)
		writeColumns(digest, def.PartitionedBy)
		fmt.Fprintf(digest, "%q %q\n", def.Properties, def.Rewrite)
		for _, name := range slices.Sorted(maps.Keys(def.Files)) {
			fmt.Fprintf(digest, "%q %q\n", name, def.Files[name].Contents)
		}
		fmt.Fprintf(digest, "%q %q %q %d %d %t %q\n", def.SerDe, def.Framing, def.RecordStart, def.Mode, def.TrailingDelimiter, def.AllowMissingColumns, def.Timezone)
		fmt.Fprintln(digest, def.Limits.RecordBytes, def.Limits.Nesting, def.Limits.Values, def.Limits.RegexSteps)
	}
	writeColumns(digest, c.columns)
	fmt.Fprintf(digest, "%t %q %q %q\n", opts.IgnoreExtraKeys, opts.Field, opts.Key, opts.Timestamp)
	for _, a := range opts.Shape.Add {
		fmt.Fprintf(digest, "%d %q\n", a.Source, a.Text)
	}
	for i, tests := range [][]Test{opts.Match, opts.Ignore} {
		for _, test := range tests {
			fmt.Fprintf(digest, "%d %q %q\n", i, test.Prefix, test.Pattern)
		}
	}
	return digest.Sum(nil)
}

func writeColumns(w io.Writer, columns []serde.Field) {
	for _, column := range columns {
		fmt.Fprintf(w, "%q %s,", column.Name, column.Type)
	}
	fmt.Fprintln(w)
}
