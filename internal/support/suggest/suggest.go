// Package suggest finds what a misspelt name was meant to be.
package suggest

import "strings"

// Closest returns the choice that word is most likely a typo for, ignoring
// letter case. It reports false when none is near enough to be worth proposing.
func Closest(word string, choices []string) (string, bool) {
	typed := []rune(strings.ToLower(word))
	best, bestDistance := "", max(1, min(len(typed)/3, 3))+1
	for _, choice := range choices {
		want := []rune(strings.ToLower(choice))
		if max(len(typed)-len(want), len(want)-len(typed)) >= bestDistance {
			continue
		}
		if d := distance(typed, want); d < bestDistance && d < len(want) {
			best, bestDistance = choice, d
		}
	}
	return best, best != ""
}

// distance counts the insertions, deletions, changes and swaps of neighbours
// that turn a into b.
func distance(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, above, row = above, row, older
	}
	return above[len(b)]
}
