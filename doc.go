// Package streamserde reads and writes the messages of a Hive table inside another
// program, with no broker and no command line.
//
// [LoadTable] or [ParseTable] gives a [Table]. Its [Decoder] turns a message into
// JSON rows, and its [Encoder] turns a JSON row into a message. Both treat a message as
// the run command does in a pipeline with dead letters, and allocate nothing for a good
// one of a text format once their buffers have grown. Importing this package
// registers all the built-in formats.
//
// # What is promised
//
// The names of this package stay compatible from one release to the next, as do those of
// [github.com/streamserde/streamserde/serde] and [github.com/streamserde/streamserde/cli]
// that the manual shows. See docs/reference/compatibility.md.
package streamserde
