package formats_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
)

// A run is a stretch of one column's values that have one pattern, as run-length encodings look for.
type run struct {
	pattern      pattern
	left         int
	last         string
	number, step int64
}

type pattern int

const (
	mixed pattern = iota
	nulls
	repeated // for a collection, empty
	dense    // no nulls
	stepping
	smallWithOutliers
)

func (m *maker) next(t *serde.Type) *run {
	r := m.runs[t]
	if r == nil || r.left == 0 {
		r = &run{
			pattern: random.Pick(m.Source, mixed, mixed, mixed, nulls, repeated, dense, stepping, smallWithOutliers),
			left:    1 + m.IntN(random.Pick(m.Source, min(12, m.longestRun), m.longestRun)),
			number:  m.Int64N(200) - 100, step: m.Int64N(9) - 4,
		}
		m.runs[t] = r
	}
	r.left--
	return r
}

func (m *maker) members(t *serde.Type) string {
	members := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		members[i] = `"` + field.Name + `":` + m.value(field.Type, true)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (m *maker) value(t *serde.Type, nullable bool) string {
	r := m.next(t)
	nullable = nullable && (t.Kind != serde.Array || !m.noNullLists)
	if nullable && (r.pattern == nulls || r.pattern == mixed && m.IntN(6) == 0) {
		return "null"
	}
	switch t.Kind {
	case serde.Struct:
		return m.members(t)
	case serde.Union:
		tag := m.IntN(len(t.Fields))
		return fmt.Sprintf(`{"%d":%s}`, tag, m.value(t.Fields[tag].Type, m.unions == anyUnions))
	case serde.Array, serde.Map:
		return m.collection(t, r)
	default:
	}
	if r.pattern != repeated || r.last == "" {
		r.last = asJSON(t, m.inPattern(t, r))
	}
	return r.last
}

func asJSON(t *serde.Type, text string) string {
	if (t.Kind.IsNumber() || t.Kind == serde.Boolean) && json.Valid([]byte(text)) {
		return text
	}
	return quote(text)
}

func (m *maker) collection(t *serde.Type, r *run) string {
	size := m.IntN(4)
	if r.pattern == repeated {
		size = 0
	} else if t.Elem.Kind.IsScalar() && m.IntN(300) == 0 {
		size = m.IntN(600)
	}
	var items []string
	if t.Kind == serde.Array {
		for range size {
			items = append(items, m.value(t.Elem, !m.noNullElements))
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	// NaN and the two zeros are left out, as the peers differ on whether such keys are equal.
	seen := map[string]bool{`"NaN"`: true, `"-0"`: true}
	for range size {
		if key, err := spellScalar(t.Key, m.text(t.Key)); err == nil && !seen[key] {
			seen[key], items = true, append(items, key+":"+m.value(t.Elem, !m.noNullElements))
		}
	}
	return "{" + strings.Join(items, ",") + "}"
}

func (m *maker) inPattern(t *serde.Type, r *run) string {
	switch {
	case r.pattern == stepping:
		r.number += r.step + m.Int64N(2)*(r.step/3) // the larger steps are uneven
	case r.pattern == smallWithOutliers && m.IntN(40) > 0:
		r.number = m.Int64N(20) + 10*r.step
	default:
		return m.text(t)
	}
	switch {
	case t.Kind == serde.TinyInt || t.Kind == serde.SmallInt:
		return strconv.FormatInt(r.number%128, 10)
	case t.Kind.IsInteger(), t.Kind == serde.String:
		return strconv.FormatInt(r.number, 10)
	case t.Kind == serde.Date:
		return time.Unix(r.number%100_000*86400, 0).UTC().Format(time.DateOnly)
	case t.Kind == serde.Timestamp:
		return m.timestamp(time.Unix(r.number, 0).UTC())
	default:
		return m.text(t)
	}
}

// text returns a scalar, now and then one at the edge of its type.
func (m *maker) text(t *serde.Type) string {
	edge := m.IntN(8) == 0
	switch {
	case t.Kind == serde.Decimal && edge:
		nines := strings.Repeat("9", t.Precision-t.Scale) + "." + strings.Repeat("9", t.Scale)
		return random.Pick(m.Source, "-0", "0") + strings.TrimSuffix(nines, ".")
	case t.Kind == serde.Binary && edge:
		return base64.StdEncoding.EncodeToString([]byte{0xff, byte(m.IntN(256)), 0, 0x80}[:m.IntN(5)])
	case t.Kind == serde.String && edge && m.IntN(20) == 0:
		return strings.Repeat(m.Text(t), 90)
	case m.noNegativeZero && (t.Kind == serde.Float || t.Kind == serde.Double):
		if text := m.Text(t); text != "-0" {
			return text
		}
		return "0"
	case t.Kind == serde.Char:
		// Hive takes control characters for padding too, though not everywhere.
		return strings.TrimRightFunc(m.Text(t), func(r rune) bool { return r < ' ' || unicode.IsSpace(r) })
	case t.Kind == serde.Date:
		return m.time(1, 9999, edge).Format(time.DateOnly)
	case t.Kind == serde.Timestamp:
		return m.timestamp(m.time(cmp.Or(m.years[0], 1), cmp.Or(m.years[1], 9999), edge))
	default:
		return m.Text(t)
	}
}

func (m *maker) time(first, last int, edge bool) time.Time {
	day := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	for {
		year := random.Pick(m.Source, first+m.IntN(last-first+1), 1500+m.IntN(450), 1950+m.IntN(100))
		t := day(year, 1, 1+m.IntN(365)).Add(time.Duration(m.Int64N(int64(24 * time.Hour))))
		if edge {
			t = random.Pick(m.Source, day(first, 1, 1), day(last+1, 1, 1), day(1000, 3, 1), day(1582, 10, 5), day(1582, 10, 15), day(1900, 1, 1), day(1970, 1, 1), day(2015, 1, 1))
			t = t.Add(random.Pick(m.Source, 0, 1, -1, -time.Second/2, -time.Second, -time.Second-1, -2*time.Second+time.Microsecond))
		}
		// The calendar of Hive's older files lacks the ten days of the Gregorian reform.
		gapStart, gapEnd := day(1582, 10, 5), day(1582, 10, 15)
		if m.daytime { // nor may a zone's offset lead into them
			gapStart, gapEnd = day(1582, 10, 4), day(1582, 10, 16)
		}
		if t.Year() >= first && t.Year() <= last && (t.Before(gapStart) || !t.Before(gapEnd)) {
			return t
		}
	}
}

func (m *maker) timestamp(t time.Time) string {
	if m.daytime && t.Hour() < 4 {
		t = t.Add(4 * time.Hour)
	}
	if m.noLastSecond && t.Unix() == -1 {
		t = t.Truncate(time.Second)
	}
	return t.Truncate(max(m.tick, random.Pick(m.Source, 1, 1, time.Microsecond, time.Millisecond, time.Second))).Format(timeLayout)
}
