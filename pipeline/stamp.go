package pipeline

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// A stamper takes a message's key and timestamp from a row's columns. It is immutable.
type stamper struct {
	columns   []serde.Field
	key, time int // the columns' numbers, or -1
}

// A stamp is what a stamper found in one row.
type stamp struct {
	key  []byte    // nil for a null
	time time.Time // zero for a null
}

// planStamper returns nil where neither column is named.
func planStamper(columns []serde.Field, key, timestamp string) (*stamper, error) {
	if key == "" && timestamp == "" {
		return nil, nil
	}
	s := &stamper{columns: columns, key: -1, time: -1}
	var keyErr, timeErr error
	if key != "" {
		if s.key, keyErr = findColumn(columns, key, "to.key"); keyErr == nil && !columns[s.key].Type.Kind.IsScalar() {
			keyErr = serde.Setting("to.key", "column %q is %s, and a key is one value", key, columns[s.key].Type)
		}
	}
	if timestamp != "" {
		if s.time, timeErr = findColumn(columns, timestamp, "to.timestamp"); timeErr == nil {
			if typ := columns[s.time].Type; typ.Kind != serde.Timestamp && typ.Kind != serde.Date {
				timeErr = serde.Setting("to.timestamp", "column %q is %s; declare it a timestamp, with its form in timestamp.formats", timestamp, typ)
			}
		}
	}
	return s, errors.Join(keyErr, timeErr)
}

// read returns a row's stamp, and keys with the stamp's key appended.
func (s *stamper) read(row *serde.Row, keys []byte) (found stamp, _ []byte, err error) {
	cells := row.Cells()
	for i := 0; i <= max(s.key, s.time); i++ {
		cell := &cells[0]
		if cells = cells[cell.Size():]; cell.IsNull() {
			continue
		}
		if i == s.key {
			start := len(keys)
			keys = append(keys, cell.Text()...)
			if found.key = keys[start:len(keys):len(keys)]; found.key == nil {
				found.key = []byte{}
			}
		}
		if i == s.time {
			found.time, err = messageTime(cell.Text())
			err = serde.InColumn(s.columns[i].Name, err)
		}
	}
	return found, keys, err
}

// apply stamps a message. A null time leaves the message's own.
func (s *stamper) apply(m *Message, found stamp) {
	if s.key >= 0 {
		m.Key, m.Rekeyed = found.key, true
	}
	if !found.time.IsZero() {
		m.Time, m.Retimed = found.time, true
	}
}

// latestTime is the last that the Kafka client can hold.
var latestTime = time.Unix(0, math.MaxInt64)

func messageTime(text []byte) (time.Time, error) {
	clock, err := scalar.ParseClock(text)
	t := clock.Time()
	if err != nil || t.Unix() < 0 || t.After(latestTime) {
		return time.Time{}, serde.Bad(serde.FaultUnwritable, "%s cannot be a message's timestamp, which lies between 1970 and 2262", show.Quote(text))
	}
	return t.Truncate(time.Millisecond), nil
}

// writeStamped writes a row with the stamp of the one that it was shaped from, and so as
// a message of its own. A file has no stamps, but refuses the same rows.
func (c *converter) writeStamped(row, shaped *serde.Row, out *output) (err error) {
	var found stamp
	if c.writer.toFile {
		if _, c.scratch, err = c.stamper.read(row, c.scratch[:0]); err != nil {
			return err
		}
		return c.writer.write(shaped, out)
	}
	if found, out.keys, err = c.stamper.read(row, out.keys); err != nil {
		return err
	}
	if c.message != nil { // the output will be read by its own time
		c.writer.setTime(cmp.Or(found.time, c.message.Time))
	}
	if err = c.writer.write(shaped, out); err == nil && !c.to.format.Text {
		err = c.writer.flush(out)
	}
	out.stamp(found)
	return err
}
