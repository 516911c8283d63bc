package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/streamserde/streamserde/serde"
)

// A decoder reads messages that are whole files. The limits of a record hold for all of a
// message's rows together.
type decoder struct {
	*codec
	source  pageSource
	message bytes.Reader
}

func (d *decoder) Decode(record []byte, rows *serde.Rows) error {
	const leastAllowance = 1 << 20
	d.message.Reset(record)
	d.source.file = io.NewSectionReader(&d.message, 0, int64(len(record)))
	d.source.isMessage, d.source.spent, d.source.budget = true, 0, max(leastAllowance, 4*int64(d.limits.RecordBytes))
	err := d.decode(rows)
	if _, isBad := errors.AsType[*serde.BadRecord](err); isBad || err == nil {
		return err
	} else if _, isLimit := errors.AsType[limitError](err); isLimit {
		return serde.Bad(serde.FaultLimit, "%v", err)
	}
	return serde.Bad(serde.FaultSyntax, "%v", err)
}

func (d *decoder) decode(rows *serde.Rows) error {
	r, err := d.open(&d.source)
	if err != nil {
		return err
	}
	values, size := 0, 0
	for i := range r.footer.rows {
		row := rows.Add()
		if err := r.ReadRow(row); err != nil {
			if bad, ok := errors.AsType[*serde.BadRecord](err); ok && r.footer.rows > 1 {
				bad.Reason = fmt.Sprintf("in row %d of the message, %s", i+1, bad.Reason)
			}
			return err
		}
		if values += len(row.Cells()) + len(row.Changes()); values > d.limits.Values {
			return serde.TooManyValues(d.limits.Values)
		} else if size += len(row.Spare()); size > d.limits.RecordBytes {
			return serde.Bad(serde.FaultLimit, "the message's rows are larger than limits.record_bytes, which is %d", d.limits.RecordBytes)
		}
	}
	return nil
}
