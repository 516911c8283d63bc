// Package recycle empties buffers for reuse. Under test it also overwrites them, so that
// a slice that outlives its buffer fails at once and not only when the memory is reused.
package recycle

import "testing"

const poison = 0xDB

var isPoisoning = testing.Testing()

// Bytes returns buffer with length 0 and its capacity. Nothing may still point into it.
func Bytes(buffer []byte) []byte {
	if isPoisoning {
		for i := range buffer {
			buffer[i] = poison
		}
	}
	return buffer[:0]
}
