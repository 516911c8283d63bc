package native

import (
	"cmp"
	"time"

	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// TimeRules say which dates and timestamps a format would not store as they are.
type TimeRules struct {
	// Loss says what storing would do to a value, if anything, and how to avoid that. It is not
	// asked about a year of four digits in a date, or in a timestamp of up to SafeLength bytes.
	Loss       func(serde.Kind, *serde.Cell) (_ serde.ChangeKind, problem string)
	SafeLength int

	// Step names an array's element or a map's entry, for an error's path.
	Step func(kind serde.Kind, index int, item []serde.Cell) string
}

// A TimeCheck is the [serde.RowChecker] of a format in which all values but times fit.
type TimeCheck struct {
	rules        *TimeRules
	kind         serde.Kind
	name, column string
	children     []*TimeCheck

	hasTimes, mayChange bool
	safeLength          int
}

// NewTimeCheck plans the check of a table's rows.
func NewTimeCheck(table *serde.Table, rules TimeRules) *TimeCheck {
	return rules.plan(serde.Field{Type: &serde.Type{Kind: serde.Struct, Fields: table.Columns}}, "", table.Mode == serde.Hive)
}

func (r *TimeRules) plan(f serde.Field, column string, mayChange bool) *TimeCheck {
	c := &TimeCheck{rules: r, kind: f.Type.Kind, name: f.Name, column: column, mayChange: mayChange}
	c.safeLength, c.hasTimes = map[serde.Kind]int{serde.Date: len(time.DateOnly), serde.Timestamp: r.SafeLength}[c.kind]
	for i, inner := range f.Type.Children() {
		isKey := c.kind == serde.Map && i == 0 // a change could make it null, or the same as another
		child := r.plan(inner, cmp.Or(column, inner.Name), mayChange && !isKey)
		c.children, c.hasTimes = append(c.children, child), c.hasTimes || child.hasTimes
	}
	return c
}

// CheckRow refuses a time that would not be stored as it is, or in hive mode notes the change.
func (c *TimeCheck) CheckRow(row *serde.Row) error {
	if !c.hasTimes {
		return nil
	}
	return checkEach(c.children, row.Cells(), row)
}

// checkEach is given one value for each of the checks.
func checkEach(checks []*TimeCheck, cells []serde.Cell, row *serde.Row) error {
	for _, c := range checks {
		size := cells[0].Size()
		if c.hasTimes && !cells[0].IsNull() && !c.surelyFits(cells[0].Text()) {
			if err := c.check(cells[:size], row); err != nil {
				return err
			}
		}
		cells = cells[size:]
	}
	return nil
}

func (c *TimeCheck) surelyFits(text []byte) bool {
	return 0 < len(text) && len(text) <= c.safeLength && text[0] >= '0'
}

func (c *TimeCheck) check(value []serde.Cell, row *serde.Row) (err error) {
	switch c.kind {
	case serde.Struct:
		err = checkEach(c.children, value[1:], row)
	case serde.Union:
		err = checkEach(c.children[value[0].Tag():][:1], value[1:], row)
	case serde.Array, serde.Map:
		err = c.checkItems(value[1:], row)
	default:
		err = c.checkTime(&value[0], row)
	}
	if err != nil && c.name != "" {
		return serde.InColumn(c.name, err)
	}
	return err
}

func (c *TimeCheck) checkItems(items []serde.Cell, row *serde.Row) error {
	for i := 0; len(items) > 0; i++ {
		if err := checkEach(c.children, items, row); err != nil {
			return serde.InColumn(c.rules.Step(c.kind, i, items), err)
		}
		for range c.children {
			items = items[items[0].Size():]
		}
	}
	return nil
}

func (c *TimeCheck) checkTime(cell *serde.Cell, row *serde.Row) error {
	switch change, problem := c.rules.Loss(c.kind, cell); {
	case change == "":
	case c.mayChange:
		row.Note(serde.Change{Column: c.column, Kind: change})
	default:
		return serde.Bad(serde.FaultUnwritable, "%s %s", show.Quote(cell.Text()), problem)
	}
	return nil
}
