package pipeline

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// panicError words a panic that was just recovered. Any value but the runtime's own
// may hold a record's text.
func (p *Pipeline) panicError(value any) error {
	if _, isRuntime := value.(runtime.Error); !isRuntime && !p.Disclosure.Values {
		value = fmt.Sprintf("a %T, which --log-values shows", value)
	}
	return fmt.Errorf("a fault in a SerDe or in streamserde caused a panic: %v\n%s", value, debug.Stack())
}

// placePanic calls write, and adds the batch's place to any panic. The program still ends,
// because a sink that holds part of a row must not commit it.
func (p *Pipeline) placePanic(at Origin, write func() error) (err error) {
	returned := false
	func() {
		defer func() {
			if value := recover(); value != nil {
				err = p.stoppedAt(at, p.panicError(value))
			}
		}()
		err, returned = write(), true
	}()
	if !returned {
		panic(err) // within the deferred call, Go would print the first panic's value too
	}
	return err
}

func (p *Pipeline) stoppedAt(at Origin, err error) error {
	return fmt.Errorf("pipeline %s stopped at topic %s, partition %d, offset %d: %w", p.Name, at.Topic, at.Partition, at.Offset, p.disclose(err, at))
}
