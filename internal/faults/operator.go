//go:build unix

package faults

import (
	"context"
	"fmt"
)

// OperatorKinds returns what an operator does to a running service. They are not for a trial with an archive.
func OperatorKinds() []Kind {
	return []Kind{
		operation("roll in a changed table", func(ctx context.Context, s *Step) error {
			s.config.tables++
			s.rollOut(ctx)
			return nil
		}),
		operation("roll in a renamed pipeline", func(ctx context.Context, s *Step) error {
			s.config.names++
			s.rollOut(ctx)
			return nil
		}),
	}
}

// operation returns a fault that ends the trial if it does not go as the manual says.
func operation(name string, do func(context.Context, *Step) error) Kind {
	return Kind{Name: name, Do: func(ctx context.Context, s *Step) {
		if err := do(ctx, s); err != nil {
			s.abandon(fmt.Errorf("%s: %w", name, err))
		}
	}}
}

// rollOut replaces the instances one at a time, so that old and new configs share the group.
func (s *Step) rollOut(ctx context.Context) {
	for _, slot := range s.Perm(len(s.fleet)) {
		s.stop(ctx, s.fleet[slot])
		s.roll()
		successor := s.fleet[slot]
		await(ctx, 2*s.Timeout, func() bool { return successor.hasExited() || successor.says("reading partition") })
		s.Hold(ctx, 0, 0.3)
	}
}
