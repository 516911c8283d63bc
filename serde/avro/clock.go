package avro

import (
	"fmt"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/native"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// The keys by which Hive and Spark say how a file counts time.
const (
	zoneKey        = "writer.time.zone"
	prolepticKey   = "writer.proleptic"
	legacyZonesKey = "writer.zone.conversion.legacy"
	sparkJulianKey = "org.apache.spark.legacyDateTime"
)

// A clock undoes what a file's writer did to times. The zero one is Avro's own: UTC and Gregorian.
type clock struct {
	offsetAt func(seconds int64) int64
	isJulian bool
}

func clockOf(metadata map[string]string) (c clock, err error) {
	zone, hasZone := metadata[zoneKey]
	_, c.isJulian = metadata[sparkJulianKey]
	c.isJulian = c.isJulian || strings.EqualFold(metadata[prolepticKey], "false") || hasZone && metadata[prolepticKey] == ""
	if hasZone {
		location, err := native.JavaZone(zone)
		if err != nil {
			return c, fmt.Errorf("the Avro file's timestamps were written in the zone %s, which is not known", show.Quote([]byte(zone)))
		}
		c.offsetAt = native.Offsets(location, strings.EqualFold(metadata[legacyZonesKey], "true"))
	}
	return c, nil
}

func (c clock) timestamp(row *serde.Row, to *native.Column, seconds, nanos int64) (err error) {
	if c.offsetAt != nil {
		seconds += c.offsetAt(seconds)
	}
	if c.isJulian {
		if seconds, err = to.GregorianTime(row, seconds); err != nil {
			return err
		}
	}
	return to.Timestamp(row, seconds, nanos)
}
