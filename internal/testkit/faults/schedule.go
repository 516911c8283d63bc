//go:build unix

package faults

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// A faultSequence is a series of faults. One for the instances and one for the cluster run side by side.
type faultSequence struct {
	steps []*Step

	mu    sync.Mutex
	began time.Time
	hits  []string // the kinds of the steps that are done and took effect
	done  int
}

// plan draws the faults from repeated shuffles of all the kinds, so that each kind occurs.
func (t *trial) plan() (ofInstances, ofCluster *faultSequence) {
	ofInstances, ofCluster = &faultSequence{began: time.Now()}, &faultSequence{began: time.Now()}
	random := rand.New(rand.NewPCG(t.Seed, 0))
	var pack []int
	for i := range t.Faults {
		if len(pack) == 0 {
			pack = random.Perm(len(t.Kinds))
		}
		step := &Step{Rand: rand.New(rand.NewPCG(t.Seed, uint64(i+1))), trial: t, kind: t.Kinds[pack[0]]}
		pack = pack[1:]
		if step.kind.OfCluster {
			ofCluster.steps = append(ofCluster.steps, step)
		} else {
			ofInstances.steps = append(ofInstances.steps, step)
		}
	}
	return ofInstances, ofCluster
}

func (l *faultSequence) run(ctx context.Context) {
	for _, s := range l.steps {
		if ctx.Err() != nil {
			return
		}
		s.Logf("%s %s", time.Now().Format("15:04:05.000"), s.kind.Name)
		if s.kind.OfCluster {
			s.clusterFaults.Add(1)
			s.kind.Do(ctx, s)
			s.clusterFaults.Add(1)
		} else {
			s.kind.Do(ctx, s)
			s.restartExited()
		}
		// Without this the faults could keep all work waiting until they were over.
		s.awaitOutput(ctx, 2*s.Timeout, []int{1, Partitions}[s.IntN(2)])

		l.mu.Lock()
		l.done++
		if !s.missed {
			l.hits = append(l.hits, s.kind.Name)
		}
		l.mu.Unlock()
	}
}

// timeLeft guesses from the steps so far, and at first that each takes two timeouts.
func (l *faultSequence) timeLeft(timeout time.Duration) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return (time.Since(l.began) + 2*timeout) / time.Duration(l.done+1) * time.Duration(len(l.steps)-l.done)
}

// awaitOutput reports whether the live reader sees more in so many partitions within a time.
func (t *trial) awaitOutput(ctx context.Context, within time.Duration, partitions int) bool {
	before := t.live.lengths()
	return await(ctx, within, func() bool {
		grown := 0
		for i, length := range t.live.lengths() {
			if length > before[i] {
				grown++
			}
		}
		return grown >= partitions
	})
}
