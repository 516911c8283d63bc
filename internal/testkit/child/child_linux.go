package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// EndWithParent keeps a test that panics or times out from leaving a process behind.
func EndWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// CPU returns the time that all of a running command's threads have run, in the kernel or outside.
func CPU(cmd *exec.Cmd) (time.Duration, error) {
	const schedulerClock = 2 // as clock_getcpuclockid(3) numbers it
	var spent unix.Timespec
	err := unix.ClockGettime(^int32(cmd.Process.Pid)<<3|schedulerClock, &spent)
	return time.Duration(spent.Nano()), err
}

// PeakMiB returns the most memory that a running command has had resident.
func PeakMiB(cmd *exec.Cmd) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0, errors.Join(errors.New("no peak of memory in /proc"), err)
	}
	kib, err := strconv.ParseFloat(string(match[1]), 64)
	return kib / 1024, err
}
