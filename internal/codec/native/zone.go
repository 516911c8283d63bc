package native

import (
	"cmp"
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files
)

// Offsets returns the offset that Hive subtracted from local time to store a timestamp
// in UTC. IsLegacy says that it used Java's older date classes.
func Offsets(zone *time.Location, isLegacy bool) func(seconds int64) int64 {
	exact := func(seconds int64) int64 {
		_, offset := time.Unix(seconds, 0).In(zone).Zone()
		return int64(offset)
	}
	if !isLegacy {
		return exact
	}
	// Those classes know nothing before 1900, and use today's standard time there.
	const year1900, january2025, july2025 = -2208988800, 1735689600, 1751328000
	standard := min(exact(january2025), exact(july2025))
	return func(seconds int64) int64 {
		if seconds < year1900 {
			return standard
		}
		return exact(seconds)
	}
}

// shortZones are the commoner of the short names that only Java knows.
var shortZones = map[string]string{
	"PST": "America/Los_Angeles", "CST": "America/Chicago", "AST": "America/Anchorage", "BET": "America/Sao_Paulo",
	"ECT": "Europe/Paris", //nolint:misspell // it is not a typo for ETC
	"IST": "Asia/Kolkata", "CTT": "Asia/Shanghai", "JST": "Asia/Tokyo", "AET": "Australia/Sydney",
}

// JavaZone returns the time zone with one of Java's names.
func JavaZone(name string) (*time.Location, error) {
	offset := name
	for _, prefix := range []string{"UTC", "GMT", "UT"} {
		offset = strings.TrimPrefix(offset, prefix)
	}
	if offset == "" || offset == "Z" || name == "Etc/UTC" {
		return time.UTC, nil
	} else if t, err := time.Parse("-07:00", offset); err == nil {
		_, seconds := t.Zone()
		return time.FixedZone(name, seconds), nil
	} else if name == "Local" || name[0] > 'Z' { // the others, such as localtime and posixrules, are a machine's own files
		return nil, errors.New("that is no zone of Java's")
	}
	return time.LoadLocation(cmp.Or(shortZones[name], name))
}
