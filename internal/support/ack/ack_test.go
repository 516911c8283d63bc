package ack

import (
	"errors"
	"io"
	"slices"
	"testing"
)

func TestAGroupReportsItsFirstFailureOnceAllAreAnswered(t *testing.T) {
	var outcomes []error
	g := NewGroup(func(err error) { outcomes = append(outcomes, err) })
	for _, answer := range []error{nil, io.EOF, io.ErrClosedPipe} {
		g.Add()
		g.Done(answer)
	}
	g.Add()
	if isLast, _ := g.Release(); isLast || len(outcomes) > 0 {
		t.Fatalf("it finished with a write pending: %v", outcomes)
	}
	g.Done(nil)
	if !slices.Equal(outcomes, []error{io.EOF}) {
		t.Errorf("got %v", outcomes)
	}
}

func TestTheLastReleaseTakesTheOutcome(t *testing.T) {
	g := NewGroup(func(error) { t.Error("the function was called") })
	g.Add()
	g.Done(io.EOF)
	if isLast, err := g.Release(); !isLast || !errors.Is(err, io.EOF) {
		t.Errorf("got %t and %v", isLast, err)
	}
}
