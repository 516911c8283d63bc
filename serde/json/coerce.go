package json

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/serde"
)

// coerce reads, for rows in hive mode, a value of the right type that fits its column
// only when cut or rounded. It reports whether text was such a value.
func (d *decoder) coerce(n *node, text []byte) bool {
	if n.kind == serde.Date || n.kind == serde.Timestamp {
		return d.coerceYear(n, text)
	}
	if _, isNumber := scalar.ParseNumber(text); n.kind.IsNumber() && !isNumber {
		return false
	}
	return n.hiveScalar.Read(d.row, text) == nil
}

// coerceYear reads a time outside the years 0000 to 9999, which has a sign. As the
// calendar repeats every 400 years, a nearer year can stand in to check the rest.
func (d *decoder) coerceYear(n *node, text []byte) bool {
	if len(text) == 0 || text[0] != '+' && text[0] != '-' {
		return false
	}
	end := 1 + scan.Digits(text[1:])
	year, err := strconv.ParseInt(scan.String(text[:end]), 10, 32)
	if err != nil || 0 <= year && year <= 9999 {
		return false
	}
	const yearLength = len("2000")
	d.scratch = append(strconv.AppendInt(d.scratch[:0], 2000+year%400, 10), text[end:]...)
	cell, err := d.tryRead(n.scalar, d.scratch)
	if err != nil || !bytes.HasPrefix(cell.Text(), d.scratch[:yearLength]) {
		return false
	}
	d.row.AppendText(d.row.Keep(fmt.Appendf(nil, "%+05d%s", year, cell.Text()[yearLength:])))
	return true
}
