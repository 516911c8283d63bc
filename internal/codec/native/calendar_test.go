package native

import (
	"testing"
	"time"
)

func TestTheHybridCalendar(t *testing.T) {
	// The counts are Julian day numbers, less that of 1970.
	for date, stored := range map[string]int64{"1582-10-15": 2299161, "1582-10-04": 2299160, "1000-01-01": 2086308, "0001-01-01": 1721424} {
		start, _ := time.Parse(time.DateOnly, date)
		days := start.Unix() / SecondsPerDay
		if stored -= 2440588; ToHybrid(days) != stored || fromHybrid(stored) != days {
			t.Errorf("%s: got %d and %d, want %d and %d", date, ToHybrid(days), fromHybrid(stored), stored, days)
		}
	}
	for days := int64(-900_000); days < GregorianDay-10; days++ {
		if back := fromHybrid(ToHybrid(days)); back != days {
			t.Fatalf("day %d came back as %d", days, back)
		}
	}
}
