package textfile

import "github.com/streamserde/streamserde/serde/lines"

// Blocks reads a file many lines at a time, so that several cores can convert it.
type Blocks struct {
	*lines.Splitter
	reader *Reader
}

// Blocks returns false until the file's lines can be converted apart from each other. That is
// when its top is past, and never where a line's meaning depends on those that follow.
func (r *Reader) Blocks() (Blocks, bool) {
	if !r.IsPastTop() || r.cutter.JoinsLines() || r.footer > 0 || !r.observer.table.HasLines() {
		return Blocks{}, false
	}
	splitter, ok := r.cutter.Splitter.(*lines.Splitter)
	return Blocks{splitter, r}, ok && splitter.GivesLines()
}

// Pass moves the reader over a block of count lines, and returns the number of the line
// before them. It must be called for each block, in the file's order.
func (b Blocks) Pass(block []byte, count int) (before int) {
	at := &b.reader.cutter.Lines
	before = at.Last
	b.reader.observer.utf8.seeBlock(before, block, b)
	at.Last += count
	return before
}
