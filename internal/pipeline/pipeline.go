package pipeline

import "log/slog"

// OnError says what becomes of a bad record.
type OnError uint8

const (
	// DeadLetter sends it to the pipeline's dead letters.
	DeadLetter OnError = iota
	// Skip counts it and leaves it out.
	Skip
	// Stop delivers all that came before it, and ends the stream.
	Stop
)

// A Pipeline converts messages and sends them to a sink.
type Pipeline struct {
	Name       string
	Conversion *Conversion
	OnError    OnError

	Output      Sink
	Files       FileSink // in place of Output, for a conversion with [Options.ToFiles]
	DeadLetters Sink     // needed for [DeadLetter] only

	Meter      *Meter
	Log        *slog.Logger // nil for none
	Disclosure Disclosure
}
