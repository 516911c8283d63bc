package pipeline

import "github.com/streamserde/streamserde/serde"

// A MessageConverter converts one message at a time, as a [Worker] does for a pipeline
// with dead letters, and lends out what it would send. It is for one goroutine at a time.
type MessageConverter struct {
	lane  lane
	batch [1]Message
}

// An Outcome is what came of one message.
type Outcome struct {
	Outputs, DeadLetters []Message
	Changes              map[serde.Change]int64
}

// NewMessageConverter returns a converter that has no sink, and so no limit on an output's size but its table's.
func (c *Conversion) NewMessageConverter() *MessageConverter {
	return &MessageConverter{lane: newLane(&Pipeline{Conversion: c, OnError: DeadLetter, Output: anySize{}}, c)}
}

// Convert returns an outcome that lasts until the next call. An error is one that would stop a stream.
func (c *MessageConverter) Convert(m Message) (Outcome, error) {
	c.batch[0] = m
	if _, err := c.lane.fill(c.batch[:]); err != nil {
		return Outcome{}, err
	}
	return Outcome{c.lane.outbox.outputs, c.lane.outbox.rejected, c.lane.converter.changes}, nil
}

// anySize admits every message, for a lane that sends none.
type anySize struct{ Sink }

func (anySize) Admit(*Message) error { return nil }
