//go:build !linux

package child

import "syscall"

// EndWithParent does nothing: only Linux ties a child's life to its parent's.
func EndWithParent() *syscall.SysProcAttr { return nil }
