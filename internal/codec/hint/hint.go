// Package hint words what the formats say of a bad record: where the fault is, and a
// guess at its cause. A guess never changes how a record is read.
package hint

import (
	"bytes"
	"slices"
	"strings"
)

// usualSeparators has the longer ones first, as they hold the shorter.
var usualSeparators = []string{"||", "^^", "::", "^A", `\001`, "\x01", "\t", "|", ";", ",", "^", "~", "\x1f", ":", " "}

// Separator returns a usual separator, other than current, that would cut
// record into the given number of fields.
func Separator(record []byte, fields int, current string) (separator string, found bool) {
	hasCurrent := bytes.Contains(record, []byte(current))
	i := slices.IndexFunc(usualSeparators, func(s string) bool {
		// A short record with "||" in it is not one of "|".
		isPartOfCurrent := s == current || hasCurrent && strings.Contains(current, s)
		return !isPartOfCurrent && fields > 1 && bytes.Count(record, []byte(s)) == fields-1
	})
	if i < 0 {
		return "", false
	}
	return usualSeparators[i], true
}
