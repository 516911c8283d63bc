package parquet

import (
	"math"

	"github.com/streamserde/streamserde/internal/codec/hint"
	"github.com/streamserde/streamserde/internal/codec/native"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

const julianEpoch = 2440588 // the Julian day number of 1970-01-01

// CheckRow looks for dates and timestamps that would not be stored as they are. Every other value fits.
func (e *encoder) CheckRow(row *serde.Row) error {
	if !e.root.hasTimes {
		return nil
	}
	return e.checkMembers(e.root, row.Cells(), row)
}

// checkMembers is given one value for each of f's contents.
func (e *encoder) checkMembers(f *field, cells []serde.Cell, row *serde.Row) error {
	for _, member := range f.contents {
		size := cells[0].Size()
		if member.hasTimes && !cells[0].IsNull() && !member.surelyFits(cells[0].Text()) {
			if err := e.check(member, cells[:size], row); err != nil {
				if f.kind == serde.Struct {
					return serde.InColumn(member.name, err)
				}
				return err
			}
		}
		cells = cells[size:]
	}
	return nil
}

// surelyFits is a fast path for a time whose year has four digits and no sign.
func (f *field) surelyFits(text []byte) bool {
	return 0 < len(text) && len(text) <= f.safeLength && text[0] >= '0'
}

func (e *encoder) check(f *field, value []serde.Cell, row *serde.Row) error {
	switch f.kind {
	case serde.Struct:
		return e.checkMembers(f, value[1:], row)
	case serde.Array, serde.Map:
		for i, items := 0, value[1:]; len(items) > 0; i++ {
			if err := e.checkMembers(f, items, row); err != nil {
				return serde.InColumn(itemStep(f.kind, i, items), err)
			}
			for range f.contents {
				items = items[items[0].Size():]
			}
		}
		return nil
	default:
	}
	change, problem := e.timeLoss(f.kind, &value[0])
	switch {
	case change == "":
		return nil
	case e.hive && f.repetition == optional: // a map's key can be neither null nor made equal to another
		row.Note(serde.Change{Column: f.column, Kind: change})
		return nil
	default:
		return serde.Bad(serde.FaultUnwritable, "%s %s", show.Quote(value[0].Text()), problem)
	}
}

// itemStep names an array's element or a map's entry, for an error's path.
func itemStep(kind serde.Kind, index int, item []serde.Cell) string {
	if kind == serde.Map && len(item) > 0 && !item[0].IsNull() {
		return hint.Entry(item[0].Text())
	}
	return hint.Element(index)
}

// timeLoss says what storing would do to a date or a timestamp, if anything.
func (e *encoder) timeLoss(kind serde.Kind, cell *serde.Cell) (_ serde.ChangeKind, problem string) {
	unit := e.timestamps
	seconds, nano := cell.Unix()
	if kind == serde.Date {
		if !fitsInt32(seconds / native.SecondsPerDay) {
			return serde.Nulled, "is outside the range of Parquet's dates; make the column a string"
		}
		return "", ""
	}
	if unit == julianNanos {
		switch _, _, fits := julianTime(seconds, nano); {
		case !fits:
			return serde.Nulled, "is outside the range of int96; set " + keyTimestamp + " to millis"
		case seconds < native.GregorianDay*native.SecondsPerDay:
			return serde.Altered, "is before 1582-10-15, where readers of int96 disagree on the calendar; set " + keyTimestamp + " to micros"
		}
		return "", ""
	}
	switch _, fits := unit.count(seconds, nano); {
	case !fits && unit == nanos:
		return serde.Nulled, "is outside the years 1677 to 2262 that nanos can hold; set " + keyTimestamp + " to micros or int96"
	case !fits:
		return serde.Nulled, "is outside the range of Parquet's timestamps; make the column a string"
	case int64(nano)%(1e9/unit.perSecond()) != 0:
		return serde.Cut, "would lose fraction digits as " + unit.String() + "; set " + keyTimestamp + " to nanos or int96"
	}
	return "", ""
}

func fitsInt32(n int64) bool { return n == int64(int32(n)) }

// count returns a time as whole units since 1970.
func (u timeUnit) count(seconds int64, nano int) (n int64, fits bool) {
	var per, fraction int64
	switch u { // constant divisors are much the quicker
	case millis:
		per, fraction = 1e3, int64(nano)/1e6
	case micros:
		per, fraction = 1e6, int64(nano)/1e3
	default:
		per, fraction = 1e9, int64(nano)
	}
	const alwaysFits = math.MaxInt64/1_000_000_000 - 1
	n = seconds*per + fraction
	switch {
	case -alwaysFits < seconds && seconds < alwaysFits:
		return n, true
	case seconds > 0:
		return n, seconds <= (math.MaxInt64-fraction)/per
	default:
		return n, seconds+1 >= (math.MinInt64+per-fraction)/per
	}
}

// julianTime returns the two parts of an INT96, with the day counted as Hive counts it.
func julianTime(seconds int64, nano int) (day, nanoOfDay int64, fits bool) {
	days := native.FloorDiv(seconds, native.SecondsPerDay)
	day = native.ToHybrid(days) + julianEpoch
	return day, (seconds-days*native.SecondsPerDay)*1e9 + int64(nano), day >= 0 && fitsInt32(day)
}
