//go:build !amd64 || purego

package scan

func readFields(text []byte, at int, ops []ReadOp, first *Cell) (count, members, next int, hasMaps bool) {
	return readFieldsByWord(text, at, ops, first)
}

func writeText(room []byte, ops []TextWriteOp, cells []Cell) (written, count, members int) {
	return writeTextByWord(room, ops, cells)
}

func writeAvro(_ []byte, first *AvroWriteOp, _ []Cell) (written, count, next int) {
	return 0, 0, int(first.member)
}

func plain(text []byte) int { return plainByWord(text) }

func match(m *MatchOp, text []byte, slots []int) int { return matchByByte(m, text, slots) }
