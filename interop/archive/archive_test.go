//go:build unix

// Package archive_test has two instances write a directory from a real broker, through kills
// and rebalances. DuckDB reads the Parquet files and pyarrow the ORC files.
package archive_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamserde/streamserde/internal/testkit/faults"
	"github.com/streamserde/streamserde/interop/python"
)

var (
	seed = flag.Uint64("seed", 1, "fixes the faults and their order")
	logs = flag.String("logs", "", "a folder in which to keep the instances' logs and files")
)

const repository = "../.."

// A bench is what the trials of one test share.
type bench struct {
	*cluster
	binary, python string
}

func newBench(t *testing.T) *bench {
	b := new(bench)
	var built, installed error
	var preparing sync.WaitGroup
	defer preparing.Wait()
	dir := t.TempDir()
	preparing.Go(func() { b.binary, built = faults.Build(repository, dir) })
	preparing.Go(func() { b.python, installed = python.Interpreter(t.Context()) })
	b.cluster = startCluster(t)
	preparing.Wait()
	must(t, cmp.Or(built, installed))
	return b
}

func (b *bench) trial(t *testing.T, serde, delivery string, messages, count int) faults.Trial {
	query := func(ctx context.Context, directory string) (string, error) {
		var said strings.Builder
		cmd := exec.CommandContext(ctx, b.python, "testdata/query.py", serde, directory)
		cmd.Stderr = &said
		rows, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("%w: %s", err, &said)
		}
		t.Log(strings.TrimSpace(said.String()))
		return string(rows), nil
	}
	return faults.Trial{
		Name: strings.ReplaceAll(t.Name(), "/", "-"), Binary: b.binary, Dir: cmp.Or(*logs, t.TempDir()), Delivery: delivery,
		Archive: &faults.Archive{SerDe: serde, FileAge: time.Second, Query: query},
		Seed:    *seed, Messages: messages, Faults: count, Kinds: faults.KillsAndRebalances(), Timeout: 2 * time.Second,
		Proxies: []*faults.Proxy{b.proxy}, Read: b.read, Logf: t.Logf,
	}
}

func wantEachRowOnce(t *testing.T, trial faults.Trial) {
	report, err := trial.Run(t.Context())
	t.Log(report)
	must(t, cmp.Or(err, report.Err()))
	if report.DuringFaults == 0 || report.Files.Rows == 0 {
		t.Error("nothing was delivered while the faults fell, or the query found nothing")
	}
}

// The trials mostly wait, so they run side by side. Each also meets the other's stalls at the proxy.
func TestEachRowOnceThroughKills(t *testing.T) {
	b := newBench(t)
	var trials sync.WaitGroup
	for serde, delivery := range map[string]string{"parquet": faults.AtLeastOnce, "orc": faults.ExactlyOnce} {
		trials.Go(func() {
			t.Run(serde, func(t *testing.T) {
				trial := b.trial(t, serde, delivery, 30_000, 3)
				trial.Kinds = faults.Only(trial.Kinds, "kill", "stop and start", "kill between commit and rename")
				wantEachRowOnce(t, trial)
			})
		})
	}
	trials.Wait()
}

func TestMillionRowsOnceThroughTwentyFaults(t *testing.T) {
	b := newBench(t)
	for _, serde := range []string{"parquet", "orc"} {
		for _, delivery := range []string{faults.AtLeastOnce, faults.ExactlyOnce} {
			t.Run(serde+"/"+delivery, func(t *testing.T) {
				trial := b.trial(t, serde, delivery, 1_000_000, 20)
				trial.Archive.FileAge = 2 * time.Second
				wantEachRowOnce(t, trial)
			})
		}
	}
}

// The check itself is on trial here, with builds that break the order of the steps.
func TestMillionRowCheckFailsBrokenBuilds(t *testing.T) {
	b := newBench(t)
	for anomaly, build := range map[faults.Anomaly]func(repository, dir string) (string, error){
		faults.Lost:     faults.BuildEarlyCommit,
		faults.Repeated: faults.BuildEarlyPublish,
	} {
		t.Run(string(anomaly), func(t *testing.T) {
			var err error
			trial := b.trial(t, "parquet", faults.AtLeastOnce, 50_000, 5)
			trial.Binary, err = build(repository, t.TempDir())
			must(t, err)
			trial.Kinds = faults.Only(trial.Kinds, "kill", "kill with output unsent")
			report, err := trial.Run(t.Context())
			t.Log(report)
			must(t, err)
			if report.Err() == nil || report.Files.Counts[anomaly] == 0 {
				t.Errorf("the check finds no row %s", anomaly)
			}
		})
	}
}
