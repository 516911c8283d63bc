package regex

import (
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// explainRefusal returns the bad record for a row that does not read back. One wrong
// value can shift every group after or before it, so the first column that
// differs is only the last resort.
func (e *encoder) explainRefusal(cells []serde.Cell) error {
	if err := e.explainValue(cells); err != nil {
		return err
	}
	record, err := e.write(nil, 0)
	if err != nil {
		return err
	}
	matched, err := e.match(record)
	if err != nil {
		return err
	}
	if !matched {
		return e.explainMismatch(record, cells)
	}
	faulty := -1
	for i := range cells {
		if e.columnReadsBack(i, record, &cells[i]) {
			continue
		}
		if !cells[i].IsNull() && e.fields[i].written && e.takenForSeparator(i) {
			faulty = i
			break
		}
		if faulty < 0 {
			faulty = i
		}
	}
	return e.explainChange(faulty, record, &cells[faulty])
}

// explainValue looks for a value that is at fault whatever the others are.
func (e *encoder) explainValue(cells []serde.Cell) error {
	for i := range e.fields {
		f := &e.fields[i]
		if !f.written {
			continue
		}
		text := f.spellings[0]
		fits := e.mayCapture(i, f.valueFormat, text) || f.choice != 0 && e.mayCapture(i, f.valueFormat, f.spellings[1])
		switch {
		case cells[i].IsNull():
			if !fits && !e.pattern.MaySkip(i+1) {
				return e.unwritableNull(i)
			}
		case e.isMarker(&e.columns[i], text):
			return e.unwritable(i, "%s would read back as null; set %s to text that no value has", show.Quote(text), keyNull)
		case !fits:
			return e.unwritable(i, "%s does not match group %d of %s, so it would not read back", show.Quote(text), i+1, e.key)
		}
	}
	return nil
}

// explainMismatch names the column written last before matching stopped.
func (e *encoder) explainMismatch(record []byte, cells []serde.Cell) error {
	stop := e.matcher.Stop(record)
	faulty := -1
	for i := range e.fields {
		f := &e.fields[i]
		if f.written && f.span.Start <= stop.Offset && (faulty < 0 || f.span.Start > e.fields[faulty].span.Start) {
			faulty = i
		}
	}
	if faulty >= 0 && cells[faulty].IsNull() && stop.Offset <= e.fields[faulty].span.End {
		return e.unwritableNull(faulty)
	}
	writer, advice := keyFormat, "make the two agree"
	if e.format == "" {
		writer, advice = "the derived layout", "give one in "+keyFormat
	}
	err := serde.Bad(serde.FaultUnwritable, "%s writes %s, which %s would not read: %s; %s",
		writer, show.Quote(record), e.key, e.describeStop(record, stop), advice)
	if faulty < 0 {
		return err
	}
	return serde.InColumn(e.columns[faulty].name, err)
}

// takenForSeparator reports whether the last match left some of column i's
// value, its padding aside, outside every group.
func (e *encoder) takenForSeparator(i int) bool {
	f := &e.fields[i]
	start, end := f.span.Start, f.span.End
	size := min(len(f.spellings[0]), end-start)
	if f.valueFormat.alignLeft {
		end = start + size
	} else {
		start = end - size
	}
	for covered := true; covered && start < end; {
		covered = false
		for _, group := range e.groups {
			if group.Start <= start && start < group.End {
				start, covered = group.End, true
			}
		}
	}
	return start < end
}

// explainChange says what column i of the record last matched would become.
func (e *encoder) explainChange(i int, record []byte, want *serde.Cell) error {
	if !e.fields[i].written && e.format == "" {
		return e.unwritable(i, "the other columns leave no place for this value: group %d of %s would not find it in %s", i+1, e.key, show.Quote(record))
	}
	if !e.fields[i].written {
		return e.unwritable(i, "%s does not write this column, so its value would be lost; add %%%d$s", keyFormat, i+1)
	}
	if want.IsNull() {
		return e.unwritableNull(i)
	}
	got := "null"
	if group := e.groups[i]; group.TookPart() {
		got = show.Quote(record[group.Start:group.End])
	}
	return e.unwritable(i, "%s would read back as %s, as group %d of %s takes it from %s",
		show.Quote(e.fields[i].spellings[0]), got, i+1, e.key, show.Quote(record))
}

func (e *encoder) unwritableNull(i int) error {
	if e.hasMarker {
		return e.unwritable(i, "null is written as %s, which group %d of %s would not read back as null; change the group or %s",
			show.Quote([]byte(e.marker)), i+1, e.key, keyNull)
	}
	if e.hive {
		return e.unwritable(i, `null would not read back, written as "-" or as nothing; make group %d of %s optional`, i+1, e.key)
	}
	return e.unwritable(i, `null would not read back, written as "-" or as nothing; set %s to text that group %d of %s matches`,
		keyNull, i+1, e.key)
}

func (e *encoder) unwritable(i int, format string, args ...any) error {
	return serde.InColumn(e.columns[i].name, serde.Bad(serde.FaultUnwritable, format, args...))
}
