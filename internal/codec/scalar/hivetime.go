package scalar

import "github.com/streamserde/streamserde/internal/codec/scan"

// ParseHiveDate reads the date at the front of text as Hive does, and reports
// whether it ignored a time of day other than midnight.
func ParseHiveDate(text []byte) (c Clock, cut, ok bool) {
	text = TrimJava(text)
	r := reader{rest: text}
	r.hiveDate(&c, 4)
	if r.failed || scan.Digits(r.rest) > 0 || !c.IsValid() {
		return c, false, false
	}
	if len(r.rest) > 0 {
		whole, err := ParseClock(text)
		cut = err != nil || !whole.IsMidnight()
	}
	return c, cut, true
}

// ParseHiveTimestamp reads Hive's own form, or else ISO 8601's with no offset.
func ParseHiveTimestamp(text []byte) (c Clock, ok bool) {
	text = TrimJava(text)
	r := reader{rest: text}
	r.hiveDate(&c, 10)
	c.Hour = r.after(" ").number(1, 2)
	c.Minute = r.after(":").number(1, 2)
	c.Second = r.after(":").number(1, 2)
	if r.skip(".") {
		c.Nano = r.nanos(1)
	}
	if r.failed {
		c, r = Clock{}, reader{rest: text}
		r.javaDateTime(&c)
	}
	return c, !r.failed && len(r.rest) == 0 && c.IsValid()
}

func (r *reader) hiveDate(c *Clock, yearDigits int) {
	negative := r.skip("-")
	c.Year = r.number(1, yearDigits)
	if negative {
		c.Year, r.failed = -c.Year, r.failed || c.Year == 0
	}
	c.Month = r.after("-").number(1, 2)
	c.Day = r.after("-").number(1, 2)
}

// javaDateTime reads what Java's LocalDateTime does.
func (r *reader) javaDateTime(c *Clock) {
	c.Year = r.year()
	c.Month = r.after("-").number(2, 2)
	c.Day = r.after("-").number(2, 2)
	if !r.skip("t") {
		r.after("T")
	}
	c.Hour = r.number(2, 2)
	c.Minute = r.after(":").number(2, 2)
	if r.skip(":") {
		c.Second = r.number(2, 2)
		if r.skip(".") {
			c.Nano = r.nanos(0)
		}
	}
}
