package parquet

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/streamserde/streamserde/internal/codec/native"
	"github.com/streamserde/streamserde/serde"
)

// timeConverter reads dates or timestamps in the calendar and the zone that a file's
// metadata gives for them. Zone, if not nil, is the writer's where they name none.
func timeConverter(from *storedType, to *native.Column, metadata map[string]string, zone *time.Location) (converter, error) {
	has := func(key string) bool { _, found := metadata[key]; return found }
	isJulian := has(metaSparkJulian) || sparkIsBefore(metadata, 3, 0)
	switch {
	case from.kind == serde.Date:
		isJulian = isJulian || strings.EqualFold(metadata[metaProleptic], "false") || has(metaZone) && !has(metaProleptic)
		return func(row *serde.Row, value []byte) error { return to.Date(row, intOf(value), isJulian) }, nil
	case from.physical == typeInt64:
		per := from.unit.perSecond()
		return func(row *serde.Row, value []byte) (bad error) {
			n := intOf(value)
			seconds, nano := n/per, n%per*(1e9/per)
			if isJulian {
				if seconds, nano, bad = fromHybridTime(row, to, seconds, nano); bad != nil {
					return bad
				}
			}
			return to.Timestamp(row, seconds, nano)
		}, nil
	}
	// Hive counts the days of an INT96 in the Julian calendar whatever it does with dates.
	isJulian = has(metaSparkInt96) || sparkIsBefore(metadata, 3, 1) || has(metaZone)
	if zone == nil || has(metaZone) {
		var err error
		if zone, err = native.JavaZone(metadata[metaZone]); err != nil {
			return nil, fmt.Errorf("the Parquet file's timestamps were written in the zone %s, which is not known", quoted(metadata[metaZone]))
		}
	}
	// A version of Hive that notes no zone has only Java's older classes.
	offsetAt := native.Offsets(zone, !has(metaZone) || strings.EqualFold(metadata[metaLegacyZones], "true"))
	return func(row *serde.Row, value []byte) (bad error) {
		nano := intOf(value[:8])
		seconds := (int64(int32(binary.LittleEndian.Uint32(value[8:])))-julianEpoch)*native.SecondsPerDay + nano/1e9
		nano %= 1e9
		if isJulian {
			if seconds, nano, bad = fromHybridTime(row, to, seconds, nano); bad != nil {
				return bad
			}
		}
		return to.Timestamp(row, seconds+offsetAt(seconds), nano)
	}, nil
}

func fromHybridTime(row *serde.Row, to *native.Column, seconds, nano int64) (_, _ int64, bad error) {
	if nano < 0 {
		seconds, nano = seconds-1, nano+1e9
	}
	seconds, bad = to.GregorianTime(row, seconds)
	return seconds, nano, bad
}

func sparkIsBefore(metadata map[string]string, major, minor int) bool {
	parts := strings.SplitN(metadata[metaSparkVersion], ".", 3)
	if len(parts) < 2 {
		return false
	}
	itsMajor, err := strconv.Atoi(parts[0])
	itsMinor, _ := strconv.Atoi(parts[1])
	return err == nil && (itsMajor < major || itsMajor == major && itsMinor < minor)
}
