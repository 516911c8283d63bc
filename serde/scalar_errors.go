package serde

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/internal/codec/timefmt"
	"github.com/streamserde/streamserde/internal/support/show"
)

// valueError returns the error for text that is no value of the scalar's type.
func (s *Scalar) valueError(text []byte, cause error) error {
	typ, kind, value := &s.typ, s.typ.Kind, show.Quote(text)
	outOfRange, losesDigits := errors.Is(cause, scalar.ErrRange), errors.Is(cause, scalar.ErrFraction)
	ambiguous, _ := errors.AsType[*timefmt.AmbiguousError](cause)
	switch {
	case kind.IsString():
		return Bad(FaultValue, "%s has %d characters, too many for %s; widen the column or make it a string", value, utf8.RuneCount(text), typ)
	case outOfRange && kind.IsInteger():
		return Bad(FaultValue, "%s is outside the range of %s, -%s to %s; widen the column", value, typ, s.ints.NegMin, s.ints.Max)
	case outOfRange && kind.IsNumber():
		return Bad(FaultValue, "%s is too large for %s; widen the column", value, typ)
	case outOfRange && s.remedies == NoRemedy:
		return Bad(FaultValue, "%s is not in the calendar", value)
	case outOfRange && bytes.HasPrefix(text, []byte("0000-00-00")):
		return Bad(FaultValue, "%s is not in the calendar; if it stands for null, set serialization.null.format to it", value)
	case outOfRange:
		return Bad(FaultValue, "%s is not in the calendar%s", value, s.patternAdvice(bytes.Trim(text, " \t")))
	case errors.Is(cause, timefmt.ErrWeekday):
		return Bad(FaultValue, "%s names a weekday on which that date did not fall", value)
	case errors.Is(cause, timefmt.ErrCentury):
		return Bad(FaultValue, "%s could be in either century, as yy in %s reads only 2000 to 2068; make the column a string", value, s.formatsProperty())
	case errors.Is(cause, timefmt.ErrSkipped):
		return Bad(FaultValue, "%s is a time that the clocks skipped when they went forward; check the table's timezone", value)
	case errors.Is(cause, timefmt.ErrRepeated):
		return Bad(FaultValue, "%s is a time that the clocks showed twice when they went back; it needs an offset, or a timezone without daylight saving", value)
	case ambiguous != nil:
		return Bad(FaultValue, "%s %s; keep only one of them in %s", value, ambiguous, s.formatsProperty())
	case losesDigits && kind == Date:
		return Bad(FaultValue, "%s would lose its time of day as a date; make the column a timestamp", value)
	case losesDigits && kind == Timestamp:
		return Bad(FaultValue, "%s has more than the nine fraction digits of a timestamp", value)
	case losesDigits:
		return Bad(FaultValue, "%s would lose fraction digits as %s; use a decimal with a larger scale", value, typ)
	default:
		return Bad(FaultValue, "%s is not a valid %s%s", value, typ, s.advice(text))
	}
}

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
