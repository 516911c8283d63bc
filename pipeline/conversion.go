package pipeline

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// Options adjust a [Conversion]. Those that are not used cost nothing.
type Options struct {
	// IgnoreExtraKeys leaves out, and counts, the keys of a JSON row that are no
	// columns. Otherwise one makes a bad record.
	IgnoreExtraKeys bool

	// Field is the path to the text within a JSON envelope, such as event.original.
	Field string

	// A record is converted if it passes no test of Ignore, and one of Match if there are any.
	Match, Ignore []Test

	Shape Shape

	// Key and Timestamp name the columns that an output message takes those from.
	// They go by the shape's names, and may be columns that it drops.
	Key, Timestamp string

	// FolderColumns are added after the shape's, each with the value of a file's NAME=value
	// folder. Such a conversion reads only files, and must be told each one's path.
	FolderColumns []string

	// ToFiles says that the conversion is for a [FileSink]. The target's partition
	// columns are then filled like its others, and give each row its folder.
	ToFiles bool
}

// A Conversion reads records through one table and writes them through another.
// It is immutable.
type Conversion struct {
	from, to *Table
	options  Options
	envelope *envelope // nil for bare records
	claim    claim
	targetOf func(source string) string // see ToTopic

	columns    []serde.Field // of a row once it is read, renamed and added to
	adders     []adder
	stamper    *stamper    // nil where messages keep their key and time
	folders    *folderPlan // nil without [Options.ToFiles]
	projection *projection // nil where those columns are the target's
	leftOut    []string
}

// NewConversion matches the columns of two tables by name. A nil side is JSON
// rows with the other side's columns. A mistake in the options is a
// [*serde.SettingError], whose key is a path within a config's pipeline.
func NewConversion(from, to *Table, opts Options) (c *Conversion, err error) {
	if from == nil && to == nil {
		return nil, errors.New("neither side names a table, so there are no columns; give from or to a table")
	}
	c = &Conversion{from: from, to: to, options: opts, claim: claim{match: opts.Match, ignore: opts.Ignore}}
	if from == nil {
		columns, err := opts.Shape.sourceFor(c.filled())
		if err != nil {
			return nil, err
		}
		if c.from, err = jsonRows(to.like(columns), opts.IgnoreExtraKeys); err != nil {
			return nil, err
		}
	}
	layout, err := opts.Shape.lay(c.from.columns)
	if err != nil {
		return nil, err
	}
	if err := c.addFolderColumns(&layout); err != nil {
		return nil, err
	}
	c.columns = layout.all
	if err := errors.Join(c.planReading(), c.planWriting(&layout)); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Conversion) planReading() (err error) {
	if c.envelope, err = newEnvelope(c.options.Field, c.from); err != nil {
		return err
	}
	if c.adders, err = planAdders(c.options.Shape.Add, c.columns, c.envelope); err == nil && c.envelope != nil {
		err = c.envelope.compile(c.from.def.Limits)
	}
	return err
}

func (c *Conversion) planWriting(l *layout) (err error) {
	if c.to == nil {
		if c.to, err = jsonRows(c.from.like(l.columns()), false); err != nil {
			return err
		}
	}
	if c.options.ToFiles {
		if c.folders, err = planFolders(c.to); err == nil {
			err = adviseOnDates(l.columns(), c.to.def.PartitionedBy)
		}
		if err != nil {
			return err
		}
	}
	var stampErr error
	c.stamper, stampErr = planStamper(l.all, c.options.Key, c.options.Timestamp)
	if c.projection, c.leftOut, err = planProjection(l, c.filled()); err == nil {
		err = c.to.unwritable()
	}
	return errors.Join(stampErr, err)
}

// filled returns the target's columns that a row must give values for.
func (c *Conversion) filled() []serde.Field {
	if c.options.ToFiles {
		return slices.Concat(c.to.columns, c.to.def.PartitionedBy)
	}
	return c.to.columns
}

// Target returns the table that is written, which may be that of JSON rows.
func (c *Conversion) Target() *Table { return c.to }

// HasColumn reports whether the source has such a column, or one is renamed or added as that.
func (c *Conversion) HasColumn(name string) bool {
	return indexOf(c.from.columns, name) >= 0 || indexOf(c.columns, name) >= 0
}

// LeftOut returns the source's columns that the target lacks.
func (c *Conversion) LeftOut() []string { return slices.Clone(c.leftOut) }

// KeepsKeys reports whether each message gives at most one, under its own key.
func (c *Conversion) KeepsKeys() bool { return !c.Rekeys() && !c.Splits() }

// Rekeys reports whether each row's key is taken from a column.
func (c *Conversion) Rekeys() bool { return c.options.Key != "" }

// Restamps reports whether each row's timestamp is taken from a column.
func (c *Conversion) Restamps() bool { return c.options.Timestamp != "" }

// Splits reports whether a message may hold several rows.
func (c *Conversion) Splits() bool { return c.from.framing.messages != nil || c.from.format.ManyRows }

// ToTopic returns c for messages whose topic is the one that target gives for their
// source's. A format may name its schema after that.
func (c *Conversion) ToTopic(target func(source string) string) *Conversion {
	addressed := *c
	addressed.targetOf = target
	return &addressed
}

// WritesText reports whether the target is JSON rows or a text table.
func (c *Conversion) WritesText() bool { return c.to.format.Text }

// DeclaredColumn returns the column that a path such as items[2].price lies in, or "" if none.
func (c *Conversion) DeclaredColumn(path string) (name string) {
	for _, columns := range [][]serde.Field{c.from.columns, c.columns, c.to.columns} {
		for _, column := range columns {
			rest, found := strings.CutPrefix(path, column.Name)
			if found && (rest == "" || rest[0] == '.' || rest[0] == '[') && len(column.Name) > len(name) {
				name = column.Name
			}
		}
	}
	return name
}
