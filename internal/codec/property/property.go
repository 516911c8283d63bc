// Package property reads a table's properties as words, flags and numbers, so that
// all formats accept the same spellings and report mistakes alike.
package property

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// A Reader gathers mistakes, so that they are reported together. For a property
// that is absent or wrong, each method returns the default.
type Reader struct {
	values   map[string]string
	mistakes []error
}

// NewReader returns a reader of a table's properties.
func NewReader(values map[string]string) *Reader { return &Reader{values: values} }

// Err returns the mistakes so far, each a [*serde.SettingError].
func (r *Reader) Err() error { return errors.Join(r.mistakes...) }

// Read parses a property. Expected describes the accepted values, for the error.
func Read[T any](r *Reader, key string, byDefault T, expected string, parse func(text string) (_ T, ok bool)) T {
	text, isSet := r.values[key]
	if !isSet {
		return byDefault
	}
	value, ok := parse(text)
	if !ok {
		r.mistakes = append(r.mistakes, serde.Setting(key, "expected %s, found %q", expected, text))
		return byDefault
	}
	return value
}

// Choose gives the choice that a property names in any letter case. The names are in lower case.
func Choose[T any](r *Reader, key string, byDefault T, expected string, choices map[string]T) T {
	return Read(r, key, byDefault, expected, func(text string) (T, bool) {
		choice, known := choices[strings.ToLower(text)]
		return choice, known
	})
}

// Word reads one of two or more lower-case words, of which the first is the default.
func (r *Reader) Word(key string, words ...string) string {
	return Read(r, key, words[0], show.OneOf(words), func(text string) (string, bool) {
		word := strings.ToLower(text)
		return word, slices.Contains(words, word)
	})
}

// Flag reads true or false.
func (r *Reader) Flag(key string, byDefault bool) bool {
	return Choose(r, key, byDefault, "true or false", map[string]bool{"true": true, "false": false})
}

// Int reads a whole number from least to most. Spaces may stand around it, as in Hadoop.
func (r *Reader) Int(key string, byDefault, least, most int) int {
	return Read(r, key, byDefault, "a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most), func(text string) (int, bool) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		return n, err == nil && least <= n && n <= most
	})
}
