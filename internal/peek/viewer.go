package peek

import (
	"iter"
	"slices"

	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// A Viewer reads messages for a person to look at. It is for one goroutine at a time.
type Viewer struct {
	converter *pipeline.Converter
	cutter    *table.MessageCutter // nil where a message is one record
	writer    *table.Writer
	out       table.Output
	// isWrapped says that a record is an envelope, so the place of its fault is one within a field.
	isWrapped bool

	message *pipeline.Message
	views   []View // of the current record
}

// A View is a row, a bad record or a failure.
type View struct {
	Row []byte // as JSON

	Bad *serde.BadRecord
	// Text is the bad record in UTF-8, before any rewrite.
	Text []byte
	// Place is the offset of the fault in Text, or -1 if that is not known.
	Place int

	// Err is a failure that is not the record's, such as a schema registry's.
	Err error
}

// NewViewer returns a viewer of a table's messages. If like is a conversion from
// that table, it opens the same envelopes and takes the same records; one that
// none of the topic's conversions claims is bad.
func NewViewer(from *table.Table, like *pipeline.Conversion, ofTopic ...*pipeline.Conversion) (*Viewer, error) {
	var opts expr.Options
	if like != nil {
		given := like.Options
		opts = expr.Options{Field: given.Field, Match: given.Match, Ignore: given.Ignore}
	}
	c, err := pipeline.NewConversion(from, nil, opts)
	if err != nil {
		return nil, err
	}
	v := &Viewer{cutter: from.NewMessageCutter(), writer: c.To.NewWriter(table.InMessages), isWrapped: opts.Field != "" && !from.CutsMessages()}
	v.converter = c.Beside(ofTopic).NewConverter(table.InMessages, viewTarget{v})
	return v, nil
}

// Views yields what a message holds, in order. Each view lasts until the next.
func (v *Viewer) Views(m *pipeline.Message) iter.Seq[View] {
	return func(yield func(View) bool) {
		show := func(record []byte, err error) bool {
			v.out.Reset()
			v.message, v.views = m, v.views[:0]
			if err := v.converter.Convert(record, err); err != nil {
				return yield(View{Err: err})
			}
			return !slices.ContainsFunc(v.views, func(view View) bool { return !yield(view) })
		}
		text, err := v.converter.OpenMessage(m)
		if v.cutter == nil || err != nil {
			show(text, err)
			return
		}
		v.cutter.Records(text)(show)
	}
}

// Stats returns the counts of the records that were viewed, and of the changes.
func (v *Viewer) Stats() pipeline.Stats { return v.converter.Stats }

// A viewTarget is the [pipeline.Target] that makes views.
type viewTarget struct{ *Viewer }

func (t viewTarget) Write(r *expr.Record) error { return t.writer.Write(r.Row, &t.out) }

func (t viewTarget) Accept([]byte, int) error {
	for i := range t.out.Records() {
		t.views = append(t.views, View{Row: t.out.Record(i)})
	}
	return nil
}

func (t viewTarget) Undo() { t.out.Undo() }

func (t viewTarget) Reject(record []byte, bad *serde.BadRecord, _ error) error {
	view := View{Bad: bad, Text: t.message.Value, Place: -1}
	if record != nil {
		view.Text, view.Place = t.converter.Reader().Locate(record, bad)
	}
	if t.isWrapped {
		view.Place = -1
	}
	t.views = append(t.views, view)
	return nil
}
