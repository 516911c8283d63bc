package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/streamserde/streamserde/internal/support/show"
)

// topLines is how far down a file a header is looked for.
const topLines = 20

const headerCount = "skip.header.line.count"

// takeHeaders finds the column names and what stands above them, and has the
// table skip that. It returns the other records that have the table's width.
func (g *guess) takeHeaders(files [][]record, width int) (header []string, rows []record, err error) {
	tops := make([]int, len(files))
	for i, records := range files {
		tops[i] = belowTitles(records, width)
	}
	header = g.findHeader(files, tops, width)
	isHeader := func(r record) bool {
		return header != nil && r.fits(width) && slices.EqualFunc(r.fields[:width], header, strings.EqualFold)
	}
	isOtherHeader := func(records []record) bool {
		shared := countOf(header, func(name string) bool { return name != "" && slices.Contains(records[0].fields, name) })
		return header != nil && (g.options.Header != nil || shared*2 > width || headerEvidence(records, width) > 0)
	}

	skips := make([]int, len(files))
	for i, records := range files {
		switch top := tops[i]; {
		case top < len(records) && isHeader(records[top]):
			skips[i], files[i] = records[top].last, records[top+1:]
		case top < len(records) && isOtherHeader(records[top:]):
			return nil, nil, fmt.Errorf("the header of %s, %s, differs from another file's, %s; fields are read by position, so give each kind of file its own table",
				g.sample.files[i].name, quote(records[top].text), quote(strings.Join(header, ", ")))
		case top > 0 && every(records[:top], isComment):
			skips[i], files[i] = records[top-1].last, records[top:]
		}
	}
	g.setFootersAside(files, width)
	for _, records := range files {
		rows = append(rows, slices.DeleteFunc(slices.Clone(records), func(r record) bool { return !r.fits(width) || isHeader(r) })...)
	}

	// To skip more lines than a file's header has would lose rows.
	least, most := slices.Min(skips), slices.Max(skips)
	if least > 0 {
		g.Properties[headerCount] = strconv.Itoa(least)
	}
	switch {
	case least < most:
		g.note("The files do not all begin alike: %s has %s above its rows, and %s has %d. A header that is not skipped is passed over only if it repeats the columns' names.",
			g.sample.files[slices.Index(skips, most)].name, show.Count(most, "line"), g.sample.files[slices.Index(skips, least)].name, least)
	case header != nil && tops[0] > 0:
		g.note("What stands above the header is skipped with it, beginning with %s.", quote(filledLines(g.sample.files[0].text)[0]))
	}
	if header == nil {
		header = declaredFields(g.sample.heads()[0], width)
	}
	return header, rows, nil
}

// belowTitles returns the index of the first record that could be a header or a row.
func belowTitles(records []record, width int) int {
	isFilled := func(field string) bool { return strings.TrimSpace(field) != "" }
	for i, r := range records {
		// A spreadsheet fills a title's line up with separators.
		isTitle := !r.fits(width) || isComment(r) && width == 1 || width > 1 && !slices.ContainsFunc(r.fields[1:], isFilled)
		if r.first > topLines {
			break
		}
		if !isTitle && !standsAboveHeader(r, records[i+1:], width) {
			return i
		}
	}
	return 0
}

// standsAboveHeader recognises a line of the right width that is set off from the header
// below it, or that names only groups of its columns.
func standsAboveHeader(r record, below []record, width int) bool {
	if len(below) < 2 || headerEvidence(below, width) <= 0 || slices.ContainsFunc(below[0].fields, isValue) {
		return false
	}
	return below[0].first > r.last+1 && slices.ContainsFunc(r.fields, isValue) ||
		slices.Contains(r.fields[1:width], "") && !slices.Contains(below[0].fields[:width], "")
}

func isComment(r record) bool {
	return strings.HasPrefix(r.text, "# ") || directive.MatchString(r.text)
}

var (
	directive = regexp.MustCompile(`^(#[A-Z][\w-]*: |sep=.$)`)
	w3cFields = regexp.MustCompile(`(?m)^#Fields: (.*)`)
)

// declaredFields returns the names that a W3C log gives in a comment.
func declaredFields(text string, width int) []string {
	if match := w3cFields.FindStringSubmatch(text); match != nil && len(strings.Fields(match[1])) == width {
		return strings.Fields(match[1])
	}
	return nil
}

// findHeader returns the names in the first file that has some, or nil.
func (g *guess) findHeader(files [][]record, tops []int, width int) []string {
	var bodies [][]record
	for i, records := range files {
		if tops[i] < len(records) && records[tops[i]].fits(width) {
			bodies = append(bodies, records[tops[i]:])
		}
	}
	if len(bodies) == 0 {
		return nil
	}
	first := bodies[0][0]
	if wanted := g.options.Header; wanted != nil {
		if *wanted {
			return first.fields[:width]
		}
		return nil
	}
	for _, body := range bodies {
		if headerEvidence(body, width) > 0 {
			return body[0].fields[:width]
		}
	}
	isFirst := func(r record) bool { return r.text == first.text }
	if len(bodies) > 1 && every(bodies, func(body []record) bool { return isFirst(body[0]) && countOf(body, isFirst) == 1 }) &&
		slices.ContainsFunc(bodies, func(body []record) bool {
			return !slices.EqualFunc(body, bodies[0], func(a, b record) bool { return a.text == b.text })
		}) &&
		slices.ContainsFunc(first.fields, couldBeName) {
		return first.fields[:width]
	}
	switch {
	case headerEvidence(bodies[0], width) < 0 && !couldBeName(first.fields[0]):
	case looksLikeNames(bodies[0], width):
		g.note("The line %s is taken for a header by its words alone. If it is a row, use --header=false.", quote(first.text))
		return first.fields[:width]
	case every(first.fields[:width], couldBeName):
		g.note("The line %s is taken for a row. If it is a header, use --header.", quote(first.text))
	}
	return nil
}

// headerEvidence counts the columns of numbers or times that have a name in the
// first record, less those that have a value there.
func headerEvidence(records []record, width int) (votes int) {
	if !records[0].fits(width) {
		return 0
	}
	for i, top := range records[0].fields[:width] {
		below := slices.DeleteFunc(columnBelow(records, i, width), isAbsent)
		switch {
		case isValue(top):
			votes--
		case !isAbsent(top) && len(below) > 0 && countOf(below, isValue)*10 >= len(below)*9 && strings.ContainsFunc(top, unicode.IsLetter):
			votes++
		}
	}
	return votes
}

// columnBelow returns the first values of a column, below the first record and its repeats.
func columnBelow(records []record, column, width int) (values []string) {
	const enough = 50
	for _, r := range records[1:min(len(records), enough)] {
		if r.fits(width) && r.text != records[0].text {
			values = append(values, r.fields[column])
		}
	}
	return values
}

var (
	usualNames = strings.Fields(`id name first last key value code type kind status state city country region address street zip email phone
		title description text note notes comment label category date time timestamp user username customer product item amount price
		total count quantity url path host level message company department gender language`)
	year = regexp.MustCompile(`^(19|20)\d\d$`)
)

// looksLikeNames judges a first record by its words, where the columns' types are no evidence.
func looksLikeNames(records []record, width int) bool {
	names, signs := records[0].fields[:width], 0
	for i, name := range names {
		below := columnBelow(records, i, width)
		switch {
		case year.MatchString(name) && len(below) > 0 && !slices.ContainsFunc(below, year.MatchString):
			signs++
		case name == "":
		case !couldBeName(name) || slices.Contains(below, name):
			return false
		case hasWordOf(name, usualNames) && len(words(name)) <= 3,
			len(below) > 1 && !hasDigitOrSign(name) && every(below, hasDigitOrSign):
			signs++
		}
	}
	return signs > 0 && signs*3 >= width
}

func hasDigitOrSign(text string) bool { return strings.ContainsAny(text, "0123456789@/:") }

func couldBeName(text string) bool {
	return len(text) <= 64 && strings.ContainsFunc(text, unicode.IsLetter) && !isValue(text) && !strings.ContainsAny(text, "@:\x02\x03") && len(words(text)) <= 6
}

var totalWord = regexp.MustCompile(`(?i)^(grand )?(totals?|sum|trailer)\b`)

// setFootersAside keeps a last line of totals from deciding the types. The table
// does not skip it: that would cost a row of any file that has no such line.
func (g *guess) setFootersAside(files [][]record, width int) {
	footer := ""
	for i, records := range files {
		if len(records) < 3 || g.sample.files[i].cut {
			continue
		}
		last, above := records[len(records)-1], records[:len(records)-1]
		isTotal := func(r record) bool { return totalWord.MatchString(strings.TrimLeft(r.text, `" `)) }
		if isTotal(last) && countOf(above, isTotal) == 0 || len(last.fields) == 1 && width > 1 {
			footer, files[i] = last.text, above
		}
	}
	if footer != "" {
		g.note("The last line, %s, looks like a footer. If every file has one, set skip.footer.line.count to 1.", quote(footer))
	}
}
