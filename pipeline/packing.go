package pipeline

import (
	"encoding/binary"

	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/serde"
)

// A packed row waits in memory for its file's encoder, and borrows nothing. Each cell
// is a number that holds its form and its size, followed by a scalar's text or a union's tag.

const formBits = 2

func packRow(dst []byte, row *serde.Row) []byte {
	cells := row.Cells()
	for i := range cells {
		switch cell := (*scan.Cell)(&cells[i]); cell.Form() {
		case scan.FormText:
			dst = append(binary.AppendUvarint(dst, uint64(len(cell.Text()))<<formBits|uint64(scan.FormText)), cell.Text()...)
		case scan.FormNested:
			dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(cell.Extent())<<formBits|uint64(scan.FormNested)), uint64(cell.Tag()))
		default:
			dst = append(dst, byte(scan.FormNull))
		}
	}
	return dst
}

// unpackRow fills row afresh, borrowing from packed.
func unpackRow(row *serde.Row, packed []byte) {
	row.Reset()
	for len(packed) > 0 {
		head, n := binary.Uvarint(packed)
		packed = packed[n:]
		switch size := int(head >> formBits); scan.Form(head & (1<<formBits - 1)) {
		case scan.FormText:
			row.AppendText(packed[:size])
			packed = packed[size:]
		case scan.FormNested:
			tag, n := binary.Uvarint(packed)
			row.AppendCells([]serde.Cell{serde.Cell(scan.HeadCell(int(tag), size))})
			packed = packed[n:]
		default:
			row.AppendNull()
		}
	}
}
