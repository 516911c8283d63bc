package table

import (
	"bytes"

	"github.com/streamserde/streamserde/serde"
)

// A redelimiter is a codec that can give its twin for another field delimiter, with
// exactly one between each two columns. It returns nil where it cannot.
type redelimiter interface {
	WithFieldDelimiter(delimiter []byte) serde.Codec
}

// A fusion stands in for the commonest rewrite, that of a feed's delimiter to the
// table's. A codec that takes the feed's own delimiter gives the same rows with no
// copying, for any record whose values are free of the table's. Any other record,
// and any that it refuses, goes the long way.
type fusion struct {
	codec     serde.Codec
	delimiter []byte // the table's
	expected  int    // how often that stands within the feed's delimiters
}

func (t *Table) planFusion() {
	codec, ok := t.codec.(redelimiter)
	if !ok || len(t.rewrites) != 1 {
		return
	}
	if r := &t.rewrites[0]; len(r.to) == 1 && bytes.Equal(r.to, r.delimiter) {
		if twin := codec.WithFieldDelimiter(r.from); twin != nil {
			t.fusion = &fusion{twin, r.to, (len(t.columns) - 1) * bytes.Count(r.from, r.to)}
		}
	}
}

// holds reports whether a record that the twin has read or written needs no rewrite.
func (f *fusion) holds(record []byte) bool { return bytes.Count(record, f.delimiter) == f.expected }
