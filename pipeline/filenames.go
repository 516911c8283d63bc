package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/streamserde/streamserde/serde"
)

// foldedWords returns the words of text as foldName compares them. An underscore joins two into one.
func (r *reader) foldedWords(text []byte) []string {
	lower := strings.ToLower(string(text))
	if table := r.table.def.Name; table != "" {
		lower = strings.ReplaceAll(lower, strings.ToLower(table)+".", "")
	}
	return strings.FieldsFunc(strings.ReplaceAll(lower, "_", ""), func(c rune) bool { return !isWord(c) })
}

// mayHoldNames reports whether a line could be told for a heading of several columns.
func (r *reader) mayHoldNames(line []byte) bool {
	const longestName = 4 << 10 // with its padding; cutting a line into words takes many times its size
	columns := len(r.table.columns)
	return r.table.format.Text && !r.table.isJSON() && columns > 1 && len(line) <= min(r.limit, columns*longestName)
}

// columnOrder returns the indexes of the columns as a line names them, or nil unless it
// holds each name once and no other word. "Unit Price ($)" names unit_price.
func (r *reader) columnOrder(line []byte) []int {
	if !r.mayHoldNames(line) {
		return nil
	}
	var names []string
	for _, column := range r.table.columns {
		names = append(names, strings.Join(r.foldedWords([]byte(column.Name)), ""))
	}
	words := r.foldedWords(r.text(line))
	// The words "order id" may be one column or two, and the table's own order comes first.
	for _, prefers := range []func(a, b string) bool{
		func(_, _ string) bool { return false },
		func(a, b string) bool { return len(a) > len(b) },
		func(a, b string) bool { return len(a) < len(b) },
	} {
		if order := matchNames(names, words, prefers); order != nil {
			return order
		}
	}
	return nil
}

// matchNames spends all the words on all the names. Of those that fit next, it takes
// the first to which it prefers no other.
func matchNames(names, words []string, prefers func(a, b string) bool) (order []int) {
	isTaken := make([]bool, len(names))
	for range names {
		best, spent := -1, 0
		for i, name := range names {
			if count := spell(name, words); count > 0 && !isTaken[i] && (best < 0 || prefers(name, names[best])) {
				best, spent = i, count
			}
		}
		if best < 0 {
			return nil
		}
		isTaken[best], order, words = true, append(order, best), words[spent:]
	}
	if len(words) > 0 {
		return nil
	}
	return order
}

// spell returns how many of the first words make up name, or 0.
func spell(name string, words []string) int {
	for i, word := range words {
		rest, found := strings.CutPrefix(name, word)
		if !found {
			break
		}
		if name = rest; name == "" {
			return i + 1
		}
	}
	return 0
}

// checkColumnOrder fails for a line that holds the column names in another order,
// as every row below it would be misread.
func (r *reader) checkColumnOrder(line []byte) error {
	order := r.columnOrder(line)
	if slices.IsSorted(order) {
		return nil
	}
	return r.misordered(order)
}

func (r *reader) misordered(order []int) error {
	var names []string
	for _, i := range order {
		names = append(names, strings.ToLower(r.table.columns[i].Name))
	}
	return fmt.Errorf("the header has the columns in another order, and fields are read by position; for this file, list the table's columns as %s",
		strings.Join(names, ", "))
}

// mayNameColumns reports whether a line has a field for each column, with words and no
// number in it. A title has fewer fields, and a control record has a date or a count.
func (r *reader) mayNameColumns(line []byte) bool {
	if !r.mayHoldNames(line) {
		return false
	}
	codec, err := r.table.compileAsStrings()
	if err != nil {
		return false
	}
	text, err := r.rewriter.forward(r.text(line))
	var rows serde.Rows
	if err != nil || codec.NewDecoder().Decode(text, &rows) != nil || len(rows.All()) != 1 {
		return false
	}
	return !slices.ContainsFunc(rows.All()[0].Cells(), func(cell serde.Cell) bool {
		words := r.foldedWords(cell.Text())
		return len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return unicode.IsDigit(rune(word[0])) })
	})
}

// compileAsStrings returns the codec that the table would have if its values were its column names.
func (t *Table) compileAsStrings() (serde.Codec, error) {
	twin := t.def.Table
	twin.Columns = nil
	for _, column := range t.columns {
		twin.Columns = append(twin.Columns, serde.Field{Name: column.Name, Type: &serde.Type{Kind: serde.String}})
	}
	return t.format.Compile(&twin)
}
