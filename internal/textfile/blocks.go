package textfile

// A blockSplitter can hand over many whole lines at once, still uncut.
type blockSplitter interface {
	GivesLines() bool
	// NextLines gives up its buffer in exchange for spare. Where only Next can go on, it
	// returns spare, emptied.
	NextLines(spare []byte) []byte
	// CutLine takes the first of such lines. Any goroutine may call it.
	CutLine(lines []byte) (record, rest []byte)
}

// Blocks reads a file many lines at a time, so that several cores can convert it.
type Blocks struct {
	blockSplitter
	reader *Reader
}

// Blocks returns false until the file's lines can be converted apart from each other. That is
// when its top is past, and never where a line's meaning depends on those that follow.
func (r *Reader) Blocks() (Blocks, bool) {
	if !r.IsPastTop() || r.cutter.JoinsLines() || r.footer > 0 || !r.observer.table.HasLines() {
		return Blocks{}, false
	}
	splitter, ok := r.cutter.Splitter.(blockSplitter)
	return Blocks{splitter, r}, ok && splitter.GivesLines()
}

// Pass moves the reader over a block of so many lines, and returns the number of the line
// before them. It must be called for each block, in the file's order.
func (b Blocks) Pass(block []byte, lines int) (before int) {
	at := &b.reader.cutter.Lines
	before = at.Last
	b.reader.observer.utf8.seeBlock(before, block, b)
	at.Last += lines
	return before
}
