package orc

import (
	"bytes"
	"math"
	"time"

	"github.com/streamserde/streamserde/internal/codec/hint"
	"github.com/streamserde/streamserde/internal/codec/native"
	"github.com/streamserde/streamserde/serde"
)

var timeRules = native.TimeRules{
	Loss: timeLoss, SafeLength: len(time.DateTime),
	Step: func(_ serde.Kind, index int, _ []serde.Cell) string { return hint.Element(index) },
}

// timeLoss says what storing would do to a date or a timestamp, if anything.
func timeLoss(kind serde.Kind, cell *serde.Cell) (_ serde.ChangeKind, problem string) {
	const advice = "; make the column a string, or accept the loss with mode: hive; if it is a map's key, make the keys strings"
	switch fraction, isLastSecond := bytes.CutPrefix(cell.Text(), []byte("1969-12-31 23:59:59.")); {
	case !isInRange(kind, cell):
		return serde.Nulled, "is too far from 1970 for ORC" + advice
	case isLastSecond && !bytes.HasPrefix(fraction, []byte("000")):
		return serde.Altered, "would read back a second later, as ORC cannot hold the last second of 1969" + advice
	default:
		return "", ""
	}
}

// isInRange reports whether a date fits in 32 bits, or a timestamp's milliseconds in 64.
func isInRange(kind serde.Kind, cell *serde.Cell) bool {
	if cell.Text()[0] >= '0' { // a year of four digits
		return true
	}
	seconds, _ := cell.Unix()
	if kind == serde.Date {
		return max(seconds, -seconds)/native.SecondsPerDay <= math.MaxInt32
	}
	return max(seconds, -seconds) < math.MaxInt64/1000
}
