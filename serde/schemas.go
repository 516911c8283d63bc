package serde

import (
	"errors"
	"strconv"
)

// A SchemaRegistry keeps schemas by number, for formats whose messages carry one. It is
// for all goroutines at once, and remembers its answers. A call takes a few seconds at
// most. No error of its is a [*BadRecord], and a codec passes each on wrapped or as it
// is, since the caller knows which ones to wait out.
type SchemaRegistry interface {
	// Schema returns the text of an Avro schema, after those that it refers to.
	Schema(id uint32) ([]string, error)
	// ID returns the number of a schema that is about to be written with.
	ID(Registration) (uint32, error)
	HasSubject(subject string) (bool, error)
}

// A SchemaFinder is a registry that also knows contexts and GUIDs.
type SchemaFinder interface {
	SchemaRegistry
	// FindSchema is Schema for any id that a message can carry.
	FindSchema(SchemaID) ([]string, error)
	// IsEmpty reports whether the registry shows no subject at all.
	IsEmpty() (bool, error)
}

// A SchemaID is a message's name for its schema: a GUID, or else a number.
type SchemaID struct {
	Subject string // of the message's topic, which says in what context a number counts
	Number  uint32
	GUID    string
}

func (id SchemaID) String() string {
	if id.GUID != "" {
		return id.GUID
	}
	return strconv.FormatUint(uint64(id.Number), 10)
}

// ErrUnknownSchema is wrapped by the error for an id under which a registry gives no Avro schema,
// though nothing is wrong with the registry or the login.
var ErrUnknownSchema = errors.New("the registry has no Avro schema")

// A Registration is a schema's place in a registry.
type Registration struct {
	Subject, Schema string
	MayAdd          bool // the schema is registered if the subject lacks it
}

// Registered is implemented by a codec that may use [Table.Registry].
type Registered interface {
	// Registration returns what writing to a topic asks of the registry.
	Registration(topic string) (_ Registration, usesRegistry bool)
}

// HeaderFramed is implemented by a decoder whose messages may name their schema in a header.
type HeaderFramed interface {
	// SetSchemaHeader gives the header __value_schema_id of the message that follows, or nil.
	SetSchemaHeader(value []byte)
}

// Addressed is implemented by a decoder or an encoder that needs to know its topic.
type Addressed interface {
	SetTopic(topic string)
}
