package pipeline

// A FileSink is where a pipeline's rows go when they go to files. Each row comes as a
// message whose key is its folder. It is used by many goroutines at once.
type FileSink interface {
	// Admit returns a [*serde.BadRecord] for a row whose folder the sink could never make.
	Admit(row *Message) error

	// Store calls add for each row, with the encoder of the file that it belongs in.
	// The rows are of one input partition, and go into that partition's open batch.
	Store(rows []Message, add func(*FileEncoder, *Message) error) error
}
