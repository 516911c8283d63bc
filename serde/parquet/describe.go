package parquet

import (
	"fmt"
	"math"
	"slices"

	"github.com/streamserde/streamserde/serde"
)

func (c *codec) Traits() serde.Traits { return serde.Traits{Describe: c.Describe, Container: c} }

func (c *codec) Describe() serde.Description {
	groups, dictionaries, matching := fmt.Sprintf("about %d bytes", c.groupBytes), "none", "by name, in any letter case"
	if c.groupRows < math.MaxInt32 {
		groups += fmt.Sprintf(", or %d rows", c.groupRows)
	}
	if c.dictionaryBytes > 0 {
		dictionaries = fmt.Sprintf("up to %d bytes for each column of a row group", c.dictionaryBytes)
	}
	if c.byPosition {
		matching = "by position"
	}
	d := serde.Description{Details: []serde.Detail{
		{Name: "compression", Value: c.compression.String()},
		{Name: "row groups", Value: groups},
		{Name: "dictionaries", Value: dictionaries},
		{Name: "columns match", Value: matching},
	}}
	if c.holds(serde.Timestamp) {
		d.Details = append(d.Details, serde.Detail{Name: "timestamps", Value: c.timestamps.String()})
		d.Departures = append(d.Departures, "A stored instant that names no writer's zone is read in UTC, or as int96 in the table's timezone, where Hive would use its own zone.")
		if c.timestamps != julianNanos {
			d.Departures = append(d.Departures, "Timestamps are written as 64-bit integers, which Hive reads from version 4 on; for an older one set "+keyTimestamp+" to int96.")
		}
	}
	if c.holds(serde.Date) {
		d.Departures = append(d.Departures, "A date before 1582 is read in the Julian calendar only if its file says so, where Hive assumes it.")
	}
	if c.zone != nil {
		d.Warnings = append(d.Warnings, &serde.SettingError{Key: "timezone", Problem: "does not move Parquet's times to UTC; it only stands in for the writer's zone in a file of int96 times that names none"})
	}
	return d
}

func (c *codec) holds(kind serde.Kind) bool {
	return slices.ContainsFunc(c.leaves, func(f *field) bool { return f.kind == kind })
}
