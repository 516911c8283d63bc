package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/support/show"
)

// skipped is what has been seen of the lines that a table takes off a file's ends.
type skipped struct {
	first      int  // the first line with any text, or 0
	firstRow   int  // the first line of the header that reads as a typed row, or 0
	hasNames   bool // of the table's columns, or as an earlier file has them
	wasNoticed bool // one notice serves for a file
}

// A heading is a header line that names columns, the table's or not.
type heading struct {
	folded, quoted string
	isTables       bool
}

// skip takes note of a line of the header or the footer.
func (s *fileSource) skip(line int, record []byte) {
	s.utf8.see(line, record)
	if text := strings.TrimSpace(string(s.reader.text(record))); s.skipped.first == 0 && text != "" && text != filler {
		s.skipped.first = line
	}
}

// doubt gives a notice about the skipped lines, unless the file has had one.
func (s *fileSource) doubt(line int, text string) {
	if !s.skipped.wasNoticed {
		s.skipped.wasNoticed = true
		s.report.Notice(line, text)
	}
}

// checkHeader looks at a line of the header. It gives only notices, as the table
// may name its columns otherwise on purpose, and Hive would read the file.
func (s *fileSource) checkHeader(record []byte) {
	r, isLast := s.reader, s.last == s.reader.table.framing.header
	s.skip(s.last, record)
	order := r.columnOrder(record)
	switch {
	case order != nil:
		if s.skipped.hasNames = true; slices.IsSorted(order) {
			s.compareHeading(record, true)
		} else {
			s.doubt(s.last, r.misordered(order).Error())
		}
	case r.isHeader(record): // of one column
		s.skipped.hasNames = true
		s.compareHeading(record, true)
	case (isLast || s.last <= topLines) && r.readsAsTypedRow(record):
		if isLast {
			s.doubt(s.last, skippedRow)
		} else if s.skipped.firstRow == 0 {
			s.skipped.firstRow = s.last // above a heading, it is a title
		}
	case isLast && !s.skipped.hasNames && r.mayNameColumns(record):
		s.compareHeading(record, false)
	case isLast && !s.skipped.hasNames && s.skipped.firstRow > 0:
		s.doubt(s.skipped.firstRow, skippedRow)
	case isLast && !s.skipped.hasNames && s.heading.isTables && s.skipped.first > 0:
		s.doubt(s.last, "skipped by "+headerCount+", though it is not the column names, as in an earlier file; does this file have the same header?")
	}
}

const skippedRow = "skipped by " + headerCount + ", though it reads as a row; does this file have a header?"

// compareHeading holds a file's heading against the first one of all the files.
func (s *fileSource) compareHeading(record []byte, isTables bool) {
	text := s.reader.text(record)
	found := heading{strings.Join(s.reader.foldedWords(text), ""), show.Quote(text), isTables}
	switch s.heading.folded {
	case "":
	case found.folded:
		s.skipped.hasNames = true
	default:
		s.doubt(s.last, fmt.Sprintf("the header differs from an earlier file's, %s, and fields are read by position; "+
			"if the columns differ, give each layout a table of its own", s.heading.quoted))
	}
	if s.heading.folded == "" || isTables { // so that one odd file does not put all the others in doubt
		s.heading = found
	}
}

// watch looks at what whole gave, for the notices that are due at a file's end.
func (s *fileSource) watch(record []byte, err error) {
	switch {
	case errors.Is(err, io.EOF):
		if !s.hasRecord && s.skipped.first > 0 && !s.skipped.hasNames {
			s.doubt(s.skipped.first, "the file has nothing but lines that the table skips as a header or footer, and they are not the column names; "+
				"if they are records, add the header and footer that the file lacks")
		}
		s.utf8.conclude(s.reader.charset, s.report)
	case err != nil:
		s.hasRecord = true
	default:
		if !s.reader.table.isHive() && bytes.HasPrefix(record, []byte(byteOrderMark)) {
			s.utf8.isPossible = false // the record is refused, in words that say as much
		}
		s.utf8.see(s.current.first, record)
		s.hasRecord = s.hasRecord || !isBlank(record)
	}
	s.isWatching = !s.hasRecord || s.utf8.isPossible
}
