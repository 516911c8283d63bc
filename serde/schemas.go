package serde

import (
	"context"
	"errors"
	"strconv"
)

// A SchemaRegistry keeps schemas by number, for formats whose messages carry one. It is
// for all goroutines at once, and remembers its answers. A call takes a few seconds at
// most. No error of its is a [*BadRecord], and a codec passes each on wrapped or as it
// is, since the caller knows which ones to wait out.
type SchemaRegistry interface {
	// Schema returns the text of an Avro schema, after those that it refers to.
	Schema(context.Context, SchemaID) ([]string, error)
	// ID returns the number of a schema that is about to be written with.
	ID(context.Context, Registration) (uint32, error)
	HasSubject(ctx context.Context, subject string) (bool, error)
	// IsEmpty reports whether the registry shows no subject at all.
	IsEmpty(context.Context) (bool, error)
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
