//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/streamserde/streamserde/internal/testkit/child"
)

// minTurn makes a fast peer convert its file several times in a round.
const minTurn = 200 * time.Millisecond

// A harness holds the state that the parts of one run share.
type harness struct {
	dir   string // for this run's files
	bench string // holds tables.yaml and generate

	records, rounds int
	turn            time.Duration

	versionsFiles []string // of the peers that were run
}

func (r *harness) path(name string) string { return filepath.Join(r.dir, name) }

// A candidate is a peer with its job and its file.
type candidate struct {
	peer
	job   job
	input input
}

// A runningCandidate is a candidate whose process has started.
type runningCandidate struct {
	candidate
	*process
	passes     []time.Duration // the mean of each round
	outputSize int64
}

// measureInTurns runs the candidates in turns, so that noise on the machine affects all alike.
func (r *harness) measureInTurns(ctx context.Context, candidates []candidate) ([]result, error) {
	var all []*runningCandidate
	for _, e := range candidates {
		c, err := r.enter(ctx, e)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.name, err)
		}
		defer c.stop()
		all = append(all, c)
	}
	for round := range r.rounds {
		for turn := range all {
			c := all[(round+turn)%len(all)]
			pass, err := c.repeat(r.turn)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			c.passes = append(c.passes, pass)
		}
	}
	results := make([]result, len(all))
	for i, c := range all {
		var err error
		if results[i], err = c.result(); err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return results, nil
}

func (r *harness) enter(ctx context.Context, e candidate) (*runningCandidate, error) {
	command, err := e.command(ctx, r)
	if err != nil {
		return nil, err
	}
	c := &runningCandidate{candidate: e}
	if c.process, err = start(ctx, command, e.job); err != nil {
		return nil, err
	}
	if err := r.prepare(c); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

// prepare checks a candidate's rows and warms it up.
func (r *harness) prepare(c *runningCandidate) error {
	output := r.path("output")
	defer os.Remove(output)
	if _, err := c.convert(c.input.path, output); err != nil {
		return err
	}
	written, err := os.Stat(output)
	if err != nil {
		return err
	}
	c.outputSize = written.Size()
	if err := checkOutput(c.job, output, c.input.rows); err != nil || c.warmUp == 0 {
		return err
	}
	_, err = c.repeat(c.warmUp)
	return err
}

// repeat converts the file until that much CPU is spent, and returns the mean of a pass.
func (c *runningCandidate) repeat(least time.Duration) (time.Duration, error) {
	var spent, passes time.Duration
	for ; passes == 0 || spent < least; passes++ {
		pass, err := c.convert(c.input.path, os.DevNull)
		if err != nil {
			return 0, err
		}
		spent += pass
	}
	return spent / passes, nil
}

// result subtracts the cost of a one-record file, such as the planning of a statement.
func (c *runningCandidate) result() (result, error) {
	var overheads [3]time.Duration
	peak, err := child.PeakMiB(c.cmd)
	for i := 0; err == nil && i < len(overheads); i++ {
		overheads[i], err = c.convert(c.input.firstLine, os.DevNull)
	}
	overhead := slices.Min(overheads[:])
	if err == nil && overhead >= slices.Min(c.passes) {
		err = errors.New("the file is too short to measure; raise -records")
	}
	res := result{name: c.name, recordSize: c.input.recordSize(), outputSize: float64(c.outputSize) / float64(c.input.records), peakMiB: peak}
	for _, pass := range c.passes {
		res.nanoseconds = append(res.nanoseconds, float64(pass-overhead)/float64(c.input.records-1))
	}
	return res, err
}
