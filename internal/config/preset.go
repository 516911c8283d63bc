package config

import (
	"fmt"
	"slices"

	"github.com/streamserde/streamserde/internal/config/preset"
	"github.com/streamserde/streamserde/serde"
)

// LoadPreset returns a config of one ready table, under its own name.
func LoadPreset(name string, override Override) (*Config, error) {
	if !slices.Contains(preset.Names(), name) {
		return nil, unknownPreset(name)
	}
	source := fmt.Appendf(nil, "tables: {%s: {preset: %[1]s}}", name)
	return load(func(string) ([]byte, error) { return source, nil }, "--preset "+name, override)
}

func unknownPreset(name string) error {
	return fmt.Errorf("unknown ready table %q; %s", name, propose(name, preset.Names()))
}

// applyPreset fills in what the config leaves to a ready table.
func (l *loader) applyPreset(t *tableInProgress, key placed[string]) {
	ready, _ := preset.Lookup(key.value)
	if !t.has("serde") {
		t.SerDe = ready.SerDe
	}
	if !t.has("columns") {
		t.Columns = ready.Columns
	}
	for name, value := range ready.Properties {
		if _, overridden := t.properties[name]; !overridden {
			t.Properties[name] = value
		}
	}
	if t.Mode == serde.Hive {
		l.warn(key.at, "Hive cannot read all of this table's times and nulls; use strict mode to keep them")
	}
}
