// Package serde is the contract between streamserde and its formats.
//
// A [Format] compiles a [Table] into a [Codec]. The codec's decoders turn
// records into rows and its encoders turn rows into records. Every format meets
// only the [Row], so any one can be translated into any other, and none ever
// sees an offset.
//
// # Writing a format
//
// Call [Register] from an init function, and build a binary with package cli. Three small
// interfaces are all that a format must implement: [Codec], [Decoder] and [Encoder].
// [Table.Scalar] reads and writes values as text, [Bad] refuses a record and [Setting]
// a table. Package serdetest runs a format in tests.
//
// [RegisterFraming] adds a way to cut files and messages into records.
//
// # Optional interfaces
//
// A codec may also be a [Describer], [Delimited], [Multiline], a [Container] or
// [Registered]. A decoder or an encoder may be [Dated] or [Addressed], a decoder [HeaderFramed],
// and an encoder a [Gatherer]. One that wraps another has these only if it passes them on.
package serde

import "time"

// A Codec is a table compiled for one format. It is immutable and shared by all
// goroutines; each takes a decoder or an encoder of its own.
type Codec interface {
	NewDecoder() Decoder

	// NewEncoder fails, with a [*SettingError], for a table that can be read
	// but not written.
	NewEncoder() (Encoder, error)
}

// A Decoder turns records into rows.
type Decoder interface {
	// Decode adds the rows of one record to rows: one for a text format, any
	// number for a container. The rows may borrow from record and from the
	// decoder, and are used before its next call. It must not change record.
	//
	// A [*BadRecord] sets the record aside, with any rows that it has added,
	// and the stream goes on. Any other error stops the stream, and is logged
	// as it is, so it must not quote the record.
	Decode(record []byte, rows *Rows) error
}

// An Encoder turns rows into records.
type Encoder interface {
	// Encode appends the record for row to dst, with no line end. A format that
	// gathers many rows into one output copies what it needs, and may append
	// nothing until Flush. Errors are as for [Decoder.Decode]; after one, the
	// caller drops whatever was appended.
	Encode(dst []byte, row *Row) ([]byte, error)

	// Flush appends whatever completes the output for the rows encoded since
	// the last call. A format that writes a record for each row returns dst.
	Flush(dst []byte) ([]byte, error)
}

// Delimited is implemented by a codec whose records are fields between
// delimiters. It lets a rewrite tell its own delimiters from those in the data.
type Delimited interface {
	// FieldDelimiter returns the delimiter, and the byte that escapes it or nil.
	FieldDelimiter() (delimiter, escape []byte)
}

// Multiline is implemented by a codec whose records can hold line breaks.
type Multiline interface {
	// Continues reports whether a record goes on after line, which has no line
	// end. Open says that an earlier line of the same record went on into it.
	Continues(line []byte, open bool) bool
}

// Dated is implemented by a decoder or an encoder whose records leave part of a time unsaid, as
// a classic syslog line does its year.
type Dated interface {
	// SetTime says when the records that follow were written, at about the latest:
	// their message's timestamp, or their file's. The zero time, as at the start, means now.
	SetTime(written time.Time)
}

// Describer is implemented by a codec that has more to say of its table.
type Describer interface {
	Describe() Description
}

// A Description is what describe and check show of a codec.
type Description struct {
	// Details are the settings in effect, defaults included.
	Details []Detail
	// Departures are the ways in which Hive would treat this table's data
	// differently, a short sentence each.
	Departures []string
	// Warnings are about settings that are doubtful without being wrong.
	Warnings []*SettingError
}

// A Detail is a setting, named and shown for people.
type Detail struct{ Name, Value string }

// Retyper is implemented by a codec whose rows have other types than the table
// declares, as with Hive's CSV SerDe, to which every column is a string.
type Retyper interface {
	RowColumns() []Field
}
