package pipeline

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// A fileSource gives the records of a file, without its header and footer.
type fileSource struct {
	*cutter
	report Reporter

	// records joins the lines between the header and the footer. It is nil without record_start.
	records *joiner

	current place // of the record last returned
	top     top

	held   []heldRecord // the last ones read, which may be the footer
	blanks int          // how many of the held are blank lines at the end
	atEnd  bool

	heading    heading // of an earlier file, if any had one
	skipped    skipped
	utf8       utf8Watch
	hasRecord  bool // other than a blank line
	isWatching bool // while a notice may be due at the file's end
}

// top is what has been seen at the top of a file, where a title or a header may stand.
type top uint8

const (
	untouched top = iota
	belowBadLine
	belowDoubtfulRow // which may be a title
	passed
)

func newFileSource(r *reader) *fileSource {
	s := &fileSource{cutter: newCutter(r.table.framing.files, r)}
	if container := r.table.container(); container != nil {
		file := &containerFile{container: container}
		s.splitter, r.decoder = file, file
	}
	if r.starter != nil {
		s.records = &joiner{reader: r, limit: r.limit, read: func() piece {
			text, err := s.aboveFooter()
			return piece{s.current, text, s.end, err}
		}}
	}
	return s
}

func (s *fileSource) reset(in io.Reader, report Reporter) {
	s.cutter.reset(in)
	*s = fileSource{cutter: s.cutter, records: s.records, report: report, heading: s.heading, utf8: newUTF8Watch(s.reader.table), isWatching: true}
	if s.records != nil {
		s.records.reset()
	}
	if !s.reader.table.format.Text {
		s.top = passed
	}
}

// topLines is how far down a file a title or a header is looked for.
const topLines = 20

// next returns a record, a [*serde.BadRecord] in place of one, or [io.EOF].
func (s *fileSource) next() ([]byte, error) {
	for {
		record, err := s.whole()
		if s.isWatching {
			s.watch(record, err)
		}
		table := s.reader.table
		if err != nil || s.top == passed || s.current.first > table.framing.header+topLines || table.isHive() {
			return record, err
		}
		switch isHeader := s.reader.isHeader(record); {
		case !isHeader:
			return record, s.reader.checkColumnOrder(record)
		case s.top == belowDoubtfulRow:
			s.top = passed
			return nil, serde.Bad(serde.FaultSyntax, "this is the header, so the rows read above it are not data; set %s to %d", headerCount, s.current.last)
		}
		s.report.Notice(s.current.first, "passed over as a header: it repeats the column names")
		s.top = passed
	}
}

// whole returns the next record with all its lines.
func (s *fileSource) whole() (record []byte, err error) {
	if s.records == nil {
		return s.aboveFooter()
	}
	record, s.current, err = s.records.next()
	return record, err
}

// accept notes that the record last returned gave rows.
func (s *fileSource) accept(record []byte) {
	switch {
	case s.top == passed:
	case s.current.first > topLines || !s.reader.mayBeTitle(record):
		s.top = passed
	default:
		s.top = belowDoubtfulRow
		s.report.Notice(s.current.first, fmt.Sprintf("read as a row, though only its first field is filled; if it is a title, set %s to %d or more", headerCount, s.current.last))
	}
}

// reject reports that the record last returned is bad.
func (s *fileSource) reject(bad *serde.BadRecord) {
	table := s.reader.table
	if s.current.last > s.current.first {
		bad.Reason += fmt.Sprintf(" (the record runs on to line %d)", s.current.last)
	}
	isShape := bad.Fault == serde.FaultFields || bad.Fault == serde.FaultSyntax || bad.Fault == serde.FaultValue && !table.isJSON()
	if isShape && s.top == untouched && table.format.Text && !table.isRows && !strings.Contains(bad.Reason, headerCount) {
		bad.Reason += fmt.Sprintf("; if this line is a title or a header, set %s to %d or more", headerCount, s.current.last)
	}
	s.top = max(s.top, belowBadLine)
	s.report.BadRecord(s.current.first, bad)
}

// belowHeader returns the next record that is not among the header's lines.
func (s *fileSource) belowHeader() (record []byte, err error) {
	for header := s.reader.table.framing.header; s.last < header; {
		if record, _, err = s.line(); err == nil && s.last == 1 {
			err = s.reader.checkKindOfFile(record)
		}
		if s.current = (place{s.first, s.last}); err != nil {
			return nil, err
		}
		s.checkHeader(record)
	}
	if record, err = s.cutter.next(); err == nil && s.first == 1 {
		err = s.reader.checkKindOfFile(record)
	} else if err != nil && errors.Is(err, errEmptyFile) {
		s.report.Notice(1, err.Error())
		err = io.EOF
	}
	s.current = place{s.first, s.last}
	return record, err
}
