//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/testkit/rowtest"
)

// compareRows holds every peer's first round to streamserde's rows, or a copy to the input.
func (r *rig) compareRows(ctx context.Context, processes []*process, w *workload) error {
	sameRow := func(a, b []byte) bool { return rowtest.SameJSON(w.table.Columns, a, b) }
	var ours [][]byte
	for _, p := range processes {
		rows, seen := make([][]byte, len(w.lines)), 0
		if err := r.read(ctx, p.output, func(record *kgo.Record) bool {
			if line, err := strconv.ParseUint(string(record.Key), 10, 64); err == nil && line < uint64(len(rows)) {
				rows[line] = record.Value
			}
			seen++
			return seen < len(rows)
		}); err != nil {
			return p.blame(err)
		}
		if ours == nil {
			ours = rows
		}
		want, same := ours, sameRow
		if p.copies {
			want, same = w.lines, bytes.Equal
		}
		for i, row := range rows {
			if row == nil || !same(row, want[i]) {
				return fmt.Errorf("%s differs at line %d:\n got %q\nwant %q", p.name, i+1, row, want[i])
			}
		}
	}
	return nil
}
