package pipeline

import (
	"bytes"
	"slices"
	"testing"

	"github.com/streamserde/streamserde/serde"
)

func TestPackedRowComesBackTheSame(t *testing.T) {
	var row, back serde.Row
	row.AppendNull()
	row.AppendText(nil)
	row.Close(row.Open())
	union := row.OpenUnion(200)
	list := row.Open()
	for size := range 300 {
		row.AppendText(bytes.Repeat([]byte{byte(size)}, size))
	}
	row.Close(list)
	row.Close(union)

	unpackRow(&back, packRow(nil, &row))
	if !slices.EqualFunc(row.Cells(), back.Cells(), func(a, b serde.Cell) bool {
		return a.IsNull() == b.IsNull() && a.Size() == b.Size() && a.Tag() == b.Tag() && bytes.Equal(a.Text(), b.Text())
	}) {
		t.Errorf("came back as %v", back.Cells())
	}
}
