//go:build unix

package faults

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// A lane is a series of faults. The instances' lane and the cluster's run side by side.
type lane struct {
	steps []*Step

	mu     sync.Mutex
	began  time.Time
	struck []string // the kinds of the steps that are done and did strike
	done   int
}

// plan deals the faults from shuffled packs of all the kinds, so that each has its turn.
func (t *trial) plan() (ofInstances, ofCluster *lane) {
	ofInstances, ofCluster = &lane{began: time.Now()}, &lane{began: time.Now()}
	random := rand.New(rand.NewPCG(t.Seed, 0))
	var pack []int
	for i := range t.Faults {
		if len(pack) == 0 {
			pack = random.Perm(len(t.Kinds))
		}
		step := &Step{Rand: rand.New(rand.NewPCG(t.Seed, uint64(i+1))), trial: t, kind: t.Kinds[pack[0]]}
		if pack = pack[1:]; step.kind.OfCluster {
			ofCluster.steps = append(ofCluster.steps, step)
		} else {
			ofInstances.steps = append(ofInstances.steps, step)
		}
	}
	return ofInstances, ofCluster
}

func (l *lane) run(ctx context.Context) {
	for _, s := range l.steps {
		if ctx.Err() != nil {
			return
		}
		s.Logf("%s %s", time.Now().Format("15:04:05.000"), s.kind.Name)
		if s.kind.OfCluster {
			s.disturbances.Add(1)
			s.kind.Do(ctx, s)
			s.disturbances.Add(1)
		} else {
			s.kind.Do(ctx, s)
			s.roll()
		}
		// Without this the faults could keep all work waiting until they were over.
		s.awaitOutput(ctx, 2*s.Timeout, []int{1, Partitions}[s.IntN(2)])

		l.mu.Lock()
		if l.done++; !s.missed {
			l.struck = append(l.struck, s.kind.Name)
		}
		l.mu.Unlock()
	}
}

// timeLeft guesses from the steps so far, and at first that each takes two timeouts.
func (l *lane) timeLeft(timeout time.Duration) time.Duration {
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
