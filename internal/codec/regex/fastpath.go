package regex

import "github.com/streamserde/streamserde/internal/codec/scan"

// planFirstWay gives the first segment as moves that make each choice as Java tries it
// first, passing over only what fails at the next byte or literal. So where they get
// through, which for most tables is every record, theirs is Java's match.
func (p *plan) planFirstWay() {
	moves := make([]scan.MatchOp, len(p.steps))
	at := func(pc int) *scan.MatchOp {
		for p.steps[pc].kind == stepJump {
			pc = p.steps[pc].target
		}
		if p.steps[pc].kind == stepEnd {
			return nil
		}
		return &moves[pc]
	}
	// Backwards, so that a bracket can join the move after it.
	for pc := p.segments[0].end - 1; pc >= 0; pc-- {
		st, m := &p.steps[pc], &moves[pc]
		start, end := scan.Slots(st.group)
		if st.kind == stepRun || st.kind == stepOpen {
			p.wayGroups = max(p.wayGroups, st.group+1)
		}
		switch st.kind {
		case stepFork:
			*m = scan.ForkOp(st.next)
			m.Next, m.Other = at(pc+1), at(st.target)
		case stepLiteral:
			*m = literalMoves(st.literal, at(pc+1))
		case stepRun:
			if *m = st.runMove(at(pc + 1)); p.isTrimmed(pc) {
				*m = scan.TrimOp(st.class.min, new(firstBytes(p.steps[pc+1].class.set)))
				m.Next = at(pc + 1)
			}
			m.Start, m.End = start, end
		case stepOpen, stepClose:
			if *m = literalMoves("", at(pc+1)); m.Next == &moves[pc+1] && m.Next.Start == scan.NoSlot {
				*m = *m.Next
			}
			if m.Start = start; st.kind == stepClose {
				m.Start = end
			}
		case stepBoundary: // no move can test one, so this way fails: no record has this byte
			*m = scan.LiteralOp("\xff")
		default:
		}
	}
	p.way = at(0)
}

// isTrimmed reports whether a run and the next end the pattern as (.*?)\s* does. Trying
// the first one's ends in turn would come to where the second's last stretch begins.
func (p *plan) isTrimmed(pc int) bool {
	if len(p.segments) > 1 || pc+2 != p.segments[0].end {
		return false
	}
	rest, space := &p.steps[pc], &p.steps[pc+1]
	return rest.lazy && rest.literal == "" && len(rest.class.stops) == 0 &&
		space.kind == stepRun && space.literal == "" && space.class.min == 0 && space.class.max == unbounded &&
		!space.class.decodes && !space.class.takes[0xff]
}

func literalMoves(literal string, next *scan.MatchOp) scan.MatchOp {
	literal, next = firstChunk(literal, next)
	m := scan.LiteralOp(literal)
	m.Next = next
	return m
}

// firstChunk returns as much of a literal as one move takes, and the move that follows that.
func firstChunk(literal string, next *scan.MatchOp) (string, *scan.MatchOp) {
	if len(literal) <= scan.Chunk {
		return literal, next
	}
	return literal[:scan.Chunk], new(literalMoves(literal[scan.Chunk:], next))
}

func (st *step) runMove(next *scan.MatchOp) scan.MatchOp {
	c, literal, ahead := st.class, st.literal, st.next
	run := scan.Run{Takes: &c.takes, Least: c.min, Most: c.max, Lazy: st.lazy && !st.sure}
	if c.decodes {
		run.NonASCII = scan.NonASCIIFails
	} else if c.takes[0xff] {
		run.NonASCII = scan.NonASCIITaken
	}
	if !run.Lazy && (st.sure || literal != "") {
		ahead = nil // it would tell nothing new
	}
	literal, next = firstChunk(literal, next)
	m := scan.RunOp(run, literal, ahead)
	m.Next = next
	return m
}
