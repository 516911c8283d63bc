//go:build !purego

package scan

import "golang.org/x/sys/cpu"

// Each assembly routine jumps to its twin on a processor without these.
var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 //nolint:unused // the assembly reads it

// fields is the twin of [fieldsByWord].
//
//go:noescape
func fields(text []byte, at int, shapes []Shape, first *Cell) (count, members, next int, hasMaps bool)

// fill is the twin of [fillByWord].
//
//go:noescape
func fill(room []byte, stencils []Stencil, cells []Cell) (written, count, members int)

// pack has no twin but the complete routine, and takes nothing on a processor without those.
//
//go:noescape
func pack(room []byte, first *Mould, cells []Cell) (written, count, next int)

// plain is the twin of [plainByWord].
//
//go:noescape
func plain(text []byte) int

// follow is the twin of [followByByte].
//
//go:noescape
func follow(m *Move, text []byte, slots []int) (at int)
