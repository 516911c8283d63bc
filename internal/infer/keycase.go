package infer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Twins are keys of one JSON object that differ only in letter case. A table's names
// cannot, so it has to match keys exactly, and map a name of its own to each.

// nestsTwins reports whether a struct within s has twins. A map keeps them apart as it is.
func (s *shape) nestsTwins() bool {
	inner := slices.Collect(maps.Values(s.members))
	if s.element != nil {
		inner = append(inner, s.element)
	}
	return slices.ContainsFunc(inner, func(s *shape) bool { return s.hasTwins && !s.isMap() || s.nestsTwins() })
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
