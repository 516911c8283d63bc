package json

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/serde"
)

// fit reads, for rows in hive mode, a value that is of the right type but that
// only Hive makes room for. It reports whether text was one.
func (d *decoder) fit(n *node, text []byte) bool {
	if n.kind == serde.Date || n.kind == serde.Timestamp {
		return d.fitYear(n, text)
	}
	if _, isNumber := scalar.ParseNumber(text); n.kind.IsNumber() && !isNumber {
		return false
	}
	return n.fitter.Read(d.row, text) == nil
}

// fitYear reads a time outside the years 0000 to 9999, which has a sign. As the
// calendar repeats every 400 years, a nearer year can stand in to check the rest.
func (d *decoder) fitYear(n *node, text []byte) bool {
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
	cell, err := d.trial(n.scalar, d.scratch)
	if err != nil || !bytes.HasPrefix(cell.Text(), d.scratch[:yearLength]) {
		return false
	}
	d.row.AppendText(d.row.Keep(fmt.Appendf(nil, "%+05d%s", year, cell.Text()[yearLength:])))
	return true
}
