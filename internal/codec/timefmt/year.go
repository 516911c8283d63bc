package timefmt

import (
	"cmp"
	"errors"
	"time"
)

// Recent is the [Options.Year] that is worked out from when a text was written.
const Recent = -1

// ErrLeapDay is the error for a February 29 whose supplied year has none.
var ErrLeapDay = errors.New("the supplied year is not a leap year")

// daysAhead is how far a date may lie after the time of its writing and still be of
// that year. It allows for a wrong clock and a wrong zone.
const daysAhead = 7

// A yearSource supplies the year that a pattern lacks.
type yearSource struct {
	*Options
	written time.Time // zero for now
}

func (y yearSource) yearOf(m, d int) int {
	if y.Year != Recent {
		return y.Year
	}
	if y.written.IsZero() {
		y.written = time.Now()
	}
	latestYear, latestMonth, latestDay := y.written.Add(daysAhead * 24 * time.Hour).In(cmp.Or(y.Zone, time.UTC)).Date()
	if cmp.Or(cmp.Compare(m, int(latestMonth)), cmp.Compare(d, latestDay)) > 0 {
		return latestYear - 1
	}
	return latestYear
}
