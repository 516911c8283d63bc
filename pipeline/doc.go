// Package pipeline takes messages from one table through row steps to another, and decides what
// becomes of the records that are bad. It knows nothing of Kafka or of files.
//
// A [Conversion] is the plan, made once and shared. A [Converter] runs it on one goroutine, and
// every record of every command goes through [Converter.Convert]. A [Worker] does that for the
// pipelines of one topic, a batch at a time, and hands the results to their sinks.
//
// This package serves streamserde itself. Its API is not promised, and may change in any release.
package pipeline
