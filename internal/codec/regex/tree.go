package regex

import "slices"

// A Node is a part of a parsed pattern. Flags and escapes are already resolved,
// so it means the same wherever it stands.
type Node struct {
	Op   Op
	Subs []*Node

	Set      Set       // OpChar
	Literal  rune      // OpChar: the character as written, or -1 for a class
	Min, Max int       // OpRepeat
	Lazy     bool      // OpRepeat
	Group    int       // OpCapture, OpBackref
	Fold     Fold      // OpBackref
	Negated  bool      // OpAhead, OpBehind
	Assert   Assertion // OpAssert

	Start, End int // the bytes of the pattern's text that it came from
}

// Op is the kind of a [Node].
type Op uint8

// The kinds of node. A possessive repeat is an atomic group around a repeat.
const (
	OpConcat    Op = iota // all of Subs in turn; with none, the empty text
	OpAlternate           // the first of Subs that leads to a match
	OpChar                // one character of Set
	OpRepeat              // Subs[0], from Min to Max times
	OpCapture             // Subs[0], remembered as Group
	OpAssert              // a condition on the position
	OpAtomic              // the first match of Subs[0], never reconsidered
	OpAhead               // Subs[0] starts here
	OpBehind              // Subs[0] ends here
	OpBackref             // the text of Group again
)

// unbounded is the Max of a repeat that has none, and the largest count in Java.
const unbounded = 1<<31 - 1

// Has reports whether n or any node within it passes a test.
func (n *Node) Has(test func(*Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Subs, func(sub *Node) bool { return sub.Has(test) })
}

// width returns the least and the most characters that n can take.
func (n *Node) width() (least, most int) {
	switch n.Op {
	case OpChar:
		return 1, 1
	case OpAssert, OpAhead, OpBehind:
		return 0, 0
	case OpBackref:
		return 0, unbounded
	case OpRepeat:
		least, most = n.Subs[0].width()
		return saturate(int64(least) * int64(n.Min)), saturate(int64(most) * int64(n.Max))
	case OpAlternate:
		least = unbounded
		for _, sub := range n.Subs {
			l, m := sub.width()
			least, most = min(least, l), max(most, m)
		}
	default:
		for _, sub := range n.Subs {
			l, m := sub.width()
			least, most = saturate(int64(least)+int64(l)), saturate(int64(most)+int64(m))
		}
	}
	return least, most
}

func saturate(n int64) int { return int(min(n, unbounded)) }

func (n *Node) mayBeEmpty() bool {
	least, _ := n.width()
	return least == 0
}

// IsRigid reports whether n holds no choice, lookaround aside.
func (n *Node) IsRigid() bool {
	switch {
	case n.Op == OpAhead, n.Op == OpBehind:
		return true
	case n.Op == OpAlternate, n.Op == OpRepeat && n.Min != n.Max:
		return false
	default:
		return !slices.ContainsFunc(n.Subs, func(sub *Node) bool { return !sub.IsRigid() })
	}
}

// discardsEmptyIterations reports whether Java forgets an optional iteration of a repeat
// that matched nothing, as it does for a rigid group such as (\b)*.
func (n *Node) discardsEmptyIterations() bool {
	return n.Max > 1 && n.Subs[0].Op != OpAtomic && n.Subs[0].IsRigid()
}

// maxIterations returns how many iterations of a repeat can affect the match.
func (n *Node) maxIterations() int {
	if _, most := n.Subs[0].width(); most == 0 && n.discardsEmptyIterations() {
		return n.Min
	}
	return n.Max
}

// requires reports whether every match of n gives the group some text.
func (n *Node) requires(group int) bool {
	switch {
	case n.Op == OpCapture && n.Group == group:
		return true
	case n.Op == OpAlternate, n.Op == OpRepeat && n.Min == 0, n.Negated:
		return false
	default:
		return slices.ContainsFunc(n.Subs, func(sub *Node) bool { return sub.requires(group) })
	}
}
