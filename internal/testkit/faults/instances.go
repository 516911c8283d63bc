//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/streamserde/streamserde/internal/support/pause"
	"github.com/streamserde/streamserde/internal/testkit/child"
)

// stopGracePeriod is the time that Kubernetes gives a process to stop, and a little more.
const stopGracePeriod = 40 * time.Second

// A process is one run of an instance.
type process struct {
	*child.Process
	instance string // its kafka.instance, if it has one
	began    time.Time
	// clusterFaultsAtStart is the trial's count of cluster faults when it started.
	clusterFaultsAtStart int64
	exitExpected         atomic.Bool // the harness caused its exit, or has recorded it
}

// An Exit is the end of a process that did not go as asked.
type Exit struct {
	Log    string // the file's name
	Status string
	Tail   string // its last lines
}

func (e Exit) String() string { return fmt.Sprintf("%s, %s:\n%s", e.Log, e.Status, e.Tail) }

// start runs an instance with the present config.
func (t *trial) start(instance string) *process {
	if t.resumes {
		return t.launch(instance, t.config, "run", "--resume")
	}
	return t.launch(instance, t.config, "run")
}

// launch starts any command. Each process has a config file of its own, beside its log.
func (t *trial) launch(instance string, c config, args ...string) *process {
	t.started++
	base := filepath.Join(t.Dir, fmt.Sprintf("%s-%03d", t.Name, t.started))
	p := &process{instance: instance, began: time.Now(), clusterFaultsAtStart: t.clusterFaults.Load()}
	cmd := exec.Command(t.Binary, append(args, "-c", base+".yaml")...)
	cmd.Env = append(os.Environ(), "INSTANCE="+instance)
	// An earlier trial in the same folder may have left a log of this name.
	writeErr := errors.Join(os.WriteFile(base+".yaml", t.renderConfig(c), 0o644), os.WriteFile(base+".log", nil, 0o644))
	var startErr error
	p.Process, startErr = child.Start(cmd, base+".log")
	if err := errors.Join(writeErr, startErr); err != nil {
		t.abandon(err)
		p.kill()
		return p
	}
	t.processes = append(t.processes, p)
	return p
}

func (p *process) signal(s syscall.Signal) {
	if p.Cmd.Process != nil {
		_ = p.Cmd.Process.Signal(s) // fails only if it has ended, which is noticed elsewhere
	}
}

func (p *process) kill() {
	if !p.HasExited() {
		p.exitExpected.Store(true)
		p.Kill()
	}
}

// dump ends a process in a way that logs where each of its goroutines is.
func (p *process) dump() {
	p.signal(syscall.SIGQUIT)
	p.signal(syscall.SIGCONT)
	await(context.Background(), 5*time.Second, p.HasExited)
	p.kill()
}

// collectLogs ends the processes that are left, and returns their logs and the last lines of the others.
func (t *trial) collectLogs() string {
	var logs strings.Builder
	for _, p := range t.processes {
		if p.HasExited() {
			fmt.Fprintf(&logs, "--- instance %q, %s\n", p.instance, p.exit())
			continue
		}
		p.dump()
		fmt.Fprintf(&logs, "--- instance %q, %s, still running:\n%s", p.instance, filepath.Base(p.LogFile), p.Log())
	}
	return logs.String()
}

func (p *process) logContains(text string) bool { return strings.Contains(p.Log(), text) }

func (p *process) wasReplaced() bool {
	return p.HasExited() && p.logContains("another process has joined")
}

func (p *process) exit() Exit {
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return Exit{Log: filepath.Base(p.LogFile), Status: p.Cmd.ProcessState.String(), Tail: "\t" + strings.Join(lines[max(0, len(lines)-6):], "\n\t")}
}

// stop ends a process as a service manager would.
func (t *trial) stop(ctx context.Context, p *process) {
	// It has no signal handler until it has logged its first line.
	await(ctx, stopGracePeriod, func() bool { return p.HasExited() || p.Log() != "" })
	if p.HasExited() {
		return
	}
	p.exitExpected.Store(true)
	p.signal(syscall.SIGTERM)
	switch {
	case !await(ctx, stopGracePeriod, p.HasExited):
		p.dump()
		t.report.Crashes = append(t.report.Crashes, p.exit())
	case p.Cmd.ProcessState.ExitCode() == 1:
		t.report.TroubledStops = append(t.report.TroubledStops, p.exit())
	case !p.Cmd.ProcessState.Success():
		t.report.Crashes = append(t.report.Crashes, p.exit())
	}
}

func (t *trial) stopAll(ctx context.Context) {
	for _, p := range t.instances {
		t.stop(ctx, p)
	}
}

// restartExited records each process that has ended by itself, and restarts those that have exited.
func (t *trial) restartExited() {
	t.recordExits()
	for i, p := range t.instances {
		if p.HasExited() {
			t.instances[i] = t.start(p.instance)
		}
	}
}

func (t *trial) recordExits() {
	for _, p := range t.processes {
		if !p.HasExited() || p.exitExpected.Swap(true) {
			continue
		}
		switch {
		case t.failedToStart(p):
			t.report.FailedStarts = append(t.report.FailedStarts, p.exit())
		case p.wasReplaced() && slices.ContainsFunc(t.Proxies, func(proxy *Proxy) bool { return proxy.passedLateJoin(p.instance, p.began) }):
			t.report.Displaced = append(t.report.Displaced, p.exit())
		default:
			t.report.Crashes = append(t.report.Crashes, p.exit())
		}
		t.Logf("%s ended by itself", filepath.Base(p.LogFile))
	}
}

// failedToStart reports whether a process gave up before it began its work, during a cluster fault.
func (t *trial) failedToStart(p *process) bool {
	// The count is odd during a fault of the cluster.
	disturbed := p.clusterFaultsAtStart%2 == 1 || t.clusterFaults.Load() != p.clusterFaultsAtStart
	return disturbed && p.Cmd.ProcessState.ExitCode() == 1 && !p.logContains("pipeline summary")
}

// await reports whether something happens within a time.
func await(ctx context.Context, within time.Duration, happened func() bool) bool {
	for deadline := time.Now().Add(within); !happened(); {
		if time.Now().After(deadline) || !pause.For(ctx, 20*time.Millisecond) {
			return false
		}
	}
	return true
}
