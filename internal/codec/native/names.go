package native

import "strings"

// Names finds a table's columns among a file's, or a struct's members among a stored one's.
type Names struct {
	stored  []string
	byLower map[string][]int
}

// NewNames indexes the stored names.
func NewNames(stored []string) Names {
	n := Names{stored, map[string][]int{}}
	for i, name := range stored {
		lower := strings.ToLower(name)
		n.byLower[lower] = append(n.byLower[lower], i)
	}
	return n
}

// Find returns the index of a name in any letter case, or -1. If several match, it takes
// the exact match. If there is not exactly one of those, the name is ambiguous.
func (n Names) Find(name string) (at int, ambiguous bool) {
	alike := n.byLower[strings.ToLower(name)]
	if len(alike) == 1 {
		return alike[0], false
	}
	at = -1
	for _, i := range alike {
		if n.stored[i] != name {
			continue
		}
		if at >= 0 {
			return -1, true
		}
		at = i
	}
	return at, at < 0 && len(alike) > 0
}
