// Package pipeline takes records through a table's chain, and decides what
// becomes of those that are bad. It knows nothing of Kafka.
//
//	read:   message -> framing -> charset -> rewrites -> SerDe -> row
//	write:  row -> SerDe -> rewrites, inverted -> charset -> framing -> message
//
// A [Table] and a [Conversion] are plans, made once and shared. A converter runs
// a conversion on one goroutine, and all records go through converter.convert.
// Start there, or at [Worker.Process]. The files are:
//
//	plans      table, framing, conversion, shape, digest; for people, describe and misreadings
//	a record   converter, reader, writer, readback, output
//	its steps  envelope, cutter, joiner, recordstart, claim, rewrite, fusion,
//	           addition, projection, stamp
//	topics     message, pipeline, worker, lane, delivery, refused, receipt, rewrap, meter, badlog, panic
//	a message  messageconverter (for an embedding program), viewer (for peek)
//	files in   fileconverter and fileblocks (for decode and encode), filemessages and
//	           filetape (for load); both read through filesource, filefooter, filetop,
//	           filekind and filecontainer
//	files out  staging, folders, packing, filesink, fileencoder, fileends
package pipeline
