package timefmt

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Guess returns the patterns, as they are written in a list, that would read text:
// usually one, but two where the day and the month could be either way round. A
// guess is only ever a suggestion, and never decides how a record is read.
func Guess(text []byte, date bool) (patterns []string) {
	const longest = 64
	if len(text) > longest {
		return nil
	}
	for _, candidate := range candidates(string(text)) {
		candidate = strings.ReplaceAll(candidate, ",", `\,`)
		list, err := Compile(candidate, Options{Date: date})
		if err != nil || slices.Contains(patterns, candidate) {
			continue
		}
		// Bare digits could be anything, so they must give a likely year.
		t, err := list.toUTC(list.patterns[0].parseStrict(text, yearSource{}))
		if err == nil && (!isDigits(string(text)) || 1900 < t.Year() && t.Year() < 2100) {
			patterns = append(patterns, candidate)
		}
	}
	if len(patterns) > 1 && isDigits(string(text)) && patterns[0][0] == 'y' {
		return patterns[:1]
	}
	return patterns[:min(len(patterns), 2)]
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// tokens finds a time of day with all that belongs to it, an offset, a number, a
// word, or any other character.
var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)(\d\d?):\d\d(:\d\d)?(?:([.,:])(\d+))?( ?[AaPp][Mm]\b)?( ?)([+-]\d\d:?\d\d|Z\b)?|\d+|[A-Za-z]+|.`)
})

func candidates(text string) []string {
	if whole, fraction, _ := strings.Cut(text, "."); isDigits(whole) && isDigits(fraction) {
		return numberCandidates(len(whole), len(fraction))
	}
	var layout strings.Builder
	var numbers []string // those of the date, each of which leaves a NUL in the layout
	namedMonth := false
	for rest := text; rest != ""; {
		token := tokens().FindStringSubmatch(rest)
		word := token[0]
		rest = rest[len(word):]
		switch {
		case token[1] != "":
			layout.WriteString(clockLayout(token))
		case isDigits(word) && len(word) == 8:
			layout.WriteString("yyyyMMdd")
		case isDigits(word) && len(word) == 6:
			layout.WriteString("HHmmss")
		case isDigits(word):
			layout.WriteByte(0)
			numbers = append(numbers, word)
		case isLetter(word[0]):
			letters := wordLayout(word)
			namedMonth = namedMonth || letters[0] == 'M'
			layout.WriteString(letters)
		default:
			layout.WriteString(word)
		}
	}
	return fillDate(layout.String(), numbers, namedMonth)
}

func numberCandidates(digits, fraction int) []string {
	const compact = "yyyyMMddHHmmssSSS"
	var patterns []string
	switch {
	case digits == 14 && fraction > 0:
		patterns = append(patterns, compact[:14]+"."+strings.Repeat("S", fraction))
	case digits == 8:
		patterns = append(patterns, compact[:8], "ddMMyyyy", "MMddyyyy")
	case digits == 12, digits == 14, digits == 17:
		patterns = append(patterns, compact[:digits])
	}
	if unit, found := map[int]string{9: "seconds", 10: "seconds", 12: "millis", 13: "millis", 16: "micros", 19: "nanos"}[digits]; found {
		patterns = append(patterns, unit)
	}
	return patterns
}

func clockLayout(token []string) string {
	seconds, point, fraction, halfDay, space, zone := token[2], token[3], token[4], token[5], token[6], token[7]
	layout := "HH:mm"
	if halfDay != "" {
		layout = "hh:mm"
	}
	if seconds != "" {
		layout += ":ss"
	}
	layout += point + strings.Repeat("S", len(fraction))
	if halfDay != "" {
		layout += halfDay[:len(halfDay)-2] + "a"
	}
	return layout + space + map[int]string{len("Z"): "XXX", len("+0100"): "Z", len("+01:00"): "XXX"}[len(zone)]
}

func wordLayout(word string) string {
	isIn := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, word) })
	}
	_, abbreviation := abbreviations[word]
	switch {
	case isIn(monthNames.short):
		return "MMM"
	case isIn(monthNames.full):
		return "MMMM"
	case isIn(weekdayNames.short):
		return "EEE"
	case isIn(weekdayNames.full):
		return "EEEE"
	case abbreviation, word == "UTC", word == "GMT", word == "Z":
		return "z"
	case word == "T":
		return "'T'"
	default:
		return "#" // which no pattern may hold
	}
}

// fillDate puts the letters for a date's numbers into layout, in each usual order.
func fillDate(layout string, numbers []string, namedMonth bool) (patterns []string) {
	orders := []string{"dMy", "Mdy", "yMd"}
	switch {
	case len(numbers) == 0:
		orders = []string{""}
	case namedMonth:
		orders = []string{"dy", "yd"}
	}
	for _, order := range orders {
		if len(order) != len(numbers) || len(order) > 0 && order[0] == 'y' && len(numbers[0]) < 4 {
			continue
		}
		pattern := layout
		for i, number := range numbers {
			pattern = strings.Replace(pattern, "\x00", strings.Repeat(order[i:i+1], len(number)), 1)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}
