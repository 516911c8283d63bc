package pipeline

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamserde/streamserde/serde"
)

// isHeader reports whether a record repeats the table's column names, as
// foldName compares them, with nothing but punctuation and spaces around them.
func (r *reader) isHeader(record []byte) bool {
	columns := r.table.columns
	if !r.table.format.Text || r.table.isJSON() || len(record) > r.limit {
		return false
	}
	text := r.text(record)
	rest := r.foldName(string(text))
	for _, column := range columns {
		before, after, found := strings.Cut(rest, r.foldName(column.Name))
		if !found || strings.ContainsFunc(before, isWord) {
			return false
		}
		rest = after
	}
	if strings.ContainsFunc(rest, isWord) {
		return false
	}

	// Where the table can read it, the punctuation might be data.
	rows, err := r.read(record, false)
	if err != nil || len(rows) != 1 {
		return true
	}
	cells := rows[0].Cells()
	for _, column := range columns {
		value := cells[:cells[0].Size()]
		if len(value) > 2 || r.foldName(string(bytes.Trim(value[len(value)-1].Text(), ` "`))) != r.foldName(column.Name) {
			return false
		}
		cells = cells[len(value):]
	}
	return true
}

// foldName makes user_id equal to a spreadsheet's "User ID" and to the
// "users.user_id" that Hive prints. One column alone is too little to go by, so
// there only letter case is ignored.
func (r *reader) foldName(text string) string {
	if text = strings.ToLower(text); len(r.table.columns) < 2 {
		return text
	}
	if table := r.table.def.Name; table != "" {
		text = strings.ReplaceAll(text, strings.ToLower(table)+".", "")
	}
	return wordJoints.Replace(text)
}

var wordJoints = strings.NewReplacer("_", "", " ", "", "-", "")

func isWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// mayBeTitle reports whether the record just read could be a title that a
// spreadsheet has filled up with separators.
func (r *reader) mayBeTitle(record []byte) bool {
	rows := r.rows.All()
	if !r.table.format.Text || r.table.isJSON() || r.table.isHive() || len(r.table.columns) < 2 || !r.table.columns[0].Type.Kind.IsString() {
		return false
	}
	text := r.text(record)
	last, _ := utf8.DecodeLastRune(text)
	return !isWord(last) && !slices.ContainsFunc(rows[0].Cells()[1:], func(cell serde.Cell) bool { return len(cell.Text()) > 0 })
}

// readsAsRow reports whether a line of a header or footer reads with no loss.
func (r *reader) readsAsRow(record []byte) bool {
	if text := r.text(record); string(bytes.TrimRight(text, " ")) == filler || len(text) == 0 {
		return false
	}
	rows, err := r.read(record, false)
	return err == nil && len(rows) > 0 && len(rows[0].Changes()) == 0
}

// readsAsTypedRow is readsAsRow for a table that would not read any header so.
func (r *reader) readsAsTypedRow(record []byte) bool {
	return r.table.hasTypedColumn() && r.readsAsRow(record)
}
