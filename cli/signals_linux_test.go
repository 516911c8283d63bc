package cli

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// inShell prepares a script that execs a command on numbersConfig, which is feeds.yaml.
func inShell(t *testing.T, script string) *process {
	ctx, cancel := context.WithTimeout(t.Context(), kafkatest.Patience)
	t.Cleanup(cancel)
	if signal.Ignored(syscall.SIGHUP) { // which a child would inherit, as it does no handler
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	p := &process{exec.CommandContext(ctx, "sh", "-c", script), t, kafkatest.NewLog(t)}
	p.Dir, p.Stdout, p.Stderr = t.TempDir(), p.log, p.log
	kafkatest.Must(t, os.WriteFile(filepath.Join(p.Dir, "feeds.yaml"), []byte(numbersConfig), 0o600))
	return p
}

func (p *process) signal(s syscall.Signal) { kafkatest.Must(p.t, p.Process.Signal(s)) }

func TestHangupsStopARunCleanlyHoweverManyCome(t *testing.T) {
	cluster, brokers := numbersCluster(t)
	cluster.Write("in", 0, "1,a")
	stall := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "out", Err: kerr.NotEnoughReplicas, Count: -1})
	run := inShell(t, "exec streamserde run -c feeds.yaml "+brokers)
	kafkatest.Must(t, run.Start())
	kafkatest.Await(t, "a write", func() bool { return stall.Hits() > 0 })
	for i, s := range []syscall.Signal{syscall.SIGHUP, syscall.SIGHUP, syscall.SIGTERM} {
		run.signal(s)
		kafkatest.Await(t, "a line for "+s.String(), func() bool { return strings.Count(run.log.String(), "signal=") > i })
	}
	stall.Remove()
	run.wantExit(0, "signal=hangup")
	groups, err := cluster.Admin.DescribeGroups(t.Context(), "g")
	kafkatest.Must(t, err)
	if offset, members := cluster.Committed("g", "in", 0), len(groups["g"].Members); offset != 1 || members != 0 {
		t.Errorf("the group is at offset %d with %d members, want 1 and none", offset, members)
	}
}

func TestAHangupStopsPeekCleanly(t *testing.T) {
	cluster, brokers := numbersCluster(t)
	cluster.Write("in", 0, "1,a")
	peek := inShell(t, "exec streamserde peek -c feeds.yaml --topic in --follow "+brokers)
	kafkatest.Must(t, peek.Start())
	peek.log.Await(`"note":"a"`)
	peek.signal(syscall.SIGHUP)
	peek.wantExit(0)
}

func TestAHangupIsIgnoredUnderNohup(t *testing.T) {
	cluster, brokers := numbersCluster(t)
	run := inShell(t, "exec nohup streamserde run -c feeds.yaml "+brokers)
	kafkatest.Must(t, run.Start())
	run.log.Await("reading partition")
	run.signal(syscall.SIGHUP)
	cluster.Write("in", 0, "1,a")
	kafkatest.Await(t, "a row", func() bool { return cluster.Count("out") == 1 })
	if run.stop(); strings.Contains(run.log.String(), "hangup") {
		t.Error("it heeded the signal")
	}
}

func TestAStopOutlivesTheReaderOfItsLog(t *testing.T) {
	cluster, brokers := numbersCluster(t)
	cluster.Write("in", 0, "1,a")
	run := inShell(t, "exec streamserde run -c feeds.yaml "+brokers)
	run.Stderr = nil
	log, err := run.StderrPipe()
	kafkatest.Must(t, err)
	kafkatest.Must(t, run.Start())
	kafkatest.Await(t, "a commit", func() bool { return cluster.Committed("g", "in", 0) == 1 })
	kafkatest.Must(t, log.Close())
	run.signal(syscall.SIGTERM)
	run.wantExit(0)
}

func TestACrashIsNotTakenForAMistakeAndDumpsNoCore(t *testing.T) {
	t.Parallel()
	for how, says := range map[string]string{"panic": "panic: on another goroutine", "fatal": "fatal error: sync"} {
		run := inShell(t, `ulimit -c "$(ulimit -Hc)"; unset GOTRACEBACK; exec crashing-streamserde run -c feeds.yaml --embedded 127.0.0.1:0`)
		stdin, err := run.StdinPipe()
		kafkatest.Must(t, err)
		kafkatest.Must(t, run.Start())
		run.log.Await("reading partition")
		_, err = io.WriteString(stdin, how+"\n")
		kafkatest.Must(t, err)
		run.wantExit(-1, says)
		if status := run.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGABRT || status.CoreDump() {
			t.Errorf("%s: it ended with %v", how, run.ProcessState)
		}
	}
}
