package infer

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/config/preset"
	"github.com/streamserde/streamserde/internal/table"
)

// untagged is a line that begins as a syslog daemon's may, but names no program.
// Any log with ISO times has such lines, and the ready table would read them.
var untagged = regexp.MustCompile(`^\d{4}-\S+ \S+ \S*[^:\s]( |$)`)

var timeOfDay = regexp.MustCompile(`\d\d:\d\d:\d\d|\d{10}|^<\d+>`)

// mayBeLog saves compiling the ready tables: each has a time, and spaces or tabs between its fields.
func mayBeLog(line string) bool {
	return len(strings.Fields(line)) > 2 && timeOfDay.MatchString(line) && !strings.Contains(line, "\x01")
}

// tryPresets proposes the ready table that reads most of the sample, if that is most of it.
func (g *guess) tryPresets() bool {
	const enough = 0.7
	if lines := filledLines(g.sample.heads()...); every(lines, untagged.MatchString) || !slices.ContainsFunc(lines, mayBeLog) {
		return false
	}
	best, bestShare := *g.Table, 0.0
	for _, name := range preset.Names() {
		candidate := *g.Table
		candidate.Preset, candidate.Overrides = name, maps.Clone(g.Properties)
		candidate.Definition, _ = preset.Lookup(name)
		if candidate.Properties[headerCount] != "" && !every(g.sample.texts(), func(text string) bool { return strings.HasPrefix(text, "#") }) {
			candidate.Overrides[headerCount] = "0"
		}
		candidate.Name = g.Name
		maps.Copy(candidate.Properties, candidate.Overrides)
		if share := g.sample.shareOfHeads(candidate.Definition); share > bestShare {
			best, bestShare = candidate, share
		}
	}
	if bestShare < enough {
		return false
	}
	*g.Table = best
	g.note("The sample is in the well-known format %s.", g.Preset)
	if g.Properties["timestamp.year"] != "" {
		g.note("A time with no year gets it from the time of its file or message, which is wrong for a copy of an old log. Set timestamp.year for those.")
	}
	return true
}

// shareOfHeads returns the share of the first records that a table reads.
func (s *Sample) shareOfHeads(definition table.Definition) float64 {
	table, err := table.Compile(definition)
	if err != nil {
		return 0
	}
	var heads Sample
	for _, text := range s.heads() {
		raw, _ := s.charset.Bytes(strings.ReplaceAll(text, "\n", s.lineEnd))
		heads.files = append(heads.files, &file{raw: raw})
	}
	trial, err := heads.read(table)
	if err != nil {
		return 0
	}
	return float64(trial.Rows) / float64(max(trial.Rows+trial.Bad, 1))
}
