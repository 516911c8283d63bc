package pipeline

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/streamserde/streamserde/serde"
)

// A blockSplitter can hand over many whole lines at once, still uncut.
type blockSplitter interface {
	GivesLines() bool
	// NextLines gives up its buffer in exchange for spare. Where only Next can go on, it
	// returns spare, emptied.
	NextLines(spare []byte) []byte
	// CutLine takes the first of such lines. Any goroutine may call it.
	CutLine(lines []byte) (record, rest []byte)
}

// A block is some lines of a file, and what became of them.
type block struct {
	input  []byte
	output output
	lines  int
	stats  Stats
	bad    []badLine
	err    error
}

type badLine struct {
	number int // within the block
	*serde.BadRecord
}

// blockSource returns the file's splitter once its lines can be converted apart from
// each other, which is when its top is past, unless a record's meaning depends on what follows.
func (f *FileConverter) blockSource() (blockSplitter, bool) {
	s := f.source
	if s.top != passed || f.stats.Rows < topLines || s.multiline != nil || s.records != nil || s.reader.table.framing.footer > 0 ||
		!f.converter.writer.table.format.Text && !f.converter.writer.isContainer {
		return nil, false
	}
	blocks, ok := s.splitter.(blockSplitter)
	return blocks, ok && s.reader.table.framing.isLines && blocks.GivesLines()
}

// A relay lets each core read, convert and write its own blocks, which stay in its
// cache, while the output keeps the file's order.
type relay struct {
	file   *FileConverter
	source blockSplitter

	reading sync.Mutex
	read    int
	ended   bool

	writing   sync.Mutex
	written   int
	converted []*block // by number, modulo the count of blocks, until their turn
	err       error
	failed    atomic.Bool
}

// convertBlocks converts on all cores for as long as the splitter gives blocks, and
// writes and reports in the file's order.
func (f *FileConverter) convertBlocks(source blockSplitter) error {
	if err := f.drain(); err != nil {
		return err
	}
	if f.spare == nil {
		f.spare = make(chan *block, 3*f.cores-2)
		for range cap(f.spare) {
			f.spare <- new(block)
		}
		for range f.cores {
			helper := f.converter.newConverter(inFiles, inFiles)
			if f.converter.writer.isContainer {
				helper.writer = f.converter.writer
			}
			f.helpers = append(f.helpers, helper)
		}
		f.SetTime(f.written)
	}
	r := &relay{file: f, source: source, converted: make([]*block, cap(f.spare))}
	var running sync.WaitGroup
	for _, helper := range f.helpers {
		helper.folderValues = f.converter.folderValues
		running.Go(func() {
			for b, number := r.next(); b != nil; b, number = r.next() {
				b.convert(helper, source)
				r.hand(b, number)
			}
		})
	}
	running.Wait()
	return r.err
}

// next returns the file's next block, or nil.
func (r *relay) next() (b *block, number int) {
	b = <-r.file.spare
	r.reading.Lock()
	defer r.reading.Unlock()
	if r.ended = r.ended || r.failed.Load(); !r.ended {
		b.input = r.source.NextLines(b.input)
		r.ended = len(b.input) == 0
	}
	if r.ended {
		r.file.spare <- b
		return nil, 0
	}
	r.read++
	return b, r.read - 1
}

// hand takes a converted block, and writes all whose turn has come.
func (r *relay) hand(b *block, number int) {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.converted[number%len(r.converted)] = b
	for {
		turn := &r.converted[r.written%len(r.converted)]
		if *turn == nil {
			return
		}
		if r.err == nil {
			r.err = r.file.deliver(*turn, r.source)
			r.failed.Store(r.err != nil)
		}
		r.file.spare <- *turn
		*turn, r.written = nil, r.written+1
	}
}

func (b *block) convert(c *converter, source blockSplitter) {
	clear(c.changes)
	b.output.buffer, b.bad, b.stats, b.err, b.lines = b.output.buffer[:0], b.bad[:0], Stats{}, nil, 0
	for rest := b.input; len(rest) > 0 && b.err == nil; {
		var record []byte
		record, rest = source.CutLine(rest)
		b.lines++
		if rows, err := c.convert(record, &b.output); err == nil {
			c.count(&b.stats, rows)
		} else if bad, isBad := errors.AsType[*serde.BadRecord](err); isBad {
			b.bad = append(b.bad, badLine{b.lines, bad})
		} else {
			b.err = err
		}
	}
	b.stats.Messages, b.stats.Bad, b.stats.Changes = int64(b.lines), int64(len(b.bad)), addCounts(nil, c.changes)
}

func (f *FileConverter) deliver(b *block, source blockSplitter) error {
	for _, bad := range b.bad {
		f.source.report.BadRecord(f.source.last+bad.number, bad.BadRecord)
	}
	f.source.utf8.seeBlock(f.source.last, b.input, source)
	f.source.last += b.lines
	f.stats.add(b.stats)
	_, err := f.out.Write(b.output.buffer)
	return errors.Join(b.err, err)
}

// usableCores is how many goroutines convert a file at once.
func usableCores() int { return min(runtime.GOMAXPROCS(0), 16) }
