package pipeline

import (
	"slices"

	"github.com/streamserde/streamserde/internal/expr"
)

// A Step is what a row passes through between the two tables: a filter, a computed column, a projection.
type Step interface {
	// Apply calls emit for each row that comes of the record: never to drop it, or several times
	// to multiply it. It returns emit's first error. After a [*serde.BadRecord], nothing of the
	// input record is written, not even the rows that were emitted.
	Apply(in *expr.Record, emit func(*expr.Record) error) error
}

// chain returns a function that takes a record through the steps, and then to last.
func chain(steps []func() Step, last func(*expr.Record) error) func(*expr.Record) error {
	for _, makeStep := range slices.Backward(steps) {
		step, next := makeStep(), last
		last = func(r *expr.Record) error { return step.Apply(r, next) }
	}
	return last
}
