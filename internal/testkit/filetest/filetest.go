// Package filetest helps to test the formats that have files of their own.
package filetest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/json"
	"github.com/streamserde/streamserde/serde/serdetest"
)

// Table takes a Hive column list, and then properties and their values in turn.
func Table(tb testing.TB, format, columns string, properties ...string) serde.Table {
	tb.Helper()
	table := serde.Table{SerDe: format, Columns: serdetest.Columns(tb, columns), Properties: map[string]string{}}
	for pair := range slices.Chunk(properties, 2) {
		table.Properties[pair[0]] = pair[1]
	}
	return table
}

// Section wraps a file's bytes for [serde.Container.OpenFile].
func Section(file []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))
}

// Write returns a file of JSON rows, and the errors for those that were left out of it.
func Write(c serde.Container, columns []serde.Field, lines []string) (file []byte, refused []error, err error) {
	source, sourceErr := json.Rows(&serde.Table{Columns: columns}, false)
	encoder, err := c.NewFileEncoder()
	if err = errors.Join(sourceErr, err); err != nil {
		return nil, nil, err
	}
	decoder := source.NewDecoder()
	var rows serde.Rows
	for _, line := range lines {
		rows.Reset()
		if err = decoder.Decode([]byte(line), &rows); err == nil {
			file, err = encoder.Encode(file, rows.All()[0])
		}
		if err != nil {
			refused = append(refused, err)
		}
	}
	file, err = encoder.Flush(file)
	return file, refused, err
}

// Visit gives each of a file's rows, with the error for a bad one, for as long as visit
// asks for more. It returns the error that ended the file early.
func Visit(c serde.Container, file []byte, visit func(row *serde.Row, bad error) (more bool)) error {
	reader, err := c.OpenFile(Section(file))
	if err != nil {
		return err
	}
	for row := new(serde.Row); ; row.Reset() {
		err := reader.ReadRow(row)
		switch _, isBad := errors.AsType[*serde.BadRecord](err); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !isBad:
			return err
		case !visit(row, err):
			return nil
		}
	}
}

// Read returns a line for each of a file's first rows: its JSON, or "bad: " and the
// error for it. Most bounds them, as a damaged file may claim any number.
func Read(c serde.Container, columns []serde.Field, file []byte, most int) (lines []string, err error) {
	target, err := json.Rows(&serde.Table{Columns: columns}, false)
	if err != nil {
		return nil, err
	}
	printer, err := target.NewEncoder()
	if err != nil {
		return nil, err
	}
	err = Visit(c, file, func(row *serde.Row, bad error) bool {
		if bad != nil {
			lines = append(lines, "bad: "+bad.Error())
		} else if line, err := printer.Encode(nil, row); err == nil {
			lines = append(lines, string(line))
		} else {
			panic(err) // even a damaged file must give rows that match the columns
		}
		return len(lines) < most
	})
	return lines, err
}

// WantError fails the test unless err holds the words.
func WantError(tb testing.TB, err error, words string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		tb.Errorf("got the error %v, want one that says %q", err, words)
	}
}
