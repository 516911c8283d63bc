package peek

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/support/show"
)

const (
	gap = "  "
	// minWidth is the narrowest that a column gets before the last columns are left out.
	minWidth = 10
	// minNumberWidth fits any bigint or timestamp, which are useless when cut.
	minNumberWidth = 20
	// maxWidth bounds a column where there is no terminal to do so.
	maxWidth = 1000
)

// A cell is a value as it is shown.
type cell struct {
	text     string
	isNumber bool
}

// cellOf shows a JSON value. A string has quotes only where it would mislead without.
func cellOf(value json.RawMessage) cell {
	var text string
	switch {
	case string(value) == "null":
		return cell{text: "NULL"}
	case json.Unmarshal(value, &text) != nil:
		text = string(value)
	case text == "NULL" || strings.TrimSpace(text) != text:
		text = `"` + text + `"`
	}
	if limit := utf8.UTFMax * maxWidth; len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + ellipsis
	}
	return cell{text: show.Line(text), isNumber: value[0] == '-' || '0' <= value[0] && value[0] <= '9'}
}

// A textTable lines up rows that have the same columns.
type textTable struct {
	names   []string
	wanted  []int  // the widest cell of each column so far
	numeric []bool // whether each column has held a number
	widths  []int  // of the columns that are shown, as of the last heading
}

func newTextTable(names []string) *textTable {
	t := &textTable{names: names, wanted: make([]int, len(names)), numeric: make([]bool, len(names))}
	for i, name := range names {
		t.wanted[i] = min(max(displayWidth(name), 1), maxWidth)
	}
	return t
}

func (t *textTable) measure(row []cell) {
	for i, c := range row {
		t.wanted[i] = min(max(t.wanted[i], displayWidth(c.text)), maxWidth)
		t.numeric[i] = t.numeric[i] || c.isNumber
	}
}

// heading fits the columns to a width, where 0 is unlimited, and returns their heading. It
// returns "" if the last heading still fits.
func (t *textTable) heading(width int) string {
	widths := t.fit(width)
	if t.widths != nil && slices.Equal(widths, t.widths) {
		return ""
	}
	t.widths = widths
	names, rules := make([]cell, len(widths)), make([]cell, len(widths))
	for i, w := range widths {
		names[i].text, rules[i].text = t.names[i], strings.Repeat("-", w)
	}
	return t.line(names) + t.line(rules)
}

// fit gives each column its minimum width while there is room, and the spare room to the narrowest.
func (t *textTable) fit(width int) []int {
	if width <= 0 || len(t.wanted) == 0 {
		return append([]int{}, t.wanted...)
	}
	widths, spare := []int{}, width+len(gap)
	for i, wanted := range t.wanted {
		minimum := min(wanted, minWidth)
		if t.numeric[i] || t.names[i] == timeColumn {
			minimum = min(wanted, minNumberWidth)
		}
		if i == 0 {
			minimum = min(minimum, width)
		}
		if minimum+len(gap) > spare {
			break
		}
		widths, spare = append(widths, minimum), spare-minimum-len(gap)
	}
	for ; spare > 0; spare-- {
		narrowest := -1
		for i, w := range widths {
			if w < t.wanted[i] && (narrowest < 0 || w < widths[narrowest]) {
				narrowest = i
			}
		}
		if narrowest < 0 {
			break
		}
		widths[narrowest]++
	}
	return widths
}

func (t *textTable) line(row []cell) string {
	var line strings.Builder
	for i, width := range t.widths {
		text := truncateEnd(row[i].text, width)
		padding := strings.Repeat(" ", width-displayWidth(text))
		if t.numeric[i] {
			line.WriteString(padding + text + gap)
		} else {
			line.WriteString(text + padding + gap)
		}
	}
	return strings.TrimRight(line.String(), " ") + "\n"
}
