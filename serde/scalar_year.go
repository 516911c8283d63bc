package serde

import (
	"strconv"
	"time"

	"github.com/streamserde/streamserde/internal/codec/timefmt"
)

const timestampYear = "timestamp.year"

// YearProperty is the one that [Table.DatedScalar] reads.
var YearProperty = Property{Name: timestampYear, Doc: "The year for patterns of timestamps that have none: a number, or recent to go by the message's or the file's time."}

// DatedScalar is [Table.Scalar] for a format that follows [RecordInfo.Time]. Where the table
// has [YearProperty], its patterns need no year.
func (t *Table) DatedScalar(column string, typ *Type) (*Scalar, error) {
	text, set := t.Properties[timestampYear]
	if !set {
		return t.Scalar(column, typ)
	}
	if text == "recent" {
		return t.scalar(column, typ, timefmt.Recent)
	}
	year, err := strconv.Atoi(text)
	if err != nil || year < 1000 || year > 9999 {
		return nil, Setting(timestampYear, "is %q; write a year of four digits, or recent to go by the message's or the file's time", text)
	}
	return t.scalar(column, typ, year)
}

// WrittenAt returns a scalar that works a missing year out from *written, which its
// owner may change between records. The zero time stands for now.
func (s *Scalar) WrittenAt(written *time.Time) *Scalar {
	if s.times == nil || s.times.Year != timefmt.Recent {
		return s
	}
	dated := *s
	dated.written = written
	return &dated
}

func (s *Scalar) parseTime(text []byte) (time.Time, error) {
	if s.written == nil {
		return s.times.Parse(text)
	}
	return s.times.ParseAt(text, *s.written)
}
