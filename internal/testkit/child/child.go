// Package child runs the programs that tests and benchmarks start.
package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// Output runs a command, and puts what it printed in the error if it fails.
func Output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return nil, fmt.Errorf("%s: %w\n%s%s", cmd, err, out, exit.Stderr)
	}
	return out, err
}

// A Process runs in the background.
type Process struct {
	Cmd     *exec.Cmd
	LogFile string
	Exited  chan struct{} // closed once it has ended
}

// Start appends all that a command prints to a file. After an error, the process counts as exited.
func Start(cmd *exec.Cmd, logFile string) (*Process, error) {
	p := &Process{cmd, logFile, make(chan struct{})}
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err == nil {
		defer log.Close()
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, EndWithParent()
		err = cmd.Start()
	}
	if err != nil {
		close(p.Exited)
		return p, err
	}
	go func() {
		_ = cmd.Wait() // the status is read from ProcessState
		close(p.Exited)
	}()
	return p, nil
}

// HasExited reports whether the process has ended.
func (p *Process) HasExited() bool {
	select {
	case <-p.Exited:
		return true
	default:
		return false
	}
}

// Kill ends the process, and waits for that.
func (p *Process) Kill() {
	if !p.HasExited() {
		_ = p.Cmd.Process.Kill() // fails only if it has just ended
		<-p.Exited
	}
}

// Log returns all that the process has printed, or why that cannot be read.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.LogFile)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// LogTail returns the end of the log, for an error.
func (p *Process) LogTail() string {
	log := p.Log()
	return log[max(0, len(log)-4000):]
}
