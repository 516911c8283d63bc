package serde

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/internal/codec/timefmt"
	"github.com/streamserde/streamserde/internal/support/show"
)

var (
	nullWords     = []string{"null", `\n`, "na", "n/a", "#n/a", "none", "nil", "(null)", "<null>", "-", "?"}
	decimalComma  = regexp.MustCompile(`^[+-]?(\d+|\d{1,3}([. ]\d{3})+),\d+$`)
	groupedDigits = regexp.MustCompile(`^[+-]?[1-9]\d?\d?([,.'_ \x{a0}\x{202f}]\d\d\d?)*([,.'_ \x{a0}\x{202f}])\d{3}(\.\d+)?$`)
)

// advice ends the error for text of the wrong form. Where the cause is plain it
// names the setting that fixes it, and otherwise says what the type takes.
func (s *Scalar) advice(text []byte) string {
	const longest = 128 // longer text has no obvious cause
	if text = bytes.Trim(text, " \t"); len(text) > longest {
		return s.expectation(text)
	}
	isNullWord := slices.Contains(nullWords, strings.ToLower(string(text)))
	switch {
	case isNullWord && s.remedies == NoRemedy:
		return "; if it stands for null, write null with no quotes"
	case s.remedies == NoRemedy:
		return s.expectation(text)
	case isNullWord:
		return fmt.Sprintf("; if it stands for null, set serialization.null.format to '%s'", text)
	}
	if last := len(text) - 1; s.remedies == AnyRemedy && last > 0 && (text[0] == '"' || text[0] == '\'') && text[last] == text[0] {
		return fmt.Sprintf("; the quotes are read as part of the value: for quoted fields use serde csv, with quoteChar %c", text[0])
	}
	switch {
	case s.typ.Kind.IsNumber() && s.remedies == AnyRemedy:
		return s.numberAdvice(text)
	case s.times != nil:
		if advice := s.patternAdvice(text); advice != "" {
			return advice
		}
	}
	return s.expectation(text)
}

func (s *Scalar) numberAdvice(text []byte) string {
	const otherwise = " if that harms no other field, or make the column a string"
	grouped, comma := groupedDigits.FindSubmatch(text), decimalComma.Match(text) && !s.typ.Kind.IsInteger()
	switch {
	case comma && bytes.ContainsAny(text, ". "):
		return "; it has grouped digits and a decimal comma: add a rewrite for each" + otherwise
	case comma && grouped != nil:
		return `; the comma may be a decimal comma or may group digits: add a rewrite from "," to "." or to ""` + otherwise
	case comma:
		return `; it has a decimal comma: add a rewrite from "," to "."` + otherwise
	case grouped != nil:
		return fmt.Sprintf(`; its digits are grouped: add a rewrite from %s to ""%s`, show.Quote(grouped[2]), otherwise)
	}
	if number, ok := scalar.ParseNumber(text); ok && number.HasExponent {
		return "; an exponent may hide lost digits: if it does not, make the column a decimal or a double"
	}
	return ""
}

// patternAdvice proposes patterns that read text, or returns "".
func (s *Scalar) patternAdvice(text []byte) string {
	advice := "; set " + s.formatsProperty() + " to"
	if s.times.First() != "" {
		advice = "; " + s.formatsProperty() + " lacks the pattern"
	}
	patterns := timefmt.Guess(text, s.typ.Kind == Date)
	if len(patterns) == 0 && s.typ.Kind == Date {
		advice = "; it has a time of day, so make the column a timestamp and set " + timestampFormats + " to"
		patterns = timefmt.Guess(text, false)
	}
	switch len(patterns) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(`%s "%s"`, advice, patterns[0])
	default:
		return fmt.Sprintf(`%s "%s" if the day comes first, or "%s" if the month does`, advice, patterns[0], patterns[1])
	}
}

// expectation says what the type takes, where that is not obvious.
func (s *Scalar) expectation(text []byte) string {
	switch {
	case s.typ.Kind == Boolean && s.remedies != NoRemedy && len(text) == 1 && !s.shortBooleans && bytes.ContainsAny(text, "10tTfF"):
		return "; for 1, 0, t and f, set " + shortBooleans + " to true"
	case s.typ.Kind == Boolean:
		return ": expected true or false"
	case s.typ.Kind == Binary:
		return ": expected base64"
	case s.times == nil:
		return ""
	case s.remedies == NoRemedy && s.typ.Kind == Date:
		return ": expected yyyy-MM-dd"
	case s.remedies == NoRemedy:
		return ": expected ISO 8601, as in 2024-02-29T13:05:00"
	case s.times.First() != "":
		return fmt.Sprintf(": expected %s, or another form in %s", show.Quote([]byte(s.times.First())), s.formatsProperty())
	case s.typ.Kind == Date:
		return ": expected yyyy-MM-dd, or a pattern in " + dateFormats
	default:
		return ": expected yyyy-MM-dd HH:mm:ss, ISO 8601, or a pattern in " + timestampFormats
	}
}
