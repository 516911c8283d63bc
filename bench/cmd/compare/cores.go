//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"os/exec"
	"time"

	"github.com/streamserde/streamserde/internal/testkit/child"
	"github.com/streamserde/streamserde/serde"
)

// copiesInLargeFile makes the program's start a small share of its run.
const copiesInLargeFile = 40

// compareCores times the real decode command by the clock, on one core and on two.
func (r *harness) compareCores(ctx context.Context) ([]result, error) {
	binary := r.path("streamserde")
	if _, err := child.Output(exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/streamserde")); err != nil {
		return nil, err
	}
	j, err := newJob(decode, r.tablesFile(), "orders", serde.Strict)
	if err != nil {
		return nil, err
	}
	text, err := r.generate(ctx, j.Table)
	if err != nil {
		return nil, err
	}
	rows, err := rowsOf(j, text)
	if err != nil {
		return nil, err
	}
	in, err := r.newInput("large", bytes.Repeat(text, copiesInLargeFile), nil)
	if err != nil {
		return nil, err
	}
	var want uint32
	for range copiesInLargeFile {
		want = crc32.Update(want, crc32.IEEETable, rows)
	}

	// A nil out is the null device.
	decodeOn := func(count int, out io.Writer) (time.Duration, error) {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, binary, "decode", "-c", j.Config, "-t", j.Table, in.path)
		cmd.Stdout, cmd.Stderr = out, &stderr
		began := time.Now()
		if err := startOnCores(cmd, count); err != nil {
			return 0, err
		}
		if err := cmd.Wait(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
		}
		return time.Since(began), nil
	}
	results := []result{{name: "one core", recordSize: in.recordSize()}, {name: "two cores", recordSize: in.recordSize()}}
	for i := range results {
		got := crc32.NewIEEE()
		if _, err := decodeOn(i+1, got); err != nil {
			return nil, err
		}
		if got.Sum32() != want {
			return nil, fmt.Errorf("decode gives other rows on %s", results[i].name)
		}
	}
	for round := range r.rounds {
		for turn := range results {
			i := (round + turn) % len(results)
			clock, err := decodeOn(i+1, nil)
			if err != nil {
				return nil, err
			}
			results[i].nanoseconds = append(results[i].nanoseconds, float64(clock)/float64(in.records))
		}
	}
	return results, nil
}
