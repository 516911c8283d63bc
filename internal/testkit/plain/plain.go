// Package plain is the benchmark's peer in plain Go. It converts the workloads as a
// Go programmer would for one known table: with Split or regexp, strconv, a struct
// and segmentio's JSON.
package plain

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/streamserde/streamserde/serde"
)

const null = `\N`

// A Converter appends what one line becomes to dst.
type Converter func(dst []byte, line string) ([]byte, error)

// Decoder returns the converter from a table's text to JSON. It takes any regex
// table, and the delimited workloads by their names.
func Decoder(table serde.Table) (Converter, error) {
	if pattern := table.Properties["input.regex"]; pattern != "" {
		return patternDecoder(pattern, table.Columns)
	}
	return byName(table, map[string]Converter{"orders": decodeOrders, "nested": decodeNested, "pipes": decodePipes})
}

// Encoder returns the converter from JSON to the text of a delimited workload.
func Encoder(table serde.Table) (Converter, error) {
	return byName(table, map[string]Converter{"orders": encodeOrders, "nested": encodeNested, "pipes": encodePipes})
}

func byName(table serde.Table, converters map[string]Converter) (Converter, error) {
	if convert, found := converters[table.Name]; found {
		return convert, nil
	}
	return nil, fmt.Errorf("no plain Go converter is written for table %s", table.Name)
}

// File converts each line of in.
func (convert Converter) File(in io.Reader, out io.Writer) error {
	const size = 1 << 16
	lines, buffered := bufio.NewScanner(in), bufio.NewWriterSize(out, size)
	lines.Buffer(make([]byte, size), size)
	var result []byte
	for number := 1; lines.Scan(); number++ {
		var err error
		if result, err = convert(result[:0], lines.Text()); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		result = append(result, '\n')
		_, _ = buffered.Write(result) // Flush reports a failure
	}
	return errors.Join(lines.Err(), buffered.Flush())
}
