package plain

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/streamserde/streamserde/serde"
)

var errNoMatch = errors.New("no match for the pattern")

// patternDecoder does the least that it can around regexp: keys are escaped once,
// and values go straight to the output.
func patternDecoder(pattern string, columns []serde.Field) (Converter, error) {
	matcher, err := regexp.Compile("(?s)^(?:" + pattern + ")$")
	if err != nil {
		return nil, err
	}
	if matcher.NumSubexp() != len(columns) {
		return nil, fmt.Errorf("the pattern has %d groups for %d columns", matcher.NumSubexp(), len(columns))
	}
	keys := keysOf(columns)
	return func(dst []byte, line string) ([]byte, error) {
		groups := matcher.FindStringSubmatchIndex(line)
		if groups == nil {
			return nil, errNoMatch
		}
		for i, key := range keys {
			dst = append(dst, key...)
			start, end := groups[2*i+2], groups[2*i+3]
			if start < 0 {
				dst = append(dst, "null"...)
			} else {
				dst = appendGroup(dst, columns[i].Type.Kind, line[start:end])
			}
		}
		return append(dst, '}'), nil
	}, nil
}

// Splitter returns a converter that cuts at a delimiter what a pattern would match.
func Splitter(columns []serde.Field, delimiter string) Converter {
	keys := keysOf(columns)
	return func(dst []byte, line string) ([]byte, error) {
		fields := strings.Split(line, delimiter)
		if len(fields) != len(keys) {
			return nil, errShape
		}
		for i, key := range keys {
			dst = appendGroup(append(dst, key...), columns[i].Type.Kind, fields[i])
		}
		return append(dst, '}'), nil
	}
}

// keysOf returns the JSON that goes before each column's value.
func keysOf(columns []serde.Field) [][]byte {
	keys, before := make([][]byte, len(columns)), "{"
	for i, column := range columns {
		keys[i], before = append(json.AppendEscape([]byte(before), column.Name, 0), ':'), ","
	}
	return keys
}

// appendGroup writes null for a number that is none, as Hive does.
func appendGroup(dst []byte, kind serde.Kind, text string) []byte {
	switch {
	case !kind.IsNumber():
		return json.AppendEscape(dst, text, 0)
	case kind.IsInteger():
		if n, err := asInt(text); err == nil {
			return strconv.AppendInt(dst, n, 10)
		}
	default:
		if x, err := asFloat(text); err == nil {
			return strconv.AppendFloat(dst, x, 'g', -1, 64)
		}
	}
	return append(dst, "null"...)
}
