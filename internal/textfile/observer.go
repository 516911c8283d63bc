package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/serde"
)

// TopLines is how far down a file a title or a header is looked for.
const TopLines = 20

// An observer sees the lines of each file, and holds all the rules for its header, title and footer.
type observer struct {
	table *table.Table
	rows  *table.Reader
	names *table.Names

	heading heading // of an earlier file, if any had one
	fileState
}

// fileState is what has been seen of the current file.
type fileState struct {
	report Reporter
	top    top
	utf8   utf8Watch

	hasRecord    bool // other than a blank line
	firstSkipped int  // the first skipped line with any text, or 0
	firstRow     int  // the first line of the header that reads as a typed row, or 0
	hasNames     bool // The header has the table's columns, or those of an earlier file.
	wasNoticed   bool // One notice about skipped lines serves for a file.
}

// top is how far the reader is through the lines where a title or a header may stand.
type top uint8

const (
	untouched top = iota
	belowBadLine
	belowDoubtfulRow // which may be a title
	passed
)

// A heading is a header line that names columns, the table's or not.
type heading struct {
	key, quoted string
	isTables    bool
}

func (o *observer) beginFile(report Reporter) {
	o.fileState = fileState{report: report, utf8: newUTF8Watch(o.table)}
	if !o.table.Format().Text {
		o.top = passed
	}
}

// seeHeader takes a line that the table skips at the top. It gives only notices, as the
// table may name its columns otherwise on purpose, and Hive would read the file.
func (o *observer) seeHeader(line []byte, number int, isLast bool) {
	const skippedRow = "skipped by " + table.HeaderCount + ", though it reads as a row; does this file have a header?"
	o.skip(line, number)
	order := o.names.Order(line)
	switch {
	case !slices.IsSorted(order):
		o.hasNames = true
		o.doubt(number, o.misordered(order).Error())
	case order != nil || o.names.IsHeader(line):
		o.hasNames = true
		o.compareHeading(line, number, true)
	case (isLast || number <= TopLines) && o.table.HasTypedColumn() && o.readsAsRow(line):
		if isLast {
			o.doubt(number, skippedRow)
		}
		o.firstRow = cmp.Or(o.firstRow, number) // Above a heading, it is a title.
	case !isLast || o.hasNames:
	case o.names.MayNameColumns(line):
		o.compareHeading(line, number, false)
	case o.firstRow > 0:
		o.doubt(o.firstRow, skippedRow)
	case o.heading.isTables && o.firstSkipped > 0:
		o.doubt(number, "skipped by "+table.HeaderCount+", though it is not the column names, as in an earlier file; does this file have the same header?")
	}
}

// seeRecord takes what lies between the header and the footer, and the file's end. It
// reports whether a record is a header that the table does not declare.
func (o *observer) seeRecord(record []byte, at table.Lines, err error) (isHeader bool, _ error) {
	if errors.Is(err, io.EOF) {
		o.endFile()
		return false, err
	}
	o.hasRecord = o.hasRecord || err != nil || !table.IsBlank(record)
	if err != nil {
		return false, err
	}
	o.utf8.seeRecord(at.First, record)
	if o.top == passed || o.table.IsHive() {
		return false, nil
	}
	if skipped, _ := o.table.SkippedLines(); at.First > skipped+TopLines {
		return false, nil
	}
	if !o.names.IsHeader(record) {
		if order := o.names.Order(record); !slices.IsSorted(order) {
			return false, o.misordered(order) // Every row below it would be misread.
		}
		return false, nil
	}
	above := o.top
	o.top = passed
	if above == belowDoubtfulRow {
		return false, serde.Bad(serde.FaultSyntax, "this is the header, so the rows read above it are not data; set %s to %d", table.HeaderCount, at.Last)
	}
	o.report.Notice(at.First, "passed over as a header: it repeats the column names")
	return true, nil
}

// seeRow takes a record that gave rows.
func (o *observer) seeRow(record []byte, at table.Lines) {
	switch {
	case o.top == passed:
	case at.First > TopLines || !o.mayBeTitle(record):
		o.top = passed
	default:
		o.top = belowDoubtfulRow
		o.report.Notice(at.First, fmt.Sprintf("read as a row, though only its first field is filled; if it is a title, set %s to %d or more", table.HeaderCount, at.Last))
	}
}

// seeBad takes a bad record, and reports it.
func (o *observer) seeBad(bad *serde.BadRecord, at table.Lines) {
	if at.Last > at.First {
		bad.Reason += fmt.Sprintf(" (the record runs on to line %d)", at.Last)
	}
	isShape := bad.Fault == serde.FaultFields || bad.Fault == serde.FaultSyntax || bad.Fault == serde.FaultValue && !o.table.NamesFields()
	if isShape && o.top == untouched && !o.table.IsRows() && !strings.Contains(bad.Reason, table.HeaderCount) {
		bad.Reason += fmt.Sprintf("; if this line is a title or a header, set %s to %d or more", table.HeaderCount, at.Last)
	}
	o.top = max(o.top, belowBadLine)
	o.report.BadRecord(at.First, bad)
}

// seeFooter takes a line that the table skips at the end.
func (o *observer) seeFooter(line table.Line) error {
	const doubt = "skipped by " + table.FooterCount + ", though it reads as a row; the file may be cut short"
	o.skip(line.Text, line.First)
	switch {
	case !o.isRow(line):
		return line.Err
	case !o.table.IsHive():
		return serde.Bad(serde.FaultSyntax, doubt)
	}
	o.wasNoticed = true
	o.report.Notice(line.First, doubt)
	return nil
}

// endsInBlankFooter reports whether the first of a file's last lines is data, since blank lines
// make up the footer. Unless another line is plainly no data, it may be a total with a blank line after it.
func (o *observer) endsInBlankFooter(last []heldLine) bool {
	return o.isRow(last[0].Line) && (o.table.IsHive() || slices.ContainsFunc(last, func(h heldLine) bool { return len(h.Text) > 0 && !o.isRow(h.Line) }))
}

func (o *observer) endFile() {
	if !o.hasRecord && o.firstSkipped > 0 && !o.hasNames {
		o.doubt(o.firstSkipped, "the file has nothing but lines that the table skips as a header or footer, and they are not the column names; "+
			"if they are records, add the header and footer that the file lacks")
	}
	o.utf8.conclude(o.table.Charset(), o.report)
}

func (o *observer) skip(line []byte, number int) {
	o.utf8.see(number, line)
	if text := strings.TrimSpace(string(o.rows.Text(line))); text != "" && text != table.Filler {
		o.firstSkipped = cmp.Or(o.firstSkipped, number)
	}
}

// doubt gives a notice about the skipped lines, unless the file has had one.
func (o *observer) doubt(number int, text string) {
	if !o.wasNoticed {
		o.wasNoticed = true
		o.report.Notice(number, text)
	}
}

// compareHeading holds a file's heading against the first one of all the files.
func (o *observer) compareHeading(line []byte, number int, isTables bool) {
	text := o.rows.Text(line)
	found := heading{o.names.Key(text), show.Quote(text), isTables}
	switch o.heading.key {
	case "":
	case found.key:
		o.hasNames = true
	default:
		o.doubt(number, fmt.Sprintf("the header differs from an earlier file's, %s, and fields are read by position; "+
			"if the columns differ, give each layout a table of its own", o.heading.quoted))
	}
	if o.heading.key == "" || isTables { // One odd file must not put all the others in doubt.
		o.heading = found
	}
}

func (o *observer) misordered(order []int) error {
	var names []string
	for _, i := range order {
		names = append(names, strings.ToLower(o.table.Columns()[i].Name))
	}
	return fmt.Errorf("the header has the columns in another order, and fields are read by position; for this file, list the table's columns as %s",
		strings.Join(names, ", "))
}

// mayBeTitle reports whether a record could be a title that a spreadsheet has filled up with separators.
func (o *observer) mayBeTitle(record []byte) bool {
	columns := o.table.Columns()
	if o.table.NamesFields() || o.table.IsHive() || len(columns) < 2 || !columns[0].Type.Kind.IsString() {
		return false
	}
	if last, _ := utf8.DecodeLastRune(o.rows.Text(record)); table.IsWord(last) {
		return false
	}
	rows, err := o.rows.Read(record)
	return err == nil && len(rows) > 0 && !slices.ContainsFunc(rows[0].Cells()[1:], func(cell serde.Cell) bool { return len(cell.Text()) > 0 })
}

func (o *observer) isRow(line table.Line) bool { return line.Err == nil && o.readsAsRow(line.Text) }

// readsAsRow reports whether a line of a header or footer reads with no loss.
func (o *observer) readsAsRow(line []byte) bool {
	if text := o.rows.Text(line); len(text) == 0 || string(bytes.TrimRight(text, " ")) == table.Filler {
		return false
	}
	rows, err := o.rows.Read(line)
	return err == nil && len(rows) > 0 && len(rows[0].Changes()) == 0
}
