package pipeline

import "errors"

// A FileSink is where a pipeline's rows go when they go to files. Each row comes as a
// message whose key is its folder. It is used by many goroutines at once.
type FileSink interface {
	// Admit returns a [*serde.BadRecord] for a row whose folder the sink could never make.
	Admit(row *Message) error

	// Store calls add for each row, with the encoder of the file that it belongs in.
	// The rows are of one input partition, and go into that partition's open batch.
	Store(rows []Message, add func(*FileEncoder, *Message) error) error
}

// A BatchStore is the side of a [FileSink] that delivery drives.
type BatchStore interface {
	// Take starts on an input partition, and notes what earlier owners have left.
	Take(partition int32) (Batches, error)
}

// Batches are the files of one input partition, which no reader sees until their
// batch is published. One batch is open at a time. No method runs beside a
// [FileSink.Store] of that partition.
type Batches interface {
	// Open begins a batch. The id is a file name that was never used before.
	Open(id string)
	// Filled reports whether the open batch has rows, and Due whether it is old or large enough.
	Filled() bool
	Due() bool
	// Seal completes the open batch and makes it durable.
	Seal() error
	// Publish shows a sealed batch, whoever sealed it. It may be repeated, also
	// by several processes at once, until Tidy.
	Publish(id string) error
	// Review settles the sealed batches that Take found and that are still hidden. It must
	// succeed before Tidy, which discards them. atRisk says why the rows of the offsets from
	// first up to end would then be lost, or returns nil if they would not.
	Review(atRisk func(first, end int64) error) error
	// Tidy removes what Take found and what Publish has left.
	Tidy() error
	// Release discards the open batch, and no other.
	Release()
}

var (
	// ErrBatchGone is wrapped by the error for an open batch that someone else has
	// discarded, as the partition's next owner does.
	ErrBatchGone = errors.New("the unfinished files were discarded")
	// ErrBatchMissing is wrapped by the error for a batch that cannot be published.
	ErrBatchMissing = errors.New("a committed batch is missing")
)
