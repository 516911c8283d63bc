package faults

import "syscall"

// endWithParent keeps a test that panics or times out from leaving an instance behind.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
