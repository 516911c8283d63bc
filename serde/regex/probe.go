package regex

import (
	"bytes"
	"fmt"
	"math/rand/v2"

	"github.com/streamserde/streamserde/internal/codec/regex"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

const (
	// probes is how many records are made up to try a format string on.
	probes = 180
	// probeSteps is the backtracker's budget for each of them.
	probeSteps = 100_000
)

// A failedProbe is a record that the pattern reads, and what a layout made of it.
type failedProbe struct{ read, written []byte }

// checkFormat returns a warning if the format string and the pattern disagree.
// One that fails only for some values is left to the check of each row.
func (c *codec) checkFormat() *serde.SettingError {
	if c.parts == nil {
		return nil
	}
	pattern := c.pattern.WithSteps(min(c.options.Steps, probeSteps))
	failure := c.probe(pattern, c.parts)
	if failure == nil {
		return nil
	}
	advice := "make the two agree"
	if derived, err := c.derive(); err == nil {
		advice = "remove it, and the layout is derived from " + c.key
		for _, s := range []style{{}, {filled: true}} {
			if parts := derived.flatten(nil, nil, s); c.probe(pattern, parts) == nil {
				advice = fmt.Sprintf("use `%s`, or %s", show.Line(formatString(parts)), advice)
				break
			}
		}
	}
	return &serde.SettingError{Key: keyFormat, Problem: fmt.Sprintf("writes records that %s cannot read back: the row of %s would be written as %s; %s",
		c.key, show.Quote(failure.read), show.Quote(failure.written), advice)}
}

// probe reads made-up records and writes their groups with parts. It returns
// nil if any comes back the same, or if too few could be made up to tell.
func (c *codec) probe(pattern *regex.Pattern, parts []part) *failedProbe {
	random, matcher := rand.New(rand.NewPCG(1, 1)), pattern.NewMatcher() //nolint:gosec // the verdict must be the same every time
	read := func(record []byte) (values [][]byte) {
		groups := make([]regex.Span, pattern.Groups())
		if matched, _ := matcher.Match(record, groups); !matched {
			return nil
		}
		values = make([][]byte, len(c.columns))
		for i, group := range groups[:min(len(groups), len(values))] {
			if group.TookPart() {
				values[i] = append([]byte{}, record[group.Start:group.End]...)
			}
		}
		return values
	}
	var first *failedProbe
	failures, coincidences := 0, 0
	shapes := shapesFor(parts)
	for i := range probes {
		record := pattern.Sample(random, shapes[i%len(shapes)])
		values := read(record)
		if values == nil {
			continue
		}
		written, same := c.rewrite(parts, values, read)
		switch {
		case !same:
			failures++
			if first == nil {
				first = &failedProbe{record, written}
			}
		case hasDuplicates(values): // equal values would hide swapped columns
			coincidences++
		default:
			return nil
		}
	}
	if failures < probes/10 || coincidences >= probes/20 {
		return nil
	}
	return first
}

// shapesFor includes the extremes, which chance would never reach in a wide
// table: no nulls or all, and values too short to cut or too long to pad.
func shapesFor(parts []part) (shapes []regex.SampleOptions) {
	widest := 0
	for _, p := range parts {
		widest = max(widest, p.valueFormat.width)
	}
	for _, run := range []int{0, 1, widest} {
		shapes = append(shapes, regex.SampleOptions{Run: run, Full: true}, regex.SampleOptions{Run: run, Bare: true}, regex.SampleOptions{Run: run})
	}
	return shapes
}

// rewrite reports whether values come back with any spelling of null.
func (c *codec) rewrite(parts []part, values [][]byte, read func([]byte) [][]byte) (written []byte, same bool) {
	for _, null := range []string{"", "-", c.marker} {
		var fits bool
		if written, fits = fill(parts, values, null); !fits || sameValues(values, read(written), null) {
			return written, true
		}
	}
	return written, false
}

func hasDuplicates(values [][]byte) bool {
	seen := map[string]bool{}
	for _, value := range values {
		if len(value) > 0 && seen[string(value)] {
			return true
		}
		seen[string(value)] = true
	}
	return false
}

// fill writes texts, of which nil is null. It gives up on a very long record.
func fill(parts []part, values [][]byte, null string) (record []byte, ok bool) {
	for _, p := range parts {
		switch {
		case len(record)+p.valueFormat.width > probeSteps:
			return nil, false
		case !p.isColumn():
			record = append(record, p.literal...)
		case values[p.column] == nil:
			record = p.valueFormat.append(record, []byte(null))
		default:
			record = p.valueFormat.append(record, values[p.column])
		}
	}
	return record, true
}

// sameValues overlooks padding, which some types and lengths make harmless.
func sameValues(want, got [][]byte, null string) bool {
	for i := range got {
		text := bytes.Trim(got[i], " ")
		if !bytes.Equal(bytes.Trim(want[i], " "), text) && (want[i] != nil || string(text) != null) {
			return false
		}
	}
	return got != nil
}
