package regex

// bracketed reads a class whose [ has been read.
func (p *parser) bracketed(start int) Set {
	negated := p.raw(0) == '^'
	if negated {
		p.at++
	}
	s := p.members(start)
	p.accept(']')
	if negated {
		return s.negate()
	}
	return s
}

// members reads up to a class's ], which is a member if it comes first.
func (p *parser) members(start int) Set {
	p.enter(start)
	defer func() { p.depth-- }()
	var s Set
	for first := true; ; first = false {
		switch r := p.peek(); {
		case r == endOfPattern:
			p.fail(start, "missing closing ]", `add it, or write \[ for the character itself, inside a class too`)
			return nil
		case r == ']' && !first:
			return s
		case p.accept('['):
			s = union(s, p.bracketed(p.at-1))
		case r == '&' && p.raw(1) == '&':
			p.at += 2
			switch right, found := p.operand(start); {
			case first && !found:
				p.fail(start, "nothing on either side of &&", "write one & for the character itself")
			case first:
				s = right
			case found:
				s = s.minus(right.negate())
			}
		default:
			s = union(s, p.member())
		}
	}
}

// operand reads the right side of an intersection.
func (p *parser) operand(start int) (s Set, found bool) {
	for r := p.peek(); r != ']' && r != '&' && r != endOfPattern; r = p.peek() {
		found = true
		if p.accept('[') {
			s = union(s, p.bracketed(p.at-1))
		} else {
			s = union(s, p.members(start))
		}
	}
	return s, found
}

// member reads a character, a range or an escape that stands for a class.
func (p *parser) member() Set {
	start := p.at
	lo := p.read()
	if lo == '\\' {
		verticalTab := p.raw(0) == 'v' && p.raw(1) == '-'
		if !verticalTab {
			if s, found := p.classEscape(start); found {
				return s
			}
		}
		lo = p.charEscape(start)
	}
	if p.peek() != '-' || p.raw(1) == '[' || p.raw(1) == ']' || p.raw(1) == endOfPattern {
		return p.fold().char(lo)
	}
	p.at++
	hi := p.read()
	if hi == '\\' {
		hi = p.charEscape(start)
	}
	if hi < lo {
		p.fail(start, "a range that runs backwards", `put the lower character first, or write \- for the character itself`)
		return nil
	}
	return p.fold().span(lo, hi)
}
