package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamserde/streamserde/serde"
)

// Names compares the lines of a file with a table's column names. It goes by [Names.Key],
// but [Names.IsHeader] is stricter, as a line that passes it is left out.
type Names struct {
	reader *Reader
	prefix []byte   // the table's name and a dot, as Hive prints them before a column's
	keys   []string // of the columns
}

// Names returns a comparer that reads lines with r, and so overwrites its rows.
func (r *Reader) Names() *Names {
	n := &Names{reader: r}
	if name := r.table.def.Name; name != "" {
		n.prefix = []byte(strings.ToLower(name) + ".")
	}
	for _, column := range r.table.columns {
		n.keys = append(n.keys, n.Key([]byte(column.Name)))
	}
	return n
}

// Key returns the letters and digits of a text, in lower case and without the table's name. So
// user_id is the same as a spreadsheet's "User ID", and as the "users.user_id" that Hive prints.
func (n *Names) Key(text []byte) string { return string(n.appendKey(nil, text)) }

func (n *Names) appendKey(dst, text []byte) []byte {
	for len(text) > 0 {
		rest := n.trimPrefix(text)
		if len(rest) < len(text) {
			text = rest
			continue
		}
		c, size := utf8.DecodeRune(text)
		if IsWord(c) {
			dst = utf8.AppendRune(dst, unicode.ToLower(c))
		}
		text = text[size:]
	}
	return dst
}

func (n *Names) trimPrefix(text []byte) []byte {
	if size := len(n.prefix); len(text) >= size && bytes.EqualFold(text[:size], n.prefix) {
		return text[size:]
	}
	return text
}

// IsWord reports whether c counts in a name.
func IsWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// words returns the key of each word of text. An underscore joins two words into one.
func (n *Names) words(text []byte) (words []string) {
	if len(n.prefix) > 0 {
		text = bytes.ReplaceAll(bytes.ToLower(text), n.prefix, nil)
	}
	for word := range bytes.FieldsFuncSeq(text, func(c rune) bool { return !IsWord(c) && c != '_' }) {
		if key := n.Key(word); key != "" {
			words = append(words, key)
		}
	}
	return words
}

// mayHoldNames rules out the lines that could not be a header, before any is cut into words.
func (n *Names) mayHoldNames(line []byte) bool {
	const longestName = 4 << 10 // with its padding
	t := n.reader.table
	return t.format.Text && !t.NamesFields() && len(line) <= min(n.reader.limit, len(n.keys)*longestName)
}

// IsHeader reports whether a line has the column names in their order, and no other word.
func (n *Names) IsHeader(line []byte) bool {
	t := n.reader.table
	if !t.format.Text || t.NamesFields() || len(line) > n.reader.limit {
		return false
	}
	rest := n.fold(string(n.reader.Text(line)))
	for _, column := range t.columns {
		before, after, found := strings.Cut(rest, n.fold(column.Name))
		if !found || strings.ContainsFunc(before, IsWord) {
			return false
		}
		rest = after
	}
	if strings.ContainsFunc(rest, IsWord) {
		return false
	}
	// Where the table can read the line, its punctuation might be data.
	rows, err := n.reader.Read(line)
	if err != nil || len(rows) != 1 {
		return true
	}
	cells := rows[0].Cells()
	for _, column := range t.columns {
		value := cells[:cells[0].Size()]
		if len(value) > 2 || n.fold(string(bytes.Trim(value[len(value)-1].Text(), ` "`))) != n.fold(column.Name) {
			return false
		}
		cells = cells[len(value):]
	}
	return true
}

// fold is like Key, but keeps all punctuation that does not join words. One column alone is
// too little to go by, so there only the letter case may differ.
func (n *Names) fold(text string) string {
	if text = strings.ToLower(text); len(n.keys) < 2 {
		return text
	}
	return wordJoints.Replace(strings.ReplaceAll(text, string(n.prefix), ""))
}

var wordJoints = strings.NewReplacer("_", "", " ", "", "-", "")

// Order returns the indexes of the columns as a line names them, or nil unless it holds
// each of several names once and no other word. "Unit Price ($)" names unit_price.
func (n *Names) Order(line []byte) []int {
	if len(n.keys) < 2 || !n.mayHoldNames(line) {
		return nil
	}
	words := n.words(n.reader.Text(line))
	// The words "order id" may be one column or two, and the table's own order comes first.
	for _, prefers := range []func(a, b string) bool{
		func(_, _ string) bool { return false },
		func(a, b string) bool { return len(a) > len(b) },
		func(a, b string) bool { return len(a) < len(b) },
	} {
		if order := matchNames(n.keys, words, prefers); order != nil {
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

// MayNameColumns reports whether a line has a field for each column, with words and no
// number in it. A title has fewer fields, and a control record has a date or a count.
func (n *Names) MayNameColumns(line []byte) bool {
	if len(n.keys) < 2 || !n.mayHoldNames(line) {
		return false
	}
	r := n.reader
	codec, err := r.table.compileAsStrings()
	if err != nil {
		return false
	}
	text, err := r.rewriter.forward(r.Text(line))
	var rows serde.Rows
	rows.SetInfo(r.info)
	decoder := codec.NewDecoder()
	defer serde.Close(decoder)
	if err != nil || decoder.Decode(text, &rows) != nil || len(rows.All()) != 1 {
		return false
	}
	return !slices.ContainsFunc(rows.All()[0].Cells(), func(cell serde.Cell) bool {
		words := n.words(cell.Text())
		return len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return unicode.IsDigit(rune(word[0])) })
	})
}

// compileAsStrings returns the codec that the table would have if its values were its column names.
func (t *Table) compileAsStrings() (serde.Codec, error) {
	asStrings := t.def.Table
	asStrings.Columns = nil
	for _, column := range t.columns {
		asStrings.Columns = append(asStrings.Columns, serde.Field{Name: column.Name, Type: &serde.Type{Kind: serde.String}})
	}
	return t.format.Compile(&asStrings)
}
