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
)

// shortestTurn has a quick peer go over its file several times in a round.
const shortestTurn = 200 * time.Millisecond

// A rig is what the parts of one run share.
type rig struct {
	dir   string // for this run's files
	bench string // holds tables.yaml and generate

	records, rounds int
	turn            time.Duration

	versionsFiles []string // of the peers that were run
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

// An entrant is a peer with its job and its file.
type entrant struct {
	peer
	job   job
	input input
}

// A contestant is a running entrant.
type contestant struct {
	entrant
	*process
	passes     []time.Duration // the mean of each round
	outputSize int64
}

// contest has the entrants take turns, so that all meet the same machine.
func (r *rig) contest(ctx context.Context, entrants []entrant) ([]result, error) {
	var all []*contestant
	for _, e := range entrants {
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

func (r *rig) enter(ctx context.Context, e entrant) (*contestant, error) {
	command, err := e.command(ctx, r)
	if err != nil {
		return nil, err
	}
	c := &contestant{entrant: e}
	if c.process, err = start(ctx, command, e.job); err != nil {
		return nil, err
	}
	if err := r.prepare(c); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

// prepare checks a contestant's rows and warms it up.
func (r *rig) prepare(c *contestant) error {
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
func (c *contestant) repeat(least time.Duration) (time.Duration, error) {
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

// result takes off what a file of one record costs, such as the planning of a statement.
func (c *contestant) result() (result, error) {
	var overheads [3]time.Duration
	peak, err := c.peakMiB()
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
