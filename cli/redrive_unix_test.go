//go:build unix

package cli

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func TestRedriveCutShortLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"killed", "overtaken", "interrupted", "stopped"} {
		t.Run(how, func(t *testing.T) {
			f := newRedriveRig(t)
			var values []string
			var numbers []int
			for n := 1000; n < 4000; n++ {
				values, numbers = append(values, fmt.Sprint(n)), append(numbers, n)
			}
			f.Write("in", 0, append([]string{"x"}, values[:2000]...)...)
			f.Write("in", 1, values[2000:]...)
			f.spoil()

			// The rows are written, and their transaction cannot end.
			fault := kfake.Fault{Keys: []kmsg.Key{kmsg.TxnOffsetCommit}, Err: kerr.ConcurrentTransactions, Count: -1}
			if how == "interrupted" {
				fault.Err, fault.Count = kerr.InvalidTxnState, 1
			}
			stall := f.Fault(fault)
			first := f.start("int", "redrive", "--log-level", "info")
			kafkatest.Await(t, "a transaction", func() bool { return stall.Hits() > 0 })
			switch how {
			case "killed":
				kafkatest.Must(t, first.Process.Kill())
				first.wantExit(-1)
			case "overtaken":
				kafkatest.Must(t, first.Process.Signal(syscall.SIGSTOP))
			case "interrupted":
				first.wantExit(0, "going back to the last commit", "redriven: 3000 (rows: 3000)")
			case "stopped":
				kafkatest.Must(t, first.Process.Signal(syscall.SIGTERM))
				first.log.Await("stopping; signal again")
				stall.Remove()
				first.wantExit(1, "stopped before the end")
			}
			stall.Remove()

			f.start("int", "redrive").wantExit(0, "still failing: 1")
			if how == "overtaken" {
				kafkatest.Must(t, first.Process.Signal(syscall.SIGCONT))
				first.wantExit(1, "another redrive of pipeline p has taken over")
			}
			f.wantRows("out", numbers...)
			f.start("int", "redrive").wantExit(0, "redriven: 0", "still failing: 1")
		})
	}
}
