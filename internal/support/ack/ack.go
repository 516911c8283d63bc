// Package ack joins the acknowledgements of several writes into one.
package ack

import "sync"

// A Group calls a function once, when all its writes are answered, with their first failure.
// Whoever makes it counts as one write, so that it cannot finish while more are being added.
type Group struct {
	mu      sync.Mutex
	pending int
	err     error
	done    func(error)
}

// NewGroup returns a group whose maker must call [Group.Done] or [Group.Release] after the last [Group.Add].
func NewGroup(done func(error)) *Group { return &Group{pending: 1, done: done} }

// Add counts a write, which must call [Group.Done].
func (g *Group) Add() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pending++
}

// Done takes a write's answer, on any goroutine.
func (g *Group) Done(err error) {
	if isLast, failure := g.answer(err); isLast {
		g.done(failure)
	}
}

// Release is Done for a maker that would rather go on by itself if no write is pending.
// It then returns true and the outcome, and the group's function is never called.
func (g *Group) Release() (isLast bool, failure error) { return g.answer(nil) }

func (g *Group) answer(err error) (isLast bool, failure error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.err == nil {
		g.err = err
	}
	g.pending--
	return g.pending == 0, g.err
}
