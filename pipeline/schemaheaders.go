package pipeline

import (
	"slices"
	"strings"
)

// Confluent's serializers may put a schema's id in these headers, and Apicurio's in those that
// begin with these prefixes. Their readers trust a header over the bytes that it describes.
const (
	valueSchemaHeader, keySchemaHeader     = "__value_schema_id", "__key_schema_id"
	apicurioValuePrefix, apicurioKeyPrefix = "apicurio.value.", "apicurio.key."
)

// dropSchemaHeaders takes from an output the headers that describe its input's value, and
// those that describe a key that it has replaced.
func (m *Message) dropSchemaHeaders() {
	isStale := func(h Header) bool {
		return h.Key == valueSchemaHeader || strings.HasPrefix(h.Key, apicurioValuePrefix) ||
			m.Rekeyed && (h.Key == keySchemaHeader || strings.HasPrefix(h.Key, apicurioKeyPrefix))
	}
	if slices.ContainsFunc(m.Headers, isStale) {
		m.Headers = slices.DeleteFunc(slices.Clone(m.Headers), isStale) // the input's are shared
	}
}
