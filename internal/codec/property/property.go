// Package property reads a table's properties as words, flags and numbers, so that
// all formats accept the same spellings and word their mistakes alike.
package property

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

// A Reader gathers mistakes, so that they are reported together. For a property
// that is absent or wrong, each method gives the usual value.
type Reader struct {
	values   map[string]string
	mistakes []error
}

// NewReader starts on a table's properties.
func NewReader(values map[string]string) *Reader { return &Reader{values: values} }

// Err returns the mistakes so far, each a [*serde.SettingError].
func (r *Reader) Err() error { return errors.Join(r.mistakes...) }

// Read gives what parse makes of a property. Expected says what parse takes.
func Read[T any](r *Reader, key string, usual T, expected string, parse func(text string) (_ T, ok bool)) T {
	text, isSet := r.values[key]
	if !isSet {
		return usual
	}
	value, ok := parse(text)
	if !ok {
		r.mistakes = append(r.mistakes, serde.Setting(key, "expected %s, found %q", expected, text))
		return usual
	}
	return value
}

// Choose gives the choice that a property names in any letter case. The names are in lower case.
func Choose[T any](r *Reader, key string, usual T, expected string, choices map[string]T) T {
	return Read(r, key, usual, expected, func(text string) (T, bool) {
		choice, known := choices[strings.ToLower(text)]
		return choice, known
	})
}

// Word gives one of two or more lower-case words, of which the first is the usual one.
func (r *Reader) Word(key string, words ...string) string {
	last := len(words) - 1
	return Read(r, key, words[0], strings.Join(words[:last], ", ")+" or "+words[last], func(text string) (string, bool) {
		word := strings.ToLower(text)
		return word, slices.Contains(words, word)
	})
}

// Flag reads true or false.
func (r *Reader) Flag(key string, usual bool) bool {
	return Choose(r, key, usual, "true or false", map[string]bool{"true": true, "false": false})
}

// Int reads a whole number from least to most. Spaces may stand around it, as in Hadoop.
func (r *Reader) Int(key string, usual, least, most int) int {
	return Read(r, key, usual, "a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most), func(text string) (int, bool) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		return n, err == nil && least <= n && n <= most
	})
}
