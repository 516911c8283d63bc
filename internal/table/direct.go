package table

import (
	"bytes"

	"github.com/streamserde/streamserde/serde"
)

// A directCodec saves the commonest rewrite, that of a feed's delimiter to the
// table's. A codec that takes the feed's own delimiter gives the same rows with no
// copying, for any record whose values are free of the table's. Any other record,
// and any that it refuses, goes through the rewrite.
type directCodec struct {
	codec     serde.Codec
	delimiter []byte // the table's
	expected  int    // how often that stands within the feed's delimiters
}

func (t *Table) planDirect() {
	if t.traits.WithDelimiter == nil || len(t.rewrites) != 1 {
		return
	}
	if r := &t.rewrites[0]; len(r.to) == 1 && bytes.Equal(r.to, r.delimiter) {
		if codec := t.traits.WithDelimiter(r.from); codec != nil {
			t.direct = &directCodec{codec, r.to, (len(t.columns) - 1) * bytes.Count(r.from, r.to)}
		}
	}
}

// needsNoRewrite reports whether a record that the codec has read or written has the table's delimiter in no value.
func (f *directCodec) needsNoRewrite(record []byte) bool {
	return bytes.Count(record, f.delimiter) == f.expected
}
