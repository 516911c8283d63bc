package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// A topicWriter sends all that a producer writes to one topic. It keeps each partition's order when the
// broker refuses a record.
//
// A broker refuses a whole batch, and the client then fails all that it holds for that
// partition. The writer pauses, so that newer records fail too, and holds back further
// writes. It sends the failed records again in order, a few at a time, and takes a record
// to be at fault only when it is refused alone. A refused batch leaves no trace in the
// broker's log, so this works inside a transaction as well.
type topicWriter struct {
	producer *Producer

	// sendMu is shared by ordinary writes, and held alone by resend.
	sendMu   sync.RWMutex
	inFlight sync.WaitGroup // of the ordinary writes that await an answer

	mu sync.Mutex
	// produceCtx goes with each record. Once it is cancelled, the client fails a
	// partition's records in place of sending them.
	produceCtx context.Context
	cancel     context.CancelFunc
	unsent     []unsentRecord // in each partition's order
	failure    error          // the first that was no record's fault, which fails all later writes
}

type unsentRecord struct {
	write  *pendingWrite
	record *kgo.Record
}

func newTopicWriter(p *Producer) *topicWriter {
	tw := &topicWriter{producer: p}
	tw.resume()
	return tw
}

func (tw *topicWriter) state() (produceCtx context.Context, failure error) {
	tw.mu.Lock()
	defer tw.mu.Unlock()
	return tw.produceCtx, tw.failure
}

// pause keeps the client from starting on any more of the topic's records.
func (tw *topicWriter) pause() {
	tw.mu.Lock()
	defer tw.mu.Unlock()
	tw.cancel()
}

// resume undoes pause. No record may be in flight.
func (tw *topicWriter) resume() context.Context {
	tw.mu.Lock()
	defer tw.mu.Unlock()
	if tw.produceCtx == nil || tw.produceCtx.Err() != nil {
		tw.produceCtx, tw.cancel = context.WithCancel(context.Background())
	}
	return tw.produceCtx
}

func (tw *topicWriter) fail(err error) {
	tw.mu.Lock()
	defer tw.mu.Unlock()
	tw.cancel()
	tw.failure = cmp.Or(tw.failure, err)
}

// produce sends a write. It waits for the answers only where a record is oversize.
func (tw *topicWriter) produce(w *pendingWrite) {
	w.retries = tw.producer.retries.Load()
	if len(w.oversize) > 0 {
		tw.resend(w)
		return
	}
	tw.sendMu.RLock()
	defer tw.sendMu.RUnlock()
	ctx, failure := tw.state()
	if failure != nil {
		w.finish(failure)
		return
	}
	tw.inFlight.Add(1)
	w.pending.Store(int64(len(w.records)))
	records, promise := w.records, w.promise // w may be reused as soon as the last record is produced.
	for i := range records {
		// As Produce's argument, ctx could fail a record that waits for buffer space and let the next one pass.
		records[i].Context = ctx
		tw.producer.client.Produce(context.Background(), &records[i], promise)
	}
}

// onAnswer takes the answer for one record of an ordinary write. The client runs
// promises one after another, and those of a partition in order.
func (w *pendingWrite) onAnswer(r *kgo.Record, err error) {
	tw := w.sink.writer
	if err != nil {
		tw.recordFailure(w, r, err)
		w.interrupted = true
		tw.mu.Lock()
		tw.unsent = append(tw.unsent, unsentRecord{w, r})
		if len(tw.unsent) == 1 {
			go tw.resend(nil)
		}
		tw.mu.Unlock()
	}
	if w.pending.Add(-1) > 0 {
		return
	}
	if !w.interrupted {
		w.finish(nil)
	} else if _, failure := tw.state(); failure != nil { // A failure need not wait for the other partitions.
		w.finish(failure)
	}
	tw.inFlight.Done()
}

// recordFailure fails the writer, unless sending the record again can help.
func (tw *topicWriter) recordFailure(w *pendingWrite, r *kgo.Record, err error) {
	if isPaused := errors.Is(err, context.Canceled) && r.Context.Err() != nil; isPaused || isRefusal(err) {
		tw.pause()
	} else if _, failure := tw.state(); failure == nil {
		tw.fail(w.sink.explain(err, r.Partition, w.batch[w.indexOf(r)].Origin))
	}
}

// resend sends all the records that have failed again, and then those of next, if there is one.
func (tw *topicWriter) resend(next *pendingWrite) {
	tw.sendMu.Lock()
	defer tw.sendMu.Unlock()
	tw.await(tw.inFlight.Wait)
	tw.mu.Lock()
	queue := tw.unsent
	tw.unsent = nil
	tw.mu.Unlock()
	window := 1
	if next != nil {
		if len(queue) == 0 { // Nothing was refused, so there is nothing to search for.
			window = len(next.records)
		}
		for i := range next.records {
			queue = append(queue, unsentRecord{next, &next.records[i]})
		}
	}
	writes := map[*pendingWrite]bool{}
	for _, u := range queue {
		writes[u.write] = true
	}

	tw.drain(queue, window)
	tw.resume()
	for w := range writes {
		tw.checkRetries(w)
	}
	_, failure := tw.state()
	for w := range writes {
		w.finish(failure)
	}
}

// drain sends records until each is stored or left out, or the writer fails. It sends up to window
// of them at once, and an oversize one alone. The window doubles after a success, and halves after a refusal.
func (tw *topicWriter) drain(queue []unsentRecord, window int) {
	for len(queue) > 0 {
		if _, failure := tw.state(); failure != nil {
			return
		}
		count := min(window, len(queue))
		if i := slices.IndexFunc(queue[:count], unsentRecord.isOversize); i >= 0 {
			count = max(i, 1)
		}
		failed := tw.attempt(queue[:count])
		queue = queue[count-len(failed):]
		copy(queue, failed)
		if len(failed) > 0 {
			window = max(len(failed)/2, 1)
		} else {
			window = max(window, 2*count)
		}
	}
}

func (u unsentRecord) isOversize() bool {
	_, is := u.write.oversize[u.record]
	return is
}

// attempt sends records, and returns those that are still to be sent.
func (tw *topicWriter) attempt(records []unsentRecord) (failed []unsentRecord) {
	ctx := tw.resume()
	answers := make([]error, len(records))
	var answered sync.WaitGroup
	answered.Add(len(records))
	for i, u := range records {
		r := u.record
		if compressed := u.write.oversize[r]; compressed != nil {
			placeholder, forget := tw.producer.compressor.placeholder(r, compressed)
			defer forget()
			r = placeholder
		}
		r.Context, u.record.Context = ctx, ctx
		tw.producer.client.Produce(context.Background(), r, func(_ *kgo.Record, err error) {
			answers[i] = err
			if err != nil {
				tw.recordFailure(u.write, u.record, err)
			}
			answered.Done()
		})
	}
	tw.await(answered.Wait)

	for i, u := range records {
		err := answers[i]
		if err == nil {
			continue
		}
		u.write.interrupted = true
		if len(records) > 1 || !isRefusal(err) || !tw.handleRefusal(u.write, u.record, err) {
			failed = append(failed, u)
		}
	}
	return failed
}

// handleRefusal deals with a record that was refused alone, and reports whether it is left
// out as a bad record. Otherwise it has been amended, or the writer has failed.
func (tw *topicWriter) handleRefusal(w *pendingWrite, r *kgo.Record, refusal error) bool {
	i := w.indexOf(r)
	m := &w.batch[i]
	if w.amend != nil && w.amend(i, refusal) {
		delete(w.oversize, r)
		w.fill(i)
		return false
	}
	if !m.Refusable {
		tw.fail(w.sink.explain(refusal, r.Partition, m.Origin))
		return false
	}
	m.Rejected, w.refused = w.sink.target.badRecord(refusal, m), true
	return true
}

// checkRetries fails a transaction in which a refusal may have answered the retry of a batch
// that was stored before. The client then uses its sequence numbers again, and the broker could
// take new records for repeats. Outside a transaction the client begins a new epoch instead.
func (tw *topicWriter) checkRetries(w *pendingWrite) {
	id, _ := tw.producer.client.OptValue(kgo.TransactionalID).(string)
	if id != "" && w.interrupted && tw.producer.retries.Load() != w.retries {
		tw.fail(fmt.Errorf("topic %s refused a batch while others were being retried: %w", w.sink.target.Topic, pipeline.ErrMustAbort))
	}
}

// await calls wait, and meanwhile has the client send its batches without lingering.
func (tw *topicWriter) await(wait func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		wait()
		cancel()
	}()
	_ = tw.producer.client.Flush(ctx) // It would also wait for other topics, so ctx cuts it short.
	<-ctx.Done()
}
