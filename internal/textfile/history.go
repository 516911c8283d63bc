package textfile

import (
	"io"
	"slices"

	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/serde"
)

// A History remembers a reader's latest lines, ends and all, so that a bad record can
// be kept as its file had it.
type History struct {
	reader *Reader
	lineLog
}

// KeepHistory must be called before the first file.
func (r *Reader) KeepHistory() *History {
	room := (2 + r.footer) * (r.observer.table.Definition().Limits.RecordBytes + 16)
	h := &History{r, lineLog{Splitter: r.cutter.Splitter, room: room}}
	r.cutter.Splitter = &h.lineLog
	return h
}

// Forget drops the last record and all above it.
func (h *History) Forget() { h.forget(h.reader.current.Last) }

// Offset returns how many bytes have been cut from the file.
func (h *History) Offset() int64 { return h.cut }

// Stored returns the last record as its file has it, with a line end if the table has
// those. It returns nil for one that the framing could not give whole.
func (h *History) Stored() []byte {
	stored, t := slices.Clone(h.lines(h.reader.current)), h.reader.observer.table
	if stored != nil && t.HasLines() && len(h.lineEnd) == 0 { // The file is one line, with no end.
		return t.AppendLineEnd(stored)
	}
	return stored
}

// A lineLog is a splitter that keeps a copy of what it gives.
type lineLog struct {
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

func (l *lineLog) Reset(in io.Reader) {
	l.Splitter.Reset(in)
	l.text, l.sizes, l.first, l.lineEnd, l.cut = l.text[:0], l.sizes[:0], 1, l.lineEnd[:0], 0
}

func (l *lineLog) Next() (line, end []byte, err error) {
	if len(l.text)+len(l.sizes) > l.room {
		l.forget(l.first + len(l.sizes) - 1)
	}
	line, end, err = l.Splitter.Next()
	if err != nil {
		l.sizes = append(l.sizes, lost)
		return line, end, err
	}
	if len(l.lineEnd) == 0 {
		l.lineEnd = append(l.lineEnd, end...)
	}
	l.text, l.sizes = append(append(l.text, line...), end...), append(l.sizes, len(line)+len(end))
	l.cut += int64(len(line) + len(end))
	if len(end) == 0 {
		l.text, l.sizes[len(l.sizes)-1] = append(l.text, l.lineEnd...), len(line)+len(l.lineEnd)
	}
	return line, end, err
}

// forget drops the lines up to and including last.
func (l *lineLog) forget(last int) {
	count := max(last+1-l.first, 0)
	l.first += count
	if count >= len(l.sizes) {
		l.text, l.sizes = l.text[:0], l.sizes[:0]
		return
	}
	l.text, l.sizes = l.text[total(l.sizes[:count]):], l.sizes[count:]
}

// lines returns a range of lines, or nil if one of them is forgotten or lost. A
// file's last line has the end of its first, if it had none of its own.
func (l *lineLog) lines(at table.Lines) []byte {
	from, to := at.First-l.first, at.Last+1-l.first
	if from < 0 || to > len(l.sizes) || slices.Contains(l.sizes[from:to], lost) {
		return nil
	}
	return l.text[total(l.sizes[:from]):total(l.sizes[:to])]
}

func total(sizes []int) (sum int) {
	for _, size := range sizes {
		sum += max(size, 0)
	}
	return sum
}
