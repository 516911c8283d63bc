package pipeline

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/table"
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

	Shape expr.Shape

	// Key and Timestamp name the columns that an output message takes those from.
	// They go by the shape's names, and may be columns that it drops.
	Key, Timestamp string

	// FolderColumns are added after the shape's, with the values that [Converter.BeginFile] is given.
	FolderColumns []string

	// Staged says that the conversion is for a [RowSink]. The target's partition
	// columns are then filled like its others.
	Staged bool
}

// A Conversion reads records through one table, takes their rows through steps, and writes
// them through another table. It is immutable.
type Conversion struct {
	from, to *table.Table
	options  Options
	envelope *table.Envelope // nil for bare records
	claim    claim
	steps    []stepMaker
	targetOf func(source string) string // see ToTopic

	columns []serde.Field // of a row once it is read, renamed and added to
	leftOut []string
}

// NewConversion matches the columns of two tables by name. A nil side is JSON
// rows with the other side's columns. A mistake in the options is a
// [*serde.SettingError], whose key is a path within a config's pipeline.
func NewConversion(from, to *table.Table, opts Options) (*Conversion, error) {
	if from == nil && to == nil {
		return nil, errors.New("neither side names a table, so there are no columns; give from or to a table")
	}
	c := &Conversion{from: from, to: to, options: opts, claim: claim{match: opts.Match, ignore: opts.Ignore}}
	selection, err := c.planSource()
	if err != nil {
		return nil, err
	}
	c.columns = selection.All
	if err := errors.Join(c.planAdditions(selection), c.planTarget(selection)); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Conversion) planSource() (*expr.Selection, error) {
	opts := &c.options
	if c.from == nil {
		columns, err := opts.Shape.SourceFor(c.targetColumns())
		if err != nil {
			return nil, err
		}
		if c.from, err = c.to.JSONRows(columns, opts.IgnoreExtraKeys); err != nil {
			return nil, err
		}
	}
	selection, err := opts.Shape.Select(c.from.Columns())
	if err != nil {
		return nil, err
	}
	return selection, selection.AddFolders(c.from, opts.FolderColumns)
}

func (c *Conversion) planAdditions(selection *expr.Selection) (err error) {
	if c.envelope, err = table.NewEnvelope(c.options.Field, c.from); err != nil {
		return err
	}
	additions, err := selection.PlanAdditions(c.envelope)
	for _, add := range additions {
		c.steps = append(c.steps, stateless(add))
	}
	if err != nil || c.envelope == nil {
		return err
	}
	return c.envelope.Compile(c.from.Definition().Limits)
}

func (c *Conversion) planTarget(selection *expr.Selection) (err error) {
	if c.to == nil {
		if c.to, err = c.from.JSONRows(selection.Columns(), false); err != nil {
			return err
		}
	}
	if c.options.Staged {
		if err := cmp.Or(c.to.CheckDirectory(), expr.AdviseOnDates(selection.Columns(), c.to.Definition().PartitionedBy)); err != nil {
			return err
		}
	}
	stamp, stampErr := selection.PlanStamp(c.options.Key, c.options.Timestamp)
	if stamp != nil {
		c.steps = append(c.steps, stateless(stamp))
	}
	projection, leftOut, err := selection.PlanProjection(c.targetColumns())
	if projection != nil {
		c.steps = append(c.steps, func() Step { return projection.Clone() })
	}
	c.leftOut = leftOut
	return errors.Join(stampErr, cmp.Or(err, c.to.Unwritable()))
}

// targetColumns returns those that a row must give values for.
func (c *Conversion) targetColumns() []serde.Field {
	if c.options.Staged {
		return slices.Concat(c.to.Columns(), c.to.Definition().PartitionedBy)
	}
	return c.to.Columns()
}

// Source returns the table that is read, which may be that of JSON rows.
func (c *Conversion) Source() *table.Table { return c.from }

// Target returns the table that is written, which may be that of JSON rows.
func (c *Conversion) Target() *table.Table { return c.to }

// Options returns those that the conversion was made with.
func (c *Conversion) Options() Options { return c.options }

// HasColumn reports whether the source has such a column, or one is renamed or added as that.
func (c *Conversion) HasColumn(name string) bool {
	return table.IndexOf(c.from.Columns(), name) >= 0 || table.IndexOf(c.columns, name) >= 0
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
func (c *Conversion) Splits() bool { return c.from.CutsMessages() || c.from.Format().ManyRows }

// ToTopic returns c for messages whose topic is the one that target gives for their
// source's. A format may name its schema after that.
func (c *Conversion) ToTopic(target func(source string) string) *Conversion {
	addressed := *c
	addressed.targetOf = target
	return &addressed
}

// DeclaredColumn returns the column that a path such as items[2].price lies in, or "" if none.
func (c *Conversion) DeclaredColumn(path string) (name string) {
	for _, columns := range [][]serde.Field{c.from.Columns(), c.columns, c.to.Columns()} {
		for _, column := range columns {
			rest, found := strings.CutPrefix(path, column.Name)
			if found && (rest == "" || rest[0] == '.' || rest[0] == '[') && len(column.Name) > len(name) {
				name = column.Name
			}
		}
	}
	return name
}

// Digest is the same for two conversions that were declared alike, and so make the
// same of every message. It is stored, so a new part must add nothing where it is not set.
func (c *Conversion) Digest() []byte {
	digest, opts := sha256.New(), &c.options
	c.from.WriteFingerprint(digest)
	c.to.WriteFingerprint(digest)
	table.WriteColumns(digest, c.columns)
	fmt.Fprintf(digest, "%t %q %q %q\n", opts.IgnoreExtraKeys, opts.Field, opts.Key, opts.Timestamp)
	for _, a := range opts.Shape.Add {
		fmt.Fprintf(digest, "%d %q\n", a.Source, a.Text)
	}
	for i, tests := range [][]Test{opts.Match, opts.Ignore} {
		for _, test := range tests {
			fmt.Fprintf(digest, "%d %q %q\n", i, test.Prefix, test.Pattern)
		}
	}
	return digest.Sum(nil)
}
