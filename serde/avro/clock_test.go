package avro

import (
	"testing"
	"time"

	"github.com/streamserde/streamserde/internal/codec/native"
	"github.com/streamserde/streamserde/serde"
)

func TestAJulianLeapDayIsNotMovedSilently(t *testing.T) {
	column, err := native.NewColumn(&serde.Table{}, "c", &serde.Type{Kind: serde.Timestamp})
	if err != nil {
		t.Fatal(err)
	}
	leapDay := native.ToHybrid(time.Date(1500, 2, 28, 0, 0, 0, 0, time.UTC).Unix()/native.SecondsPerDay) + 1
	julian, row := clock{isJulian: true}, new(serde.Row)
	if column.Date(row, leapDay, true) == nil || julian.timestamp(row, column, leapDay*native.SecondsPerDay+1, 0) == nil {
		t.Error("1500-02-29 was read as another day")
	}
	if err := julian.timestamp(row, column, leapDay*native.SecondsPerDay-1, 0); err != nil || string(row.Cells()[0].Text()) != "1500-02-28 23:59:59" {
		t.Errorf("the second before it: %v", err)
	}
}
