package pipeline

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/serde"
)

// An Addition is a column that does not come from the record.
type Addition struct {
	Name   string
	Type   *serde.Type // nil for the source's usual one
	Source Source
	// Text is the constant, the header's name, the field's path or the column's name.
	Text string
}

// A Source is where an added column's value comes from. Where there is no such
// thing, as with a file's offset, the value is null.
type Source uint8

// The sources.
const (
	FromConstant Source = iota
	FromTopic
	FromPartition
	FromOffset
	FromTimestamp
	FromKey
	FromHeader // the last of that name
	FromField  // of the envelope
	FromDateOf // a timestamp column that is read, or added earlier
	FromFolder // of the file, named as the column is; see [Options.FolderColumns]
)

func (a *Addition) field() serde.Field {
	usual := map[Source]serde.Kind{FromPartition: serde.Int, FromOffset: serde.BigInt, FromTimestamp: serde.Timestamp, FromDateOf: serde.Date}
	return serde.Field{Name: a.Name, Type: cmp.Or(a.Type, &serde.Type{Kind: cmp.Or(usual[a.Source], serde.String)})}
}

// An adder is an addition, compiled.
type adder struct {
	Addition
	scalar   *serde.Scalar // nil where the bytes are the value
	constant serde.Row
	path     []int // to the field, in the envelope's row
	column   int   // the number of the one that a date is taken from
}

// planAdders takes the columns of a row that has all the additions.
func planAdders(additions []Addition, columns []serde.Field, wrapper *envelope) ([]adder, error) {
	adders := make([]adder, len(additions))
	var errs []error
	for i, a := range additions {
		adders[i].Addition = a
		if err := adders[i].plan(columns[:len(columns)-len(additions)+i], wrapper); err != nil {
			errs = append(errs, serde.Setting("shape.add."+a.Name, "%v", err))
		}
	}
	return adders, errors.Join(errs...)
}

func (a *adder) plan(before []serde.Field, wrapper *envelope) (err error) {
	typ := a.field().Type
	switch {
	case a.Source == FromDateOf:
		return a.planDate(before)
	case a.Source == FromField && wrapper == nil:
		return errors.New("only a JSON envelope has fields; set from.field, or read the messages with a json table")
	case a.Source == FromField:
		a.path, err = wrapper.add(a.Text, typ)
		return err
	case !typ.Kind.IsScalar():
		return errors.New("its type must be a scalar one, not " + typ.String())
	case typ.Kind == serde.Binary && (a.Source == FromKey || a.Source == FromHeader):
		return nil
	}
	if a.scalar, err = (&serde.Table{Remedies: serde.NoRemedy}).Scalar(a.Name, typ); err == nil && a.Source == FromConstant {
		err = a.scalar.Read(&a.constant, []byte(a.Text))
	}
	return err
}

func (a *adder) planDate(before []serde.Field) (err error) {
	if a.column, err = findColumn(before, a.Text, "date_of"); err != nil {
		return err
	}
	if typ := before[a.column].Type; typ.Kind != serde.Timestamp {
		return fmt.Errorf("column %q is %s; declare it a timestamp, with its form in timestamp.formats", a.Text, typ)
	}
	if typ := a.field().Type; typ.Kind != serde.Date && typ.Kind != serde.String {
		return fmt.Errorf("its type must be date or string, not %s", typ)
	}
	return nil
}

// adviseOnDates proposes a timestamp's date for a partition column that lacks a source.
func adviseOnDates(source, partitions []serde.Field) error {
	times := slices.IndexFunc(source, func(f serde.Field) bool { return f.Type.Kind == serde.Timestamp })
	for _, column := range partitions {
		if column.Type.Kind == serde.Date && indexOf(source, column.Name) < 0 && times >= 0 {
			return serde.Setting("to.table", "partition column %q is not in the source; to take it from a timestamp, set shape: {add: {%s: {date_of: %s}}}",
				column.Name, column.Name, source[times].Name)
		}
	}
	return nil
}

// dateOf returns the date in a row's timestamp column, which is in UTC.
func dateOf(row *serde.Row, column int) (text []byte, found bool) {
	cells := skipValues(row.Cells(), column)
	text, _, _ = bytes.Cut(cells[0].Text(), []byte(" "))
	return text, !cells[0].IsNull()
}

// add appends the added columns to a row as it was read.
func (c *converter) add(row *serde.Row) error {
	for i := range c.adders {
		a := &c.adders[i]
		switch text, found := c.textFor(a, row); {
		case a.Source == FromConstant:
			row.AppendCells(a.constant.Cells())
		case a.Source == FromField:
			row.AppendCells(c.unwrapper.field(a.path))
		case a.Source == FromFolder:
			row.AppendCells(c.folderValues[i : i+1])
		case !found:
			row.AppendNull()
		case a.scalar == nil:
			row.AppendText(text)
		default:
			if err := a.scalar.Read(row, text); err != nil {
				return serde.InColumn(a.Name, adviseBinary(a, err))
			}
		}
	}
	return nil
}

func adviseBinary(a *adder, err error) error {
	if bad, isBad := errors.AsType[*serde.BadRecord](err); isBad && bad.Fault == serde.FaultCharset && a.Type == nil {
		bad.Reason += "; if it is not text, add it with type: binary"
	}
	return err
}

// textFor returns what the message holds for a column. It lasts as long as the row.
func (c *converter) textFor(a *adder, row *serde.Row) (text []byte, found bool) {
	if a.Source == FromDateOf {
		return dateOf(row, a.column)
	}
	m := c.message
	if m == nil {
		return nil, false
	}
	switch a.Source {
	case FromTopic:
		c.scratch = append(c.scratch[:0], m.Origin.Topic...)
	case FromPartition:
		c.scratch = strconv.AppendInt(c.scratch[:0], int64(m.Origin.Partition), 10)
	case FromOffset:
		c.scratch = strconv.AppendInt(c.scratch[:0], m.Origin.Offset, 10)
	case FromTimestamp:
		if m.Time.UnixMilli() < 0 { // which stands for none
			return nil, false
		}
		c.scratch = scalar.AppendTimestamp(c.scratch[:0], m.Time.UTC())
	case FromKey:
		return m.Key, m.Key != nil
	case FromHeader:
		for _, h := range slices.Backward(m.Headers) {
			if h.Key == a.Text {
				return h.Value, h.Value != nil
			}
		}
		return nil, false
	default:
		return nil, false
	}
	return row.Keep(c.scratch), true
}
