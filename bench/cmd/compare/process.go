//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/streamserde/streamserde/internal/testkit/child"
)

// A process is a peer that stays up between conversions, so that its start is not measured.
type process struct {
	cmd      *exec.Cmd
	requests io.Writer
	answers  *bufio.Scanner
}

func start(ctx context.Context, command []string, j job) (*process, error) {
	text, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, command[0], append(command[1:], string(text))...)
	cmd.Stderr = os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &process{cmd, stdin, bufio.NewScanner(stdout)}, startOnCores(cmd, 1)
}

// startOnCores confines a command to some cores, by which runtimes also count their threads.
func startOnCores(cmd *exec.Cmd, cores int) error {
	runtime.LockOSThread() // a child inherits from the thread that starts it
	defer runtime.UnlockOSThread()
	var all, some unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil {
		return err
	}
	if all.Count() < cores {
		return fmt.Errorf("this needs %d cores, and has %d", cores, all.Count())
	}
	for cpu := 0; some.Count() < cores; cpu++ {
		if all.IsSet(cpu) {
			some.Set(cpu)
		}
	}
	if err := unix.SchedSetaffinity(0, &some); err != nil {
		return err
	}
	return errors.Join(cmd.Start(), unix.SchedSetaffinity(0, &all))
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill() // fails only if it has ended already
	_ = p.cmd.Wait()
}

// convert returns the CPU that one file took.
func (p *process) convert(in, out string) (time.Duration, error) {
	before, err := child.CPU(p.cmd)
	if err := errors.Join(err, json.NewEncoder(p.requests).Encode(request{in, out})); err != nil {
		return 0, err
	}
	if !p.answers.Scan() {
		return 0, errors.New("it ended without an answer")
	}
	if answer := p.answers.Text(); answer != "done" {
		return 0, fmt.Errorf("it answered %q", answer)
	}
	after, err := child.CPU(p.cmd)
	return after - before, err
}
