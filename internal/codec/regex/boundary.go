package regex

import (
	"slices"
	"unicode/utf8"
)

// A side is what may stand on one side of a place in a record.
type side uint8

const (
	inWord     side = 1 << iota
	outOfWord       // also the start and the end of the record
	eitherSide = inWord | outOfWord
)

// sideOf knows only ASCII, beyond which Java's \b has rules of its own.
func sideOf(set Set) (s side) {
	if len(set) > 0 && set[len(set)-1].Hi >= utf8.RuneSelf {
		return eitherSide
	}
	others := set.minus(asciiWord)
	if len(others) > 0 {
		s = outOfWord
	}
	if len(set.minus(others)) > 0 {
		s |= inWord
	}
	return s
}

func isBoundary(n *Node) bool { return n.Op == OpAssert && n.Assert == WordBoundary }

// withoutRedundantBoundaries returns n without each \b that is always true where it stands,
// as in "a \b\w+\b,". The tree has no lookaround or back-reference.
func withoutRedundantBoundaries(n *Node, before, after side) *Node {
	if isBoundary(n) && before&after == 0 {
		return &Node{Start: n.Start, End: n.End}
	}
	if isBoundary(n) || !n.Has(isBoundary) {
		return n
	}
	plain := *n
	plain.Subs = slices.Clone(n.Subs)
	if n.Op == OpRepeat && n.Max > 1 {
		before, after = before|edge(n, before, true), after|edge(n, after, false)
	}
	afters := slices.Repeat([]side{after}, len(n.Subs))
	for i := len(n.Subs) - 1; i > 0 && n.Op == OpConcat; i-- {
		afters[i-1] = edge(n.Subs[i], afters[i], false)
	}
	for i, sub := range n.Subs {
		plain.Subs[i] = withoutRedundantBoundaries(sub, before, afters[i])
		if n.Op == OpConcat {
			before = edge(sub, before, true)
		}
	}
	return &plain
}

// edge returns what n can begin with, or end with if last, where beyond lies past its other end.
func edge(n *Node, beyond side, last bool) (s side) {
	switch n.Op {
	case OpChar:
		return sideOf(n.Set)
	case OpAlternate:
		for _, sub := range n.Subs {
			s |= edge(sub, beyond, last)
		}
		return s
	case OpRepeat:
		s = edge(n.Subs[0], beyond, last)
		if n.Min == 0 {
			s |= beyond
		}
		return s
	default:
		for i := range n.Subs {
			if !last {
				i = len(n.Subs) - 1 - i
			}
			beyond = edge(n.Subs[i], beyond, last)
		}
		return beyond
	}
}

// atBoundary tests a \b. Beside a character that is not ASCII it leaves the record to the next engine.
func (s *scanner) atBoundary(at int) bool {
	var before, after rune
	if at > 0 {
		before = rune(s.record[at-1])
	}
	if at < len(s.record) {
		after = rune(s.record[at])
	}
	if max(before, after) >= utf8.RuneSelf {
		s.budget = -1
		return false
	}
	return isWordByte(before) != isWordByte(after)
}

func isWordByte(r rune) bool { return isLetter(r) || isDigit(r) || r == '_' }
