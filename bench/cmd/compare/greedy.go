//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/serde"
)

const (
	wideSeparator = "||"
	longer        = 10 // how many times a short record goes into a long one
)

// The candidates of the greedy part, which are all streamserde.
const (
	classForm      = "`([^\\|]*)`"
	greedyForm     = "`(.*)`"
	greedyLong     = "`(.*)`, ten times the record"
	greedyMiss     = "`(.*)`, no match"
	greedyLongMiss = "`(.*)`, ten times the record, no match"
)

func (r *harness) onGreedyWide(ctx context.Context) (candidates []candidate, err error) {
	classJob, err := newJob(decode, r.tablesFile(), "wide", serde.Strict)
	if err != nil {
		return nil, err
	}
	greedyJob, err := r.withGreedyGroups(classJob)
	if err != nil {
		return nil, err
	}
	text, err := r.generate(ctx, "wide")
	if err != nil {
		return nil, err
	}
	lines := slices.Collect(bytes.Lines(text))
	short, long := bytes.Join(lines[:len(lines)/10], nil), lengthen(lines[:len(lines)/10/longer])
	for i, e := range []struct {
		name    string
		job     job
		text    []byte
		matches bool
	}{
		{classForm, classJob, short, true},
		{greedyForm, greedyJob, short, true},
		{greedyLong, greedyJob, long, true},
		{greedyMiss, greedyJob, dropLastSeparator(short), false},
		{greedyLongMiss, greedyJob, dropLastSeparator(long), false},
	} {
		var rows []byte
		if e.matches {
			if rows, err = rowsOf(classJob, e.text); err != nil {
				return nil, err
			}
		}
		in, err := r.newInput(fmt.Sprint("greedy", i), e.text, rows)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, candidate{peer{name: e.name, command: ours.command}, e.job, in})
	}
	return candidates, nil
}

func (r *harness) withGreedyGroups(j job) (job, error) {
	tables, err := os.ReadFile(j.Config)
	path := r.path("greedy.yaml")
	if err := errors.Join(err, os.WriteFile(path, bytes.ReplaceAll(tables, []byte("([^|]*)"), []byte("(.*)")), 0o644)); err != nil {
		return j, err
	}
	if j, err = newJob(j.Task, path, j.Table, j.Mode); err == nil && strings.Count(j.Pattern, "(.*)") != len(j.Columns) {
		err = fmt.Errorf("table %s no longer has a ([^|]*) for each column", j.Table)
	}
	return j, err
}

// lengthen repeats each field, and pads it for the separator that is not repeated.
func lengthen(lines [][]byte) (text []byte) {
	padding := strings.Repeat("x", (longer-1)*len(wideSeparator))
	for _, line := range lines {
		fields := strings.Split(strings.TrimSuffix(string(line), "\n"), wideSeparator)
		for i := range fields {
			fields[i] = strings.Repeat(fields[i], longer) + padding
		}
		text = append(append(text, strings.Join(fields, wideSeparator)...), '\n')
	}
	return text
}

// dropLastSeparator leaves each line one separator short, so that a backtracker would try every way of cutting it.
func dropLastSeparator(text []byte) []byte {
	text = bytes.Clone(text)
	for line := range bytes.Lines(text) {
		line[bytes.LastIndex(line, []byte(wideSeparator))] = '/'
	}
	return text
}
