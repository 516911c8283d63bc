package infer

import (
	"fmt"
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

// keyNames gives each key a name that no other has. A mapping holds at every depth, so
// they are unique over the whole table.
type keyNames struct {
	byKey map[string]string
	taken set
}

func (g *guess) matchExactCase() {
	g.keyNames = &keyNames{byKey: map[string]string{}, taken: set{}}
	g.SerDe, g.Properties["case.insensitive"] = "org.openx.data.jsonserde.JsonSerDe", "false" // Hive's own cannot
	g.note("Some keys differ only in letter case, so keys are matched exactly. The mapping properties say which key each name stands for.")
}

// nameOfKey returns the name of a key's column or member, and maps it if need be.
func (g *guess) nameOfKey(key string) string {
	names := g.keyNames
	if names == nil {
		return key
	}
	if name, isKnown := names.byKey[key]; isKnown {
		return name
	}
	name := key
	for n := 2; names.taken.has(foldName(name)); n++ {
		name = fmt.Sprintf("%s_%d", key, n)
	}
	names.byKey[key], names.taken[foldName(name)] = name, true
	if lower := strings.ToLower(name); lower != key {
		g.Properties["mapping."+lower] = key
	}
	return name
}
