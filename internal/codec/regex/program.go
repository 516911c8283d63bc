package regex

// A program is a tree compiled for the backtracker. Its registers begin with a
// start and an end for each group.
type program struct {
	insts     []inst
	registers int
	groups    int

	bracket int // the last one compiled: 2k opens group k, and 2k+1 closes it
}

type inst struct {
	op      opcode
	node    *Node
	to      int // where to go, other than to the next instruction
	reg     int
	bracket int

	least, most int  // a loop's rounds, or a lookbehind's width
	mustAdvance bool // a loop's optional round fails if it takes nothing
}

type opcode uint8

const (
	instChar    opcode = iota
	instRun            // a repeat of one character
	instSplit          // go on, and failing that go to `to`
	instJump           // go to `to`
	instMark           // put the position in reg
	instCapture        // set the group to the text since the mark in reg
	instEnter          // start a loop, whose count is in reg and whose round began at reg+1
	instLoop           // begin another round, or leave for `to`
	instIterate        // count a round
	instAssert
	instBackref
	instSub    // match what follows by itself, then go to `to`
	instAccept // the end of the pattern or of an instSub
)

func compileProgram(tree *Node, groups int) *program {
	p := &program{groups: groups, registers: 2 * groups}
	p.compile(tree)
	p.add(inst{op: instAccept})
	return p
}

func (p *program) add(i inst) int {
	i.bracket = p.bracket
	p.insts = append(p.insts, i)
	return len(p.insts) - 1
}

// patchJump points an earlier instruction at the next one to be added.
func (p *program) patchJump(from int) { p.insts[from].to = len(p.insts) }

func (p *program) reserve(n int) int {
	p.registers += n
	return p.registers - n
}

func (p *program) compile(n *Node) {
	switch n.Op {
	case OpChar:
		p.add(inst{op: instChar, node: n})
	case OpAssert:
		p.add(inst{op: instAssert, node: n})
	case OpBackref:
		p.add(inst{op: instBackref, node: n})
	case OpConcat:
		for _, sub := range n.Subs {
			p.compile(sub)
		}
	case OpAlternate:
		var exits []int
		for _, sub := range n.Subs[:len(n.Subs)-1] {
			split := p.add(inst{op: instSplit})
			p.compile(sub)
			exits = append(exits, p.add(inst{op: instJump}))
			p.patchJump(split)
		}
		p.compile(n.Subs[len(n.Subs)-1])
		for _, exit := range exits {
			p.patchJump(exit)
		}
	case OpCapture:
		mark := p.reserve(1)
		p.bracket = 2 * n.Group
		p.add(inst{op: instMark, reg: mark})
		p.compile(n.Subs[0])
		p.add(inst{op: instCapture, node: n, reg: mark})
		p.bracket = 2*n.Group + 1
	case OpRepeat:
		p.repeat(n)
	case OpAtomic, OpAhead, OpBehind:
		least, most := n.Subs[0].width()
		sub := p.add(inst{op: instSub, node: n, least: least, most: most})
		p.compile(n.Subs[0])
		p.add(inst{op: instAccept})
		p.patchJump(sub)
	}
}

func (p *program) repeat(n *Node) {
	if n.Subs[0].Op == OpChar {
		p.add(inst{op: instRun, node: n})
		return
	}
	reg := p.reserve(2)
	p.add(inst{op: instEnter, reg: reg})
	loop := p.add(inst{op: instLoop, node: n, reg: reg, least: n.Min, most: n.Max, mustAdvance: n.discardsEmptyIterations()})
	p.add(inst{op: instIterate, reg: reg})
	p.compile(n.Subs[0])
	p.add(inst{op: instJump, to: loop})
	p.patchJump(loop)
}
