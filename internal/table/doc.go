// Package table compiles a table's definition into the chain between its bytes and its rows.
//
//	read:   message -> framing -> charset -> rewrites -> SerDe -> row
//	write:  row -> SerDe -> rewrites, inverted -> charset -> framing -> message
//
// A [Table] is immutable and shared. Each goroutine takes its own [Cutter], which does
// the framing, and its own [Reader] and [Writer], which do the rest.
package table
