//go:build unix

// Package faults_test runs the fault harness on three real brokers, and reads the outcome with sarama.
package faults_test

import (
	"cmp"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamserde/streamserde/internal/testkit/faults"
)

var (
	seed     = flag.Uint64("seed", 1, "fixes the faults and their order")
	messages = flag.Int("messages", 100_000, "inputs in each mode")
	count    = flag.Int("faults", 8, "faults in each mode")
	only     = flag.String("kinds", "", "the names of the only faults to use, with commas between them")
	logs     = flag.String("logs", "", "a folder in which to keep the instances' logs")
)

const repository = "../.."

func TestFaults(t *testing.T) {
	binary, err := faults.Build(repository, t.TempDir())
	must(t, err)
	c := startCluster(t)

	onCluster := func(t *testing.T, trial faults.Trial) faults.Trial {
		trial.Name, trial.Dir = strings.ReplaceAll(t.Name(), "/", "-"), cmp.Or(*logs, t.TempDir())
		trial.Seed, trial.Timeout = *seed, 4*time.Second
		trial.Proxies, trial.Read, trial.Logf = c.proxies, c.read, t.Logf
		return trial
	}
	for _, delivery := range []string{faults.ExactlyOnce, faults.AtLeastOnce} {
		t.Run(delivery, func(t *testing.T) {
			kinds := slices.Concat(faults.Kinds(), faults.OperatorKinds(), []faults.Kind{faults.Quota(), c.restart("restart a broker", true), c.restart("kill a broker", false)})
			if *only != "" {
				kinds = faults.Only(kinds, strings.Split(*only, ",")...)
			}
			report, err := onCluster(t, faults.Trial{Binary: binary, Delivery: delivery, Messages: *messages, Faults: *count, Kinds: kinds}).Run(t.Context())
			t.Log(report)
			must(t, cmp.Or(err, report.Err()))
			if *count > 0 && report.DuringFaults == 0 {
				t.Error("nothing was delivered while the faults fell")
			}
		})
	}
	t.Run("hasty", func(t *testing.T) {
		hasty, err := faults.BuildEarlyCommit(repository, t.TempDir())
		must(t, err)
		report, err := onCluster(t, faults.Trial{Binary: hasty, Delivery: faults.ExactlyOnce, Messages: 10_000, Faults: 1}).RunUntilLoss(t.Context())
		t.Log(report)
		must(t, err)
		if report.Err() == nil || report.Final.Counts[faults.Lost] == 0 {
			t.Error("the checker finds no loss in a build that commits too early")
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
