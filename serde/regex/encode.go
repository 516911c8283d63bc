package regex

import (
	"bytes"

	"github.com/streamserde/streamserde/internal/codec/regex"
	"github.com/streamserde/streamserde/serde"
)

// maxChoices bounds the search for spellings that read back, to 2^maxChoices
// tries. Values past that many take the same spelling as the last within it.
const maxChoices = 6

// An encoder writes a row and then reads it back, since
// only the pattern can tell whether a value may stand where it was put.
type encoder struct {
	*decoder
	parts   []part  // for the row in hand
	styles  []style // to try in turn, with a template
	fields  []field
	scratch serde.Row
}

// A field is the encoder's state for one column.
type field struct {
	written     bool        // by the parts
	valueFormat valueFormat // of the first part that writes it
	nulls       [][]byte    // the spellings of null that may read back, best first

	// The rest is for the row in hand.
	spellings [2][]byte
	choice    uint       // the bit of a try that picks the second spelling, or 0
	buffer    []byte     // holds the value's text
	span      regex.Span // where it was last written in the record
}

func (f *field) spelling(try uint) []byte {
	if try&f.choice != 0 {
		return f.spellings[1]
	}
	return f.spellings[0]
}

func (c *codec) NewEncoder() (serde.Encoder, error) {
	if c.writeErr != nil {
		return nil, c.writeErr
	}
	if !c.hive && c.formatWarning() != nil {
		return nil, c.formatWarning()
	}
	e := &encoder{decoder: c.newDecoder(), parts: c.parts, fields: make([]field, len(c.columns))}
	for _, p := range c.parts {
		e.prepare(p)
	}
	if c.format == "" {
		e.prepareTemplate()
	} else if c.hive {
		return hiveEncoder{e}, nil
	}
	return e, nil
}

// prepare sets a column up for the first part that writes it.
func (e *encoder) prepare(p part) {
	if p.isColumn() && !e.fields[p.column].written {
		e.fields[p.column] = field{written: true, valueFormat: p.valueFormat, nulls: e.nullSpellings(p.column, p.valueFormat)}
	}
}

func (e *encoder) prepareTemplate() {
	hasFiller, hasChoice := false, false
	for p := range e.template.all {
		hasFiller, hasChoice = hasFiller || p.filler, hasChoice || len(p.branches) > 1
		if p.branches == nil {
			e.prepare(p.part)
		}
	}
	// A marker is the table's own word for null, so it goes before leaving a group out.
	e.styles = []style{{keepNulls: e.hasMarker}}
	if hasChoice {
		e.styles = append(e.styles, style{keepNulls: !e.hasMarker})
	}
	if hasFiller {
		for _, s := range e.styles {
			e.styles = append(e.styles, style{keepNulls: s.keepNulls, filled: true})
		}
	}
}

// nullSpellings lists the ways to write a null in column i: those that its
// group reads as null, then those that may make the match pass the group by.
func (e *encoder) nullSpellings(i int, l valueFormat) [][]byte {
	if e.hive && e.format != "" {
		return [][]byte{hiveNull}
	}
	if e.hasMarker {
		return [][]byte{[]byte(e.marker)}
	}
	// Logs have a dash for no number, and fixed-width records a blank.
	candidates := [][]byte{[]byte("-"), {}}
	if l.width > 0 {
		candidates[0], candidates[1] = candidates[1], candidates[0]
	}
	var captured, skipped [][]byte
	for _, text := range candidates {
		e.scratch.Reset()
		readsAsNull := e.read(&e.scratch, &e.columns[i], text) == nil && e.scratch.Cells()[0].IsNull()
		if readsAsNull && e.mayCapture(i, l, text) {
			captured = append(captured, text)
		} else if e.pattern.MaySkip(i + 1) {
			skipped = append([][]byte{text}, skipped...)
		}
	}
	return append(captured, skipped...)
}

// mayCapture reports whether column i's group could hold text, with its
// padding or without.
func (e *encoder) mayCapture(i int, l valueFormat, text []byte) bool {
	return e.matcher.MayCapture(i+1, text) || l != valueFormat{} && e.matcher.MayCapture(i+1, l.append(nil, text))
}

func (e *encoder) Encode(dst []byte, row *serde.Row) ([]byte, error) {
	e.followTime(row.Info())
	cells := row.Cells()
	if e.format == "" {
		for _, s := range e.styles {
			e.chooseParts(cells, s)
			if record, same, _ := e.search(dst, cells); same {
				return record, nil
			}
		}
		e.chooseParts(cells, style{}) // the plainest, for the error to speak of
	}
	dst, same, err := e.search(dst, cells)
	if same || err != nil {
		return dst, err
	}
	return dst, e.explainRefusal(cells)
}

// chooseParts takes the parts for a row from the template.
func (e *encoder) chooseParts(cells []serde.Cell, s style) {
	e.parts = e.template.flatten(e.parts[:0], cells, s)
	for i := range e.fields {
		e.fields[i].written = false
	}
	for i := range e.parts {
		if p := &e.parts[i]; p.isColumn() {
			e.fields[p.column].written = true
		}
	}
}

// search appends the record with spellings that read back, if there are any.
func (e *encoder) search(dst []byte, cells []serde.Cell) (record []byte, same bool, err error) {
	choices, err := e.spell(cells)
	if err != nil {
		return dst, false, err
	}
	start := len(dst)
	all := uint(1)<<choices - 1
	for n := range all + 1 {
		// All first spellings, then all second ones, then the mixtures.
		try := n
		if n > 0 {
			try = all + 1 - n
		}
		if dst, err = e.write(dst[:start], try); err != nil {
			return dst, false, err
		}
		if same, err := e.readsBack(dst[start:], cells); same || err != nil {
			return dst, same, err
		}
	}
	return dst, false, nil
}

func (e *encoder) Flush(dst []byte) ([]byte, error) { return dst, nil }

// spell finds the text of each cell. A null and a char may have two spellings;
// it returns how many bits it takes to choose among them.
func (e *encoder) spell(cells []serde.Cell) (choices int, err error) {
	for i := range e.fields {
		f, col, cell := &e.fields[i], &e.columns[i], &cells[i]
		if !f.written {
			continue
		}
		if cell.IsNull() {
			if len(f.nulls) == 0 {
				return 0, e.unwritableNull(i)
			}
			f.spellings = [2][]byte{f.nulls[0], f.nulls[len(f.nulls)-1]}
		} else {
			if f.buffer, err = col.scalar.Write(f.buffer[:0], cell); err != nil {
				return 0, serde.InColumn(col.name, err)
			}
			f.spellings = [2][]byte{f.buffer, f.buffer}
			if col.kind == serde.Char {
				f.spellings[1] = cell.Text() // for a pattern with no room for padding
			}
		}
		f.choice = 0
		if len(f.spellings[0]) != len(f.spellings[1]) {
			choices = min(choices+1, maxChoices)
			f.choice = 1 << (choices - 1)
		}
	}
	return choices, nil
}

// write appends the record with the spellings that try picks.
func (e *encoder) write(dst []byte, try uint) ([]byte, error) {
	start := len(dst)
	for i := range e.parts {
		if p := &e.parts[i]; p.isColumn() {
			f := &e.fields[p.column]
			f.span.Start = len(dst) - start
			dst = p.valueFormat.append(dst, f.spelling(try))
			f.span.End = len(dst) - start
		} else {
			dst = append(dst, p.literal...)
		}
		if len(dst)-start > e.maxBytes {
			return dst, serde.Bad(serde.FaultLimit, "the record would be longer than limits.record_bytes (%d)", e.maxBytes)
		}
	}
	return dst, nil
}

func (e *encoder) readsBack(record []byte, cells []serde.Cell) (bool, error) {
	if matched, err := e.match(record); !matched {
		return false, err
	}
	for i := range e.columns {
		if !e.columnReadsBack(i, record, &cells[i]) {
			return false, nil
		}
	}
	return true, nil
}

// columnReadsBack reports whether column i of the record last matched is want.
func (e *encoder) columnReadsBack(i int, record []byte, want *serde.Cell) bool {
	e.scratch.Reset()
	if e.readGroup(&e.scratch, i, record) != nil {
		return false
	}
	got := &e.scratch.Cells()[0]
	return got.IsNull() == want.IsNull() && bytes.Equal(got.Text(), want.Text())
}
