//go:build !purego

package scan

import "golang.org/x/sys/cpu"

// Without these instructions, each assembly routine jumps to its portable version.
var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// readFields is the assembly version of [readFieldsByWord].
//
//go:noescape
func readFields(text []byte, at int, ops []ReadOp, first *Cell) (count, members, next int, hasMaps bool)

// writeText is the assembly version of [writeTextByWord].
//
//go:noescape
func writeText(room []byte, ops []TextWriteOp, cells []Cell) (written, count, members int)

// writeAvro has no portable version. Without AVX2 it writes nothing.
//
//go:noescape
func writeAvro(room []byte, first *AvroWriteOp, cells []Cell) (written, count, next int)

// plain is the assembly version of [plainByWord].
//
//go:noescape
func plain(text []byte) int

// match is the assembly version of [matchByByte].
//
//go:noescape
func match(m *MatchOp, text []byte, slots []int) (at int)
