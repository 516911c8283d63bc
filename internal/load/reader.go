package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/streamserde/streamserde/internal/storage"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// A reader turns the inputs into batches, from a position on.
type reader struct {
	messages *pipeline.FileMessages
	inputs   []input
	stdin    io.Reader
	admit    func(*pipeline.Message) error
	keepsBad bool

	free, full chan *batch
	batch      *batch // being filled, or nil

	at         position
	isSkipping bool
	gauge      gauge
	open       *storage.Input // the one being read, or nil
}

func newReader(messages *pipeline.FileMessages, inputs []input, start position, stdin io.Reader, admit func(*pipeline.Message) error) *reader {
	r := &reader{
		messages: messages, inputs: inputs, stdin: stdin, admit: admit, at: start,
		free: make(chan *batch, batchCount), full: make(chan *batch, 2), gauge: newGauge(inputs, start.File),
	}
	for range batchCount {
		r.free <- &batch{free: r.free}
	}
	return r
}

// run closes r.full after the last batch, unless ctx ends first.
func (r *reader) run(ctx context.Context) {
	for r.at.File < len(r.inputs) {
		in := &r.inputs[r.at.File]
		err := r.readInput(ctx, in)
		if r.begin(ctx) != nil {
			return
		}
		if err != nil {
			r.batch.err = fmt.Errorf("%s: %w", in.name, err)
		} else {
			r.batch.steps = append(r.batch.steps, step{kind: endFile, to: position{File: r.at.File + 1}, plain: r.gauge.plain})
		}
		if r.hand(ctx) != nil || err != nil {
			return
		}
		r.at, r.gauge.before = position{File: r.at.File + 1}, r.gauge.before+in.Bytes
	}
	close(r.full)
}

func (r *reader) readInput(ctx context.Context, in *input) (err error) {
	path := in.name
	if in.info == nil {
		path = storage.Stdin
	}
	if err := r.messages.SetPath(path); err != nil {
		return err
	}
	r.gauge.stored, r.gauge.plain = 0, 0
	if r.open, err = storage.Open(path, r.stdin, r.messages.FileMagic()); err != nil {
		return err
	}
	defer r.open.Close()
	if err := checkUnchanged(in, r.open); err != nil {
		return err
	}
	if err := r.readRecords(ctx, in, r.handingOver(ctx, r.open.Content)); err != nil {
		return err
	}
	return checkUnchanged(in, r.open)
}

// checkUnchanged fails for a file that is no longer the one in the checkpoint.
func checkUnchanged(in *input, open *storage.Input) error {
	if in.SHA256 == "" {
		return nil
	}
	info, err := open.Stat()
	if err == nil && !in.isAsListed(info) {
		return errors.New("the file has changed since the load started; with a checkpoint, files must be complete")
	}
	return err
}

// handingOver makes each read of a stream hand over the batch first, which lets a live feed through.
func (r *reader) handingOver(ctx context.Context, content io.Reader) io.Reader {
	if _, isContainer := content.(*io.SectionReader); isContainer {
		return content
	}
	return readerFunc(func(p []byte) (int, error) {
		if err := r.hand(ctx); err != nil {
			return 0, err
		}
		n, err := content.Read(p)
		r.gauge.plain += int64(n)
		return n, err
	})
}

func (r *reader) readRecords(ctx context.Context, in *input, plain io.Reader) error {
	r.messages.Open(plain, in.written, func(line int, text string) {
		if !r.isSkipping && r.begin(ctx) == nil {
			r.add(remarkOnly, &remark{line: line, text: text})
		}
	})
	if err := r.skip(); err != nil {
		return err
	}
	for {
		record, err := r.messages.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := r.take(ctx, record); err != nil {
			return err
		}
	}
}

// skip passes over the records that earlier runs dealt with.
func (r *reader) skip() error {
	r.isSkipping = true
	defer func() { r.isSkipping = false }()
	for range r.at.Records {
		if err := r.messages.Skip(); errors.Is(err, io.EOF) {
			return fmt.Errorf("the file has fewer than the %d records that the checkpoint counts", r.at.Records)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// take adds a record's steps. Its messages are all sent, or none is.
func (r *reader) take(ctx context.Context, record *pipeline.FileRecord) error {
	r.at.Line = record.Line
	messages, bad := record.Messages[min(r.at.Rows, len(record.Messages)):], record.Bad
	for i := 0; i < len(messages) && bad == nil; i++ {
		messages[i].Origin = pipeline.Origin{Topic: r.inputs[r.at.File].name, Partition: int32(r.at.File), Offset: int64(record.Line)}
		if err := r.admit(&messages[i]); err != nil {
			if bad, _ = errors.AsType[*serde.BadRecord](err); bad == nil {
				return err
			}
			bad.Reason = flagNames.Replace(bad.Reason)
		}
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	var stored []byte
	if r.keepsBad { // a record may yet turn out bad, when the broker refuses it
		stored = r.messages.Stored()
		r.batch.size += len(stored)
	}
	if bad != nil {
		r.endRecord(rejectRecord, &remark{line: record.Line, text: bad.Error(), stored: stored})
		return nil
	}
	if len(messages) == 0 {
		r.endRecord(skipEmpty, nil)
		return nil
	}
	last := len(messages) - 1
	for _, m := range messages[:last] {
		r.at.Rows++
		r.batch.addMessage(m, stored)
		r.add(sendMessage, nil)
		if err := r.begin(ctx); err != nil {
			return err
		}
	}
	r.batch.addMessage(messages[last], stored)
	r.endRecord(sendMessage, remarkOn(record.Changes))
	return nil
}

func remarkOn(changes []serde.Change) *remark {
	if len(changes) == 0 {
		return nil
	}
	return &remark{changes: slices.Clone(changes)}
}

func (r *reader) endRecord(kind stepKind, remark *remark) {
	r.at.Records, r.at.Rows = r.at.Records+1, 0
	r.add(kind, remark)
}

func (r *reader) add(kind stepKind, remark *remark) {
	r.batch.steps = append(r.batch.steps, step{kind: kind, to: r.at, plain: r.messages.Offset(), remark: remark})
}

// begin sees to it that r.batch has room.
func (r *reader) begin(ctx context.Context) error {
	if r.batch != nil && !r.batch.isFull() {
		return nil
	}
	if err := r.hand(ctx); err != nil {
		return err
	}
	select {
	case r.batch = <-r.free:
		r.batch.file = r.inputs[r.at.File].name
		r.batch.users.Store(1)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// hand gives the sender the batch that was being filled, if any.
func (r *reader) hand(ctx context.Context) error {
	if r.batch == nil {
		return ctx.Err()
	}
	if r.open != nil {
		r.gauge.stored = r.open.Stored()
	}
	r.batch.gauge = r.gauge
	select {
	case r.full <- r.batch:
		r.batch = nil
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
