package regex

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func mustCompile(t *testing.T, pattern string, opts Options) *Pattern {
	t.Helper()
	p, err := Compile(pattern, opts)
	if err != nil {
		t.Fatalf("Compile(%q): %v", pattern, err)
	}
	return p
}

func TestMatch(t *testing.T) {
	for _, tc := range []struct {
		pattern, record string
		opts            Options
		want            []Span // nil for no match
	}{
		{pattern: `(a+) (b+)`, record: "aa b", want: []Span{{0, 2}, {3, 4}}},
		{pattern: `(a)`, record: "ab"},
		{pattern: `(a)`, record: "ba"},
		{pattern: `(a)`, record: "a\n"},
		{pattern: `(?m)^(a)$`, record: "a\na"},
		{pattern: `(a)|(ab)`, record: "ab", want: []Span{{-1, -1}, {0, 2}}},
		{pattern: `(.*?)`, record: "a\r\nb", want: []Span{{0, 4}}},
		{pattern: `((?<n>é)b)`, record: "éb", want: []Span{{0, 3}, {0, 2}}},
		{pattern: `(get)`, record: "GET"},
		{pattern: `(get)`, record: "GET", opts: Options{IgnoreCase: true}, want: []Span{{0, 3}}},
		{pattern: `(a)\Q|)`, record: "a|)", want: []Span{{0, 1}}},
		{pattern: `(a)\Q|\E\\Q`, record: `a|\Q`, want: []Span{{0, 1}}},
	} {
		p := mustCompile(t, tc.pattern, tc.opts)
		got := make([]Span, p.Groups())
		matched, err := p.NewMatcher().Match([]byte(tc.record), got)
		if err != nil || matched != (tc.want != nil) || matched && !slices.Equal(got, tc.want) {
			t.Errorf("%s on %q: %v, %v, %v; want %v", tc.pattern, tc.record, matched, got, err, tc.want)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	for _, marked := range []string{ // «» hold the part at fault
		`a«)»(b`, `é«(a»`, `a«\»`, `x[«b-a»]`, `a*«*»`, `a«{2,1}»`, `a«{,2}»`, `\Q(\E«\y»`, `«[a[b]»`, `«\p{Latin}»`, `«(?P»<n>a)`,
		`«(?<a_»b>a)`, `(?<n>a)«(?<n>»b)`, `«\k<n>»`, `(a)«(?<=\1)»`, `«(?<=(a|bc)+)»`, `«\x4»g`, `«\X»`, `[«\b»]`,
		strings.Repeat("(", maxDepth) + "«(»a",
	} {
		before, rest, _ := strings.Cut(marked, "«")
		text, after, _ := strings.Cut(rest, "»")
		_, err := Compile(before+text+after, Options{})
		if bad, ok := errors.AsType[*SyntaxError](err); !ok || bad.Text != text || bad.Position != len([]rune(before))+1 {
			t.Errorf("%s: %v", marked, err)
		}
	}
}

func TestStop(t *testing.T) {
	for _, tc := range []struct {
		pattern string
		record  string // § marks the stop
		group   int
		inside  bool
	}{
		{`\[(\d+)\]`, "§12]", 0, false},
		{`(\d+) (\d+)`, "§", 1, true},
		{`(\d+) (\d+)`, "12§,3", 1, false},
		{`(\d+) (\d+)`, "12 §x", 2, true},
		{`(\d+) (\d+)`, "12 3§ more", 2, false},
		{`^(\d+) (\d+)$`, "12 3§ more", 2, false},
		{`(\S+) (\d{3})`, "né 20§", 2, true},
		{`(.*)\|\|(.*)`, "a|\nb§", 1, false},
		{`"(.*)" (\d+) (\d+)`, `"a" 1 2§x and more`, 3, false},
		{`(ab|abcd)e`, "abc§x", 1, true},
		{`(a)\b(b)`, "a§b", 1, false},
		{`(\d++) (\d+)`, "12§,3", 1, false},
		{`(\d++) (\d+)`, "12 §x", 2, true},
		{`(\d+)(?=.*!) (\d+)`, "12§ 34", 1, false},
		{`(\w+)=\1;`, "abc=ab§x;", 1, false},
		{`(.)\b (\d)`, "é §x", 2, true},
		{`(a*)*(b)c`, "aab§x", 2, false},
		{`(a*)*b`, strings.Repeat("a", 100_000) + "§c", 1, false},
	} {
		before, after, _ := strings.Cut(tc.record, "§")
		got := mustCompile(t, tc.pattern, Options{}).NewMatcher().Stop([]byte(before + after))
		if want := (Stop{len(before), tc.group, tc.inside}); got != want {
			t.Errorf("%s on %.20q: %+v; want %+v", tc.pattern, tc.record, got, want)
		}
	}
}

func TestMaySkip(t *testing.T) {
	p := mustCompile(t, `(a*)(b)?(?:(c)|-)(d(e)*)(f){0}(g){1,2}`, Options{})
	for i, want := range []bool{false, true, true, false, true, true, false} {
		if got := p.MaySkip(i + 1); got != want {
			t.Errorf("MaySkip(%d) = %v", i+1, got)
		}
	}
}

func TestMayCaptureAgreesWithMatch(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`a`, `b*`, `.`, `[^a]+`, `(?:ab|a)`, `(a?)*`, `é{1,2}`, `(?i:B)`, `|`, `.*?`}
	letters := []string{"a", "b", "é", "\n"}
	join := func(from []string) string {
		var s strings.Builder
		for range rng.IntN(5) {
			s.WriteString(from[rng.IntN(len(from))])
		}
		return s.String()
	}
	for range 500 {
		inner := join(pieces)
		alone := mustCompile(t, inner, Options{})
		within := mustCompile(t, `(x)+(`+inner+`)*y`, Options{}).NewMatcher()
		for range 20 {
			text := []byte(join(letters))
			want, err := alone.NewMatcher().Match(text, make([]Span, alone.Groups()))
			if got := within.MayCapture(2, text); got != want || err != nil {
				t.Fatalf("%s on %q: MayCapture %v, Match %v, %v", inner, text, got, want, err)
			}
		}
	}
}
