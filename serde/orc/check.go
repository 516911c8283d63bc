package orc

import (
	"github.com/streamserde/streamserde/internal/codec/hint"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// CheckRow looks for dates and timestamps that ORC cannot hold. Every other value fits.
func (e *encoder) CheckRow(row *serde.Row) error {
	root := e.columns[0]
	if !root.hasTimes {
		return nil
	}
	return e.checkMembers(root, row, row.Cells())
}

func (e *encoder) checkMembers(c *columnWriter, row *serde.Row, cells []serde.Cell) error {
	for i, child := range c.children {
		if err := e.check(child, row, cells); err != nil {
			return serde.InColumn(c.typ.Fields[i].Name, err)
		}
		cells = cells[cells[0].Size():]
	}
	return nil
}

func (e *encoder) check(c *columnWriter, row *serde.Row, cells []serde.Cell) error {
	cell := &cells[0]
	if !c.hasTimes || cell.IsNull() {
		return nil
	}
	contents := cells[1:cell.Size()]
	switch c.kind {
	case serde.Date, serde.Timestamp:
		return e.checkTime(c, row, cell)
	case serde.Struct:
		return e.checkMembers(c, row, contents)
	case serde.Union:
		return e.check(c.children[cell.Tag()], row, contents)
	default:
		for i := 0; len(contents) > 0; i++ {
			for _, child := range c.children {
				if err := e.check(child, row, contents); err != nil {
					return serde.InColumn(hint.Element(i), err)
				}
				contents = contents[contents[0].Size():]
			}
		}
		return nil
	}
}

func (e *encoder) checkTime(c *columnWriter, row *serde.Row, cell *serde.Cell) error {
	text := cell.Text()
	var problem string
	change := serde.Change{Column: c.tableColumn}
	switch {
	case !c.isInRange(cell):
		problem, change.Kind = "is too far from 1970 for ORC", serde.Nulled
	case isAmbiguous(text):
		problem, change.Kind = "would read back a second later, as ORC cannot hold the last second of 1969", serde.Altered
	default:
		return nil
	}
	switch {
	case c.isKey: // a change could make it null, or the same as another
		return serde.Bad(serde.FaultUnwritable, "the key %s %s; make the keys strings", show.Quote(text), problem)
	case e.table.Mode == serde.Strict:
		return serde.Bad(serde.FaultUnwritable, "%s %s; make the column a string, or accept the loss with mode: hive", show.Quote(text), problem)
	}
	row.Note(change)
	return nil
}
