package hint

import (
	"strconv"

	"github.com/streamserde/streamserde/internal/support/show"
)

// Element returns the step to an array's element, for a bad record's column path.
func Element(index int) string { return "[" + strconv.Itoa(index) + "]" }

// Entry returns the step to a map's value.
func Entry(key []byte) string { return "[" + show.Quote(key) + "]" }
