//go:build !linux

package cli

// abortOnCrash leaves it to Go, which exits with 2.
func abortOnCrash() {}
