package hint

import (
	"cmp"
	"fmt"

	"github.com/streamserde/streamserde/internal/support/show"
)

// A Count is a delimited text that has the wrong number of fields.
type Count struct {
	Text      []byte
	Separator string
	Got, Want int
	EndsEmpty bool // there is one surplus field, and it is empty

	Setting string // what to check, when Separator is nowhere in Text
	Surplus string // the format's ways to mend too many fields
	Likely  string // advice on another separator that fits, if one does
}

// Reason words the fault. With too few fields, it is said of the first missing column.
func (c Count) Reason() string {
	if c.Got < c.Want {
		advice := "if the table has grown, set missing_columns: allow"
		if c.Got == 1 {
			advice = "check " + c.Setting + ", or " + advice
		}
		return fmt.Sprintf("missing: %s has %d of %d fields between %q; %s", show.Quote(c.Text), c.Got, c.Want, c.Separator, cmp.Or(c.Likely, advice))
	}
	advice := cmp.Or(c.Likely, c.Surplus)
	if c.EndsEmpty {
		advice = "the last is empty, so see trailing_delimiter"
	}
	return fmt.Sprintf("%s has %d fields between %q, and only %d are declared; %s", show.Quote(c.Text), c.Got, c.Separator, c.Want, advice)
}

// SetSeparator proposes a separator as the value of a property.
func SetSeparator(property, separator string) string {
	return fmt.Sprintf("its separator seems to be %q: set %s: %[1]q", separator, property)
}

// Unterminated words the fault of a record that lacks a required trailing delimiter.
func Unterminated(separator string) string {
	return fmt.Sprintf("the record does not end with %q, as trailing_delimiter: always requires; it may be cut short", separator)
}
