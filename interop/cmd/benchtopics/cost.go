//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"syscall"
	"time"

	"github.com/streamserde/streamserde/internal/testkit/child"
)

// A result has one figure for each measured round.
type result struct {
	nanoseconds []float64 // of CPU for each record
	megabytes   []float64 // of input values in each second by the clock
	peakMiB     float64
}

// compareCost has the peers take turns. Each stays up through all the rounds, so
// that its start and its warming up fall in those that are not measured.
func (r *rig) compareCost(ctx context.Context, w *workload) (err error) {
	var processes []*process
	for _, peer := range r.peers() {
		var p *process
		if p, err = r.start(ctx, peer, w); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.discard(p)) }()
		processes = append(processes, p)
	}

	results := make([]result, len(processes))
	for round := range *warmUps + *rounds {
		log.Printf("%s: round %d of %d", w.table.Name, round+1, *warmUps+*rounds)
		for turn := range processes {
			i := (round + turn) % len(processes)
			cpu, clock, err := r.round(ctx, processes[i], w, round)
			if err != nil {
				return processes[i].blame(err)
			}
			if round >= *warmUps {
				results[i].nanoseconds = append(results[i].nanoseconds, float64(cpu)/float64(len(w.lines)))
				results[i].megabytes = append(results[i].megabytes, float64(w.size())/1e6/clock.Seconds())
			}
		}
		if round == 0 {
			if err := r.compareRows(ctx, processes, w); err != nil {
				return err
			}
		}
	}
	for i, p := range processes {
		if results[i].peakMiB, err = child.PeakMiB(p.Cmd); err != nil {
			return p.blame(err)
		}
	}
	printCost(w, processes, results)
	return nil
}

// round gives a peer the workload once more. The peer is paused until all of that is
// in its input, so that it meets a backlog and does not go at the writer's pace.
func (r *rig) round(ctx context.Context, p *process, w *workload, earlier int) (cpu, clock time.Duration, err error) {
	if err := errors.Join(p.Cmd.Process.Signal(syscall.SIGSTOP), r.fill(p.input, w)); err != nil {
		return 0, 0, err
	}
	before, err := child.CPU(p.Cmd)
	if err := errors.Join(err, p.Cmd.Process.Signal(syscall.SIGCONT)); err != nil {
		return 0, 0, err
	}
	began, want := time.Now(), (earlier+1)*len(w.lines)
	if err := await(ctx, "its output", func() (bool, error) {
		count, err := r.count(p.output)
		if count > want {
			err = fmt.Errorf("it wrote %d messages for %d", count, want)
		}
		return count == want, errors.Join(err, p.alive())
	}); err != nil {
		return 0, 0, err
	}
	clock = time.Since(began)
	after, err := child.CPU(p.Cmd)
	return after - before, clock, err
}

func printCost(w *workload, processes []*process, results []result) {
	fmt.Printf("`%s`, topic to topic: medians of %d rounds of %d messages, with the lowest and highest round.\n\n", w.table.Name, *rounds, len(w.lines))
	fmt.Println("| Peer | CPU ns/record | MB/s | Peak MiB | Its CPU / ours | Ours / its |")
	fmt.Println("|---|---|---|---|---|---|")
	ours := results[0].nanoseconds
	for i, r := range results {
		fmt.Printf("| %s | %s | %.0f | %d |", processes[i].name, spread("%.0f", r.nanoseconds), percentile(r.megabytes, 50), int(r.peakMiB))
		if i == 0 {
			fmt.Println(" | |")
			continue
		}
		fmt.Printf(" %s | %s |\n", spread("%.2f", ratios(r.nanoseconds, ours)), spread("%.2f", ratios(ours, r.nanoseconds)))
	}
	fmt.Println()
}

// ratios pairs figures of the same round.
func ratios(above, below []float64) (each []float64) {
	for i := range above {
		each = append(each, above[i]/below[i])
	}
	return each
}

func spread(format string, figures []float64) string {
	return fmt.Sprintf(format+" ("+format+" to "+format+")", percentile(figures, 50), slices.Min(figures), slices.Max(figures))
}

// percentile goes by the nearest rank.
func percentile(figures []float64, percent int) float64 {
	return slices.Sorted(slices.Values(figures))[(len(figures)*percent+99)/100-1]
}
