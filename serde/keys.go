package serde

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/streamserde/streamserde/internal/support/show"
)

// CloseMap is [Row.Close] for a map. It returns a [*BadRecord] if a key is repeated.
func (r *Row) CloseMap(head int) error {
	if repeats := r.closeMap(head); len(repeats) > 0 {
		return Bad(FaultValue, "the map key %s is repeated", show.Quote(r.cells[repeats[0]].Text()))
	}
	return nil
}

// CloseMapKeepingFirst is [Row.Close] for a map in hive mode. It drops each entry whose
// key an earlier one has, and notes that as a change in the column.
func (r *Row) CloseMapKeepingFirst(head int, column string) {
	repeats := r.closeMap(head)
	if len(repeats) == 0 {
		return
	}
	slices.Sort(repeats)
	kept := r.cells[:repeats[0]]
	for i, at := range repeats {
		end := len(r.cells)
		if i+1 < len(repeats) {
			end = repeats[i+1]
		}
		kept = append(kept, r.cells[at+1+r.cells[at+1].Size():end]...)
		r.Note(Change{Column: column, Kind: Dropped})
	}
	r.cells = kept
	r.Close(head)
}

// closeMap returns the places of the keys that repeat an earlier one.
func (r *Row) closeMap(head int) []int {
	r.Close(head)
	keys := r.order[:0]
	for i := head + 1; i < len(r.cells); i += 1 + r.cells[i+1].Size() {
		keys = append(keys, i)
	}
	count := len(keys)
	same := func(a, b int) bool { return bytes.Equal(r.cells[a].Text(), r.cells[b].Text()) }

	// Comparing all pairs is quickest for the small maps that are usual.
	const fewKeys = 12
	if count <= fewKeys {
		for i := 1; i < count; i++ {
			for _, earlier := range keys[:i] {
				if same(keys[i], earlier) {
					keys = append(keys, keys[i])
					break
				}
			}
		}
	} else {
		slices.SortFunc(keys, func(a, b int) int { return cmp.Or(bytes.Compare(r.cells[a].Text(), r.cells[b].Text()), a-b) })
		for i := 1; i < count; i++ {
			if same(keys[i], keys[i-1]) {
				keys = append(keys, keys[i])
			}
		}
	}
	r.order = keys
	return keys[count:]
}
