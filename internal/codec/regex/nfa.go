package regex

import (
	"regexp/syntax"
	"slices"
)

// A nfa simulates the pattern's NFA, following every path a character at a time.
// It visits an instruction at most once for each character, so its time is
// linear in the text.
type nfa struct {
	prog    *syntax.Prog
	waiting []path   // the paths that can go no further at this position
	pending []path   // the paths still to be followed at this position
	visited []uint64 // for each instruction, the last round that reached it
	round   uint64
}

// A path is one way through the pattern so far.
type path struct {
	pc uint32
	// bracket is the last that the path passed: 2k opens group k, 2k+1 closes
	// it, and 0 is none.
	bracket uint32
}

func newNFA(prog *syntax.Prog) *nfa {
	return &nfa{prog: prog, visited: make([]uint64, len(prog.Inst))}
}

// closure follows the pending paths as far as they go without a character. They
// wait at assertions that context does not satisfy.
func (w *nfa) closure(context syntax.EmptyOp) {
	w.round++
	w.waiting = w.waiting[:0]
	slices.Reverse(w.pending) // a stack, with the preferred path on top
	for len(w.pending) > 0 {
		p := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		if w.visited[p.pc] == w.round {
			continue
		}
		w.visited[p.pc] = w.round
		switch inst := &w.prog.Inst[p.pc]; {
		case inst.Op == syntax.InstAlt, inst.Op == syntax.InstAltMatch:
			w.pending = append(w.pending, path{inst.Arg, p.bracket}, path{inst.Out, p.bracket})
		case inst.Op == syntax.InstCapture:
			w.pending = append(w.pending, path{inst.Out, inst.Arg})
		case inst.Op == syntax.InstNop, inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^context == 0:
			w.pending = append(w.pending, path{inst.Out, p.bracket})
		default:
			w.waiting = append(w.waiting, p)
		}
	}
}

// step moves the waiting paths over r, and reports whether any could take it.
func (w *nfa) step(r rune) bool {
	for _, p := range w.waiting {
		if inst := &w.prog.Inst[p.pc]; inst.MatchRune(r) { // false for an instruction that takes no character
			w.pending = append(w.pending, path{inst.Out, p.bracket})
		}
	}
	return len(w.pending) > 0
}
