//go:build !linux && !darwin

package scan

import "testing"

// guardedPage has no guard here, so the twins are only compared.
func guardedPage(testing.TB) []byte { return make([]byte, 4096) }
