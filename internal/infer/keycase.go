package infer

import (
	"maps"
	"slices"
	"strings"
)

// Keys of one JSON object may differ only in letter case, but a table's names may not.
// Such a table has to match keys exactly, and map a distinct name to each.

// nestsCaseClash reports whether a struct within s has such keys. A map keeps them apart anyway.
func (s *jsonStats) nestsCaseClash() bool {
	inner := slices.Collect(maps.Values(s.members))
	if s.element != nil {
		inner = append(inner, s.element)
	}
	return slices.ContainsFunc(inner, func(s *jsonStats) bool { return s.hasCaseClash && !s.isMap() || s.nestsCaseClash() })
}

func (g *guess) matchExactCase() {
	g.keyNames = map[string]string{}
	g.SerDe, g.Properties["case.insensitive"] = "org.openx.data.jsonserde.JsonSerDe", "false" // Hive's own cannot
	g.note("Some keys differ only in letter case, so keys are matched exactly. The mapping properties say which key each name stands for.")
}

// nameOfKey returns the name of a key's column or member, and maps it if need be. A mapping
// holds at every depth, so the names are unique over the whole table.
func (g *guess) nameOfKey(key string) string {
	if g.keyNames == nil {
		return key
	}
	if name, isKnown := g.keyNames[key]; isKnown {
		return name
	}
	name := g.uniqueName(key)
	g.keyNames[key] = name
	if lower := strings.ToLower(name); lower != key {
		g.Properties["mapping."+lower] = key
	}
	return name
}
