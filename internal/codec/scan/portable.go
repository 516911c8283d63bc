//go:build !amd64 || purego

package scan

func fields(text []byte, at int, shapes []Shape, first *Cell) (count, members, next int, hasMaps bool) {
	return fieldsByWord(text, at, shapes, first)
}

func fill(room []byte, stencils []Stencil, cells []Cell) (written, count, members int) {
	return fillByWord(room, stencils, cells)
}

func pack(_ []byte, first *Mould, _ []Cell) (written, count, next int) {
	return 0, 0, int(first.member)
}

func plain(text []byte) int { return plainByWord(text) }

func follow(m *Move, text []byte, slots []int) int { return followByByte(m, text, slots) }
