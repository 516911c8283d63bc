//go:build unix

package faults

import (
	"context"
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
)

// stopGracePeriod is the time that Kubernetes gives a process to stop, and a little more.
const stopGracePeriod = 40 * time.Second

// A process is one run of an instance.
type process struct {
	instance string // its kafka.instance, if it has one
	cmd      *exec.Cmd
	log      string
	began    time.Time
	exited   chan struct{}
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
	p := &process{
		instance: instance, began: time.Now(), exited: make(chan struct{}), clusterFaultsAtStart: t.clusterFaults.Load(),
		cmd: exec.Command(t.Binary, append(args, "-c", base+".yaml")...), log: base + ".log",
	}
	p.cmd.Env, p.cmd.SysProcAttr = append(os.Environ(), "INSTANCE="+instance), endWithParent()
	log, err := os.Create(p.log)
	if err == nil {
		defer log.Close()
		err = os.WriteFile(base+".yaml", t.renderConfig(c), 0o644)
	}
	if err == nil {
		p.cmd.Stdout, p.cmd.Stderr = log, log
		err = p.cmd.Start()
	}
	if err != nil {
		t.abandon(err)
		p.exitExpected.Store(true)
		close(p.exited)
		return p
	}
	t.processes = append(t.processes, p)
	go func() {
		_ = p.cmd.Wait() // the status is read from ProcessState
		close(p.exited)
	}()
	return p
}

func (p *process) signal(s syscall.Signal) {
	if p.cmd.Process != nil {
		_ = p.cmd.Process.Signal(s) // fails only if it has ended, which is noticed elsewhere
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) kill() {
	if !p.hasExited() {
		p.exitExpected.Store(true)
		p.signal(syscall.SIGKILL)
		<-p.exited
	}
}

// dump ends a process in a way that logs where each of its goroutines is.
func (p *process) dump() {
	p.signal(syscall.SIGQUIT)
	p.signal(syscall.SIGCONT)
	await(context.Background(), 5*time.Second, p.hasExited)
	p.kill()
}

// collectLogs ends the processes that are left, and returns their logs and the last lines of the others.
func (t *trial) collectLogs() string {
	var logs strings.Builder
	for _, p := range t.processes {
		if p.hasExited() {
			fmt.Fprintf(&logs, "--- instance %q, %s\n", p.instance, p.exit())
			continue
		}
		p.dump()
		fmt.Fprintf(&logs, "--- instance %q, %s, still running:\n%s", p.instance, filepath.Base(p.log), p.output())
	}
	return logs.String()
}

func (p *process) output() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func (p *process) logContains(text string) bool { return strings.Contains(p.output(), text) }

func (p *process) wasReplaced() bool {
	return p.hasExited() && p.logContains("another process has joined")
}

func (p *process) exit() Exit {
	lines := strings.Split(strings.TrimSpace(p.output()), "\n")
	return Exit{Log: filepath.Base(p.log), Status: p.cmd.ProcessState.String(), Tail: "\t" + strings.Join(lines[max(0, len(lines)-6):], "\n\t")}
}

// stop ends a process as a service manager would.
func (t *trial) stop(ctx context.Context, p *process) {
	// It has no signal handler until it has logged its first line.
	await(ctx, stopGracePeriod, func() bool { return p.hasExited() || p.output() != "" })
	if p.hasExited() {
		return
	}
	p.exitExpected.Store(true)
	p.signal(syscall.SIGTERM)
	switch {
	case !await(ctx, stopGracePeriod, p.hasExited):
		p.dump()
		t.report.Crashes = append(t.report.Crashes, p.exit())
	case p.cmd.ProcessState.ExitCode() == 1:
		t.report.TroubledStops = append(t.report.TroubledStops, p.exit())
	case !p.cmd.ProcessState.Success():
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
		if p.hasExited() {
			t.instances[i] = t.start(p.instance)
		}
	}
}

func (t *trial) recordExits() {
	for _, p := range t.processes {
		if !p.hasExited() || p.exitExpected.Swap(true) {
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
		t.Logf("%s ended by itself", filepath.Base(p.log))
	}
}

// failedToStart reports whether a process gave up before it began its work, during a cluster fault.
func (t *trial) failedToStart(p *process) bool {
	// The count is odd during a fault of the cluster.
	disturbed := p.clusterFaultsAtStart%2 == 1 || t.clusterFaults.Load() != p.clusterFaultsAtStart
	return disturbed && p.cmd.ProcessState.ExitCode() == 1 && !p.logContains("pipeline summary")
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
