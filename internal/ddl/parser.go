package ddl

import (
	"fmt"
	"strings"
)

// A parser is a cursor over tokens, with one token of look-ahead. The grammar is in
// its methods. The first mistake ends the parse; see [lexer.failAt].
type parser struct {
	lexer
	token token // the next one to be taken

	// In a script, an unsupported type makes only its own table unusable.
	inScript    bool
	unsupported Text // the first in this statement
}

func newParser(text string) *parser {
	p := &parser{lexer: lexer{text: text}}
	p.take()
	return p
}

func (p *parser) take() token {
	taken := p.token
	p.token = p.next()
	return taken
}

// accept takes the next token if it is the given keyword or symbol.
func (p *parser) accept(text string) bool {
	if !p.token.is(text) {
		return false
	}
	p.take()
	return true
}

// acceptAll takes the given keywords if they all come next, and else none.
func (p *parser) acceptAll(texts ...string) bool {
	start := *p
	for _, text := range texts {
		if !p.accept(text) {
			*p = start
			return false
		}
	}
	return true
}

// expect takes the given keywords or symbols, and fails at the first that is missing.
func (p *parser) expect(texts ...string) {
	for i, text := range texts {
		p.require(text, "%s", strings.ToUpper(strings.Join(texts[i:], " ")))
	}
}

// require takes a keyword or symbol, or fails with a description of what was expected.
func (p *parser) require(text, format string, args ...any) {
	if !p.accept(text) {
		p.expected(format, args...)
	}
}

// peek returns the token after the next.
func (p *parser) peek() token {
	ahead := p.lexer
	return ahead.next()
}

// fail ends the parse at a token. A malformed token supplies its own message.
func (p *parser) fail(at token, format string, args ...any) {
	if at.kind == malformed {
		p.failAt(at.offset, "%s", at.text)
	}
	p.failAt(at.offset, format, args...)
}

// expected fails because the next token is not what the grammar needs.
func (p *parser) expected(format string, args ...any) {
	p.fail(p.token, "expected %s, found %s", fmt.Sprintf(format, args...), p.token)
}

// stringValue reads a string. Literals that follow one another are joined.
func (p *parser) stringValue() string {
	p.checkString()
	var value []byte
	for p.token.kind == literal {
		value = append(value, p.take().text...)
	}
	return string(value)
}

// checkString fails unless a string comes next.
func (p *parser) checkString() {
	if p.token.isAny("‘", "’", "“", "”") {
		p.fail(p.token, "%s is a typographic quote; write ' in its place", p.token.text)
	}
	if p.token.kind != literal {
		p.expected("a string in quotes")
	}
}
