package csv

import (
	"bytes"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// An openCSVParser cuts a record as opencsv 5.9 does with Hive's settings.
type openCSVParser struct {
	*syntax

	wanted  int          // how many fields to keep
	text    []byte       // of those fields, end to end
	fields  []parsedSpan // within text
	surplus int          // how many more there were

	current parsedSpan
	hasText bool // the current field holds more than white space
	quoted  bool
	started bool // lets a doubled quote count as one outside quotes too
}

type parsedSpan struct {
	start, end int
	altered    bool // a character was lost, or a quote was neither one thing nor the other
}

// parse reads the first CSV line of a record, and returns what follows it.
func (p *openCSVParser) parse(record []byte, wanted int) (unread []byte, err error) {
	*p = openCSVParser{syntax: p.syntax, wanted: wanted, text: p.text[:0], fields: p.fields[:0]}
	for rest := record; len(rest) > 0; {
		line, end := rest, rest[len(rest):]
		if i := bytes.IndexAny(rest, "\r\n"); i >= 0 {
			line, end = rest[:i], rest[i:i+1]
			if starts(rest[i:], "\r\n") {
				end = rest[i : i+2]
			}
		}
		rest = rest[len(line)+len(end):]
		p.line(line)
		if !p.quoted {
			p.current.altered = p.current.altered || string(end) == "\r"
			p.endField()
			return rest, nil
		}
		p.keep([]byte{'\n'})
		p.current.altered = p.current.altered || string(end) != "\n"
	}
	if p.quoted {
		return nil, serde.Bad(serde.FaultSyntax, "a quote in %s is never closed; check %s and %s", show.Quote(record), quoteChar, escapeChar)
	}
	return nil, nil
}

func (p *openCSVParser) field(i int) (text []byte, altered, found bool) {
	if i >= len(p.fields) {
		return nil, false, false
	}
	f := p.fields[i]
	return p.text[f.start:f.end], f.altered, true
}

func (p *openCSVParser) line(line []byte) {
	for at := 0; at < len(line); {
		_, size := utf8.DecodeRune(line[at:])
		character, next := line[at:at+size], line[at+size:]
		switch {
		case starts(character, p.escape):
			escaped := p.escapable(next, p.escape)
			p.keep(next[:escaped])
			p.started, p.current.altered = true, p.current.altered || escaped == 0
			size += escaped
		case starts(character, p.quote):
			if (p.quoted || p.started) && starts(next, p.quote) {
				p.keep(character)
				size *= 2
			} else {
				p.loneQuote(line[:at], character, next)
			}
			p.started = !p.started
		case !p.quoted && starts(character, p.separator):
			p.endField()
		default:
			p.keep(character)
			p.started = true
		}
		at += size
	}
}

// loneQuote opens or closes quotes, and in the midst of a field is text as well.
func (p *openCSVParser) loneQuote(before, quote, after []byte) {
	p.quoted = !p.quoted
	afterSeparator := starts(before[max(len(before)-len(p.separator), 0):], p.separator)
	atEnd := len(after) == 0 || starts(after, p.separator)
	empty := len(p.text) == p.current.start
	if p.quoted && !empty || !p.quoted && !atEnd {
		p.current.altered = true
	}
	switch {
	case afterSeparator || atEnd || isNearStart(before):
	case !empty && !p.hasText:
		p.text = p.text[:p.current.start]
	default:
		p.keep(quote)
	}
}

// isNearStart reports whether text has fewer than three of Java's characters.
func isNearStart(text []byte) bool {
	units := 0
	for len(text) > 0 && units < 3 {
		r, size := utf8.DecodeRune(text)
		units, text = units+utf16.RuneLen(r), text[size:]
	}
	return units < 3
}

func (p *openCSVParser) keep(character []byte) {
	if len(character) == 0 || len(p.fields) == p.wanted {
		return
	}
	p.text = append(p.text, character...)
	if !p.hasText {
		r, _ := utf8.DecodeRune(character)
		p.hasText = !isJavaWhitespace(r)
	}
}

func isJavaWhitespace(r rune) bool {
	switch r {
	case '\u0085', '\u00a0', '\u2007', '\u202f':
		return false
	default:
		return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f
	}
}

func (p *openCSVParser) endField() {
	p.current.end = len(p.text)
	if len(p.fields) < p.wanted {
		p.fields = append(p.fields, p.current)
	} else {
		p.surplus++
	}
	p.current, p.hasText, p.started = parsedSpan{start: len(p.text)}, false, false
}
