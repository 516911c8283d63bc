//go:build unix

package toolcache

import (
	"os"

	"golang.org/x/sys/unix"
)

// lock waits until no other process holds the file, and holds it until it is closed.
func lock(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_EX) }
