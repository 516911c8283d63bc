package regex

import (
	"math/rand/v2"
	"slices"
)

// maxSample bounds the work and the characters that go into a sample.
const maxSample = 1 << 16

// ordinary lists the characters that a sample prefers, best first.
var ordinary = []Set{ranges("19az"), ranges("!~"), ranges("  "), ranges("\x00\ud7ff\ue000\U0010ffff")}

// SampleOptions steer [Pattern.Sample]. What they leave zero is chosen at random.
type SampleOptions struct {
	Run int // the length of a repeated character, as nearly as its count allows

	// Full takes each optional part and each alternative with a group in it, and
	// Bare takes none.
	Full, Bare bool
}

// Sample makes up a record, of letters and digits where there is a choice. It
// ignores lookaround and assertions, so the pattern may yet refuse it.
func (p *Pattern) Sample(random *rand.Rand, opts SampleOptions) []byte {
	s := sampler{SampleOptions: opts, random: random, groups: map[int]string{}}
	s.add(p.tree)
	return s.text
}

type sampler struct {
	SampleOptions
	random *rand.Rand
	text   []byte
	groups map[int]string
	work   int
}

func (s *sampler) add(n *Node) {
	s.work++
	start := len(s.text)
	switch n.Op {
	case OpChar:
		s.addChar(n)
	case OpConcat, OpAtomic:
		for _, sub := range n.Subs {
			s.add(sub)
		}
	case OpAlternate:
		s.add(s.branch(n))
	case OpCapture:
		s.add(n.Subs[0])
		s.groups[n.Group] = string(s.text[start:])
	case OpBackref:
		if start < maxSample {
			s.text = append(s.text, s.groups[n.Group]...)
		}
	case OpRepeat:
		for count := s.count(n); count > 0 && s.work < maxSample; count-- {
			s.add(n.Subs[0])
		}
	case OpAssert, OpAhead, OpBehind:
	}
}

func (s *sampler) branch(n *Node) *Node {
	choices := slices.DeleteFunc(slices.Clone(n.Subs), func(sub *Node) bool {
		captures := sub.Has(func(n *Node) bool { return n.Op == OpCapture })
		return s.Full && !captures || s.Bare && captures
	})
	if len(choices) == 0 {
		choices = n.Subs
	}
	return choices[s.random.IntN(len(choices))]
}

func (s *sampler) count(n *Node) int {
	count := n.Min + s.random.IntN(5)
	switch isRun := n.Subs[0].Op == OpChar && n.Max > 1; {
	case isRun && s.Run > 0:
		count = s.Run
	case isRun, s.Full:
		count = max(count, 1)
	case s.Bare:
		count = 0
	case n.Max == 1:
		count %= 2
	}
	return min(max(count, n.Min), n.Max)
}

func (s *sampler) addChar(n *Node) {
	for _, preferred := range ordinary {
		if choices := n.Set.minus(preferred.negate()); len(choices) > 0 {
			r := choices[s.random.IntN(len(choices))]
			s.text = append(s.text, string(r.Lo+s.random.Int32N(r.Hi-r.Lo+1))...)
			return
		}
	}
}
