package regex

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A Set is a set of characters, as sorted ranges that do not touch.
type Set []Range

// A Range is the characters from Lo to Hi, both included.
type Range struct{ Lo, Hi rune }

var anyChar = Set{{0, unicode.MaxRune}}

// Contains reports whether r is in the set. The search is written out, as it runs for each character of a record.
func (s Set) Contains(r rune) bool {
	lo, hi := 0, len(s)
	for lo < hi {
		if mid := (lo + hi) / 2; s[mid].Hi < r {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo < len(s) && s[lo].Lo <= r
}

// ranges makes a set from pairs of characters: "AZaz".
func ranges(pairs string) Set {
	var s Set
	for ends := range slices.Chunk([]rune(pairs), 2) {
		s = append(s, Range{ends[0], ends[1]})
	}
	return union(s)
}

func tables(list ...*unicode.RangeTable) Set {
	var s Set
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, Range{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			s = append(s, Range{r, r})
		}
	}
	for _, table := range list {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(s)
}

// union also takes ranges that are out of order.
func union(sets ...Set) Set {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b Range) int { return cmp.Compare(a.Lo, b.Lo) })
	merged := all[:0]
	for _, r := range all {
		if last := len(merged) - 1; last >= 0 && r.Lo <= merged[last].Hi+1 {
			merged[last].Hi = max(merged[last].Hi, r.Hi)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s Set) negate() Set {
	var gaps Set
	next := rune(0)
	for _, r := range s {
		if r.Lo > next {
			gaps = append(gaps, Range{next, r.Lo - 1})
		}
		next = r.Hi + 1
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, Range{next, unicode.MaxRune})
	}
	return gaps
}

func (s Set) minus(other Set) Set { return union(s.negate(), other).negate() }

// Fold says which letters count as equal to their other case.
type Fold uint8

// The ways to fold case.
const (
	FoldNone Fold = iota
	FoldASCII
	FoldUnicode
)

// cases returns the two forms in which Java compares r.
func (f Fold) cases(r rune) (upper, lower rune) {
	if f == FoldNone || f == FoldASCII && r >= utf8.RuneSelf {
		return r, r
	}
	upper = unicode.ToUpper(r)
	return upper, unicode.ToLower(upper)
}

// char returns the characters that match a literal.
func (f Fold) char(r rune) Set {
	upper, lower := f.cases(r)
	if upper == lower {
		return Set{{r, r}}
	}
	return f.span(lower, lower)
}

// span returns the characters that match the range lo-hi of a class.
func (f Fold) span(lo, hi rune) Set {
	s := Set{{lo, hi}}
	for _, cased := range unicode.CaseRanges {
		if f == FoldNone || f == FoldASCII && cased.Lo >= utf8.RuneSelf {
			break
		}
		for r := rune(cased.Lo); r <= rune(cased.Hi); r++ {
			if upper, lower := f.cases(r); lo <= upper && upper <= hi || lo <= lower && lower <= hi {
				s = append(s, Range{r, r})
			}
		}
	}
	return union(s)
}
