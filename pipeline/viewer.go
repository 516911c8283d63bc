package pipeline

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/streamserde/streamserde/serde"
)

// A Viewer reads messages for a person to look at. It is for one goroutine at a time.
type Viewer struct {
	converter *converter
	out       output
	stats     Stats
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
func NewViewer(table *Table, like *Conversion, ofTopic ...*Conversion) (*Viewer, error) {
	var opts Options
	if like != nil {
		opts = Options{Field: like.options.Field, Match: like.options.Match, Ignore: like.options.Ignore}
	}
	c, err := NewConversion(table, nil, opts)
	if err != nil {
		return nil, err
	}
	return &Viewer{converter: c.Beside(ofTopic).newConverter(inMessages, inMessages)}, nil
}

// Views yields what a message holds, in order. Each view lasts until the next.
func (v *Viewer) Views(m *Message) iter.Seq[View] {
	return func(yield func(View) bool) {
		c := v.converter
		if c.beginMessage(m); c.isMessage {
			v.record(m.Value, yield)
			return
		}
		_, err := c.cutMessage(m.Value)
		for err == nil {
			var record []byte
			if record, err = c.cutter.next(); err == nil && !v.record(record, yield) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(View{Bad: asBad(err), Text: m.Value, Place: -1})
		}
	}
}

// Stats returns the counts of the records that gave no view, and of the changes.
func (v *Viewer) Stats() Stats {
	stats := v.stats
	stats.Changes = v.converter.changes
	return stats
}

func (v *Viewer) record(record []byte, yield func(View) bool) bool {
	v.out.reset()
	rows, err := v.converter.convert(record, &v.out)
	if bad, isBad := errors.AsType[*serde.BadRecord](err); isBad {
		return yield(v.viewBad(record, bad))
	} else if err != nil {
		return yield(View{Err: err})
	}
	v.converter.count(&v.stats, rows)
	for i := range v.out.ends {
		if !yield(View{Row: v.out.record(i)}) {
			return false
		}
	}
	return true
}

// asBad lets any error about a record be shown beside it.
func asBad(err error) *serde.BadRecord {
	if bad, ok := errors.AsType[*serde.BadRecord](err); ok {
		return bad
	}
	return &serde.BadRecord{Fault: serde.FaultSyntax, Reason: err.Error()}
}

func (v *Viewer) viewBad(record []byte, bad *serde.BadRecord) View {
	r, isMessage := v.converter.reader, v.converter.isMessage
	if isMessage {
		r = v.converter.outermost()
	}
	if bad.Fault == serde.FaultLimit || !r.table.format.Text {
		return View{Bad: bad, Text: record, Place: -1}
	}
	text, altered, _ := r.decode(record)
	text = r.trim(text, isMessage)
	view := View{Bad: bad, Text: text, Place: -1}
	switch {
	case r != v.converter.reader: // the place is one within the envelope's field
	case r.table.isHive() && !utf8.Valid(text): // the SerDe has mended its own copy
	case altered && !r.table.isHive():
		_, invalid := r.charset.Decode(nil, record)
		before, _ := r.charset.Decode(nil, record[:invalid])
		view.Place = min(len(bytes.TrimPrefix(before, []byte(byteOrderMark))), len(text))
	case bad.Byte > 0:
		view.Place = placeBeforeRewrites(r.table.rewrites, text, bad.Byte-1)
	}
	return view
}
