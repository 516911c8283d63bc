// Package regextest makes up patterns in Java's syntax, and records to try them on.
package regextest

import (
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	atoms = strings.Fields(`a a a b b A é , . . [ab] [^a] [a-c&&[^b]] [^a[b]] [A-Z] [\w&&\D] [à-ê] \w \W \d \s \S \h \v \n \r
		\p{Alpha} \p{Lu} \P{L} \p{IsLatin} \x61 \u00e9 \0141 \cJ \Qa,\E k \x{1F600} \uD83D\uDE00`)
	assertions  = strings.Fields(`^ $ \b \B \A \z \Z \G`)
	switches    = strings.Fields(`(?i) (?iu) (?m) (?-s) (?d) (?U) (?x) (?md) (?-i)`)
	openings    = strings.Fields(`( ( ( (?: (?: (?i: (?-s: (?m:`)
	quantifiers = strings.Fields(`* * + + ? ? {2} {0,2} {1,3} {2,} {0,1} *? +? ?? {1,2}?`)
	possessives = strings.Fields(`*+ ++ ?+ {1,2}+`)
	irregular   = strings.Fields(`(?= (?! (?>`)
	lookbehinds = strings.Fields(`(?<=a) (?<!a) (?<=a|b,) (?<![ab]{1,2}) (?<=(a)b?) (?<=^a{0,3})`)
	letters     = strings.Split("a|a|a|a|b|b|b|A|é|É|,| |1|\n|\r|\r\n|\u2028|\u212a|\u0301|😀", "|")
	fragments   = strings.Fields(`a b z 0 1 7 ( ( ) ) [ [ [^ ] ] ] { } {1} {2,1} {1, , - - && ^ $ . * + ? | \ \Q \E \d \v \p \p{L} \pL \x \x4 \u \0 \c \k \1 \b \y
		(? (?: (?<n> \k<n> (?<= (?x) (?i) (?- # < > = !`)
)

func pick(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

func join(random *rand.Rand, from []string, most int) string {
	var s strings.Builder
	for range random.IntN(most + 1) {
		s.WriteString(pick(random, from))
	}
	return s.String()
}

// Record returns a short text over the characters that the patterns speak of.
func Record(random *rand.Rand) string {
	return join(random, letters[:7+random.IntN(2)*(len(letters)-7)], 5)
}

// Soup returns pieces of syntax in any order, which are seldom a valid pattern.
func Soup(random *rand.Rand) string {
	return join(random, append(slices.Clip(fragments), " "), 7)
}

// Pattern returns a valid pattern. A regular one has no lookaround,
// back-reference, or atomic or possessive form.
func Pattern(random *rand.Rand, regular bool) string { return alternation(random, regular, 2) }

func alternation(random *rand.Rand, regular bool, depth int) string {
	var s strings.Builder
	for range random.IntN(4) {
		s.WriteString(item(random, regular, depth))
	}
	if random.IntN(5) == 0 {
		s.WriteString("|" + alternation(random, regular, depth))
	}
	return s.String()
}

func item(random *rand.Rand, regular bool, depth int) string {
	atom := pick(random, atoms)
	switch n := random.IntN(20); {
	case n == 0:
		return pick(random, assertions)
	case n == 1:
		return pick(random, switches)
	case n == 2 && !regular:
		return pick(random, lookbehinds)
	case n == 3 && !regular:
		atom = pick(random, []string{`\1`, `\2`})
	case n == 4 && !regular && depth > 0:
		atom = pick(random, irregular) + alternation(random, regular, depth-1) + ")"
	case n > 11 && depth > 0:
		atom = pick(random, openings) + alternation(random, regular, depth-1) + ")"
	}
	switch n := random.IntN(10); {
	case n == 0 && !regular:
		return atom + pick(random, possessives)
	case n < 5:
		return atom + pick(random, quantifiers)
	default:
		return atom
	}
}
