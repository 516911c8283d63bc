package pipeline

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestBadRecordsHeldBackFromTheLogAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Meter
		reports := make(chan int, 10)
		report := func(heldBack int) { reports <- heldBack }
		for range 2 {
			if allowed := m.allowLogs(7, report) + m.allowLogs(7, report) + m.allowLogs(100, report); allowed != logsPerPeriod {
				t.Errorf("%d were allowed", allowed)
			}
			time.Sleep(logPeriod + time.Second)
			if len(reports) != 1 || <-reports != 104 {
				t.Fatal("want one report, of 104")
			}
		}
		if got := m.Stats().Unlogged; got != 208 {
			t.Errorf("%d are counted, want 208", got)
		}
	})
}
