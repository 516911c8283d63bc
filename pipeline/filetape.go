package pipeline

import (
	"io"
	"slices"

	"github.com/streamserde/streamserde/serde"
)

// A tape is a splitter that remembers its latest lines, ends and all, so that a bad
// record can be kept as its file had it.
type tape struct {
	serde.Splitter
	room int // in bytes; past it, the oldest lines are forgotten

	text    []byte
	sizes   []int // of the lines in text, or lost
	first   int   // the number of the first of them
	lineEnd []byte

	cut int64 // how many bytes have been cut from the file
}

// lost is the size of a line that the splitter could not give.
const lost = -1

func (t *tape) Reset(in io.Reader) {
	t.Splitter.Reset(in)
	t.text, t.sizes, t.first, t.lineEnd, t.cut = t.text[:0], t.sizes[:0], 1, t.lineEnd[:0], 0
}

func (t *tape) Next() (line, end []byte, err error) {
	if len(t.text)+len(t.sizes) > t.room {
		t.forget(t.first + len(t.sizes) - 1)
	}
	line, end, err = t.Splitter.Next()
	if err != nil {
		t.sizes = append(t.sizes, lost)
		return line, end, err
	}
	if len(t.lineEnd) == 0 {
		t.lineEnd = append(t.lineEnd, end...)
	}
	t.text, t.sizes = append(append(t.text, line...), end...), append(t.sizes, len(line)+len(end))
	if t.cut += int64(len(line) + len(end)); len(end) == 0 {
		t.text, t.sizes[len(t.sizes)-1] = append(t.text, t.lineEnd...), len(line)+len(t.lineEnd)
	}
	return line, end, err
}

// forget drops the lines up to and including last.
func (t *tape) forget(last int) {
	count := max(last+1-t.first, 0)
	if t.first += count; count >= len(t.sizes) {
		t.text, t.sizes = t.text[:0], t.sizes[:0]
		return
	}
	t.text, t.sizes = t.text[total(t.sizes[:count]):], t.sizes[count:]
}

// lines returns the lines of a place, or nil if one of them is not on the tape. A
// file's last line has the end of its first, if it had none of its own.
func (t *tape) lines(at place) []byte {
	from, to := at.first-t.first, at.last+1-t.first
	if from < 0 || to > len(t.sizes) || slices.Contains(t.sizes[from:to], lost) {
		return nil
	}
	return t.text[total(t.sizes[:from]):total(t.sizes[:to])]
}

func total(sizes []int) (sum int) {
	for _, size := range sizes {
		sum += max(size, 0)
	}
	return sum
}
