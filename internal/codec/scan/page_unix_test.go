//go:build linux || darwin

package scan

import (
	"os"
	"syscall"
	"testing"
)

// guardedPage returns memory past whose end any access is a fault.
func guardedPage(tb testing.TB) []byte {
	tb.Helper()
	size := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 2*size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		err = syscall.Mprotect(memory[size:], syscall.PROT_NONE)
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = syscall.Munmap(memory) })
	return memory[:size:size]
}
