package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/pipeline"
)

// A producer is a client's way into one topic. It keeps each partition's order when the
// broker refuses a record.
//
// A broker refuses a whole batch, and the client then fails all that it holds for that
// partition. The producer halts, so that newer records fail too, and holds back further
// writes. It sends the failed records again in order, a few at a time, and takes a record
// to be at fault only when it is refused alone. A refused batch leaves no trace in the
// broker's log, so this works inside a transaction as well.
type producer struct {
	client        *kgo.Client
	shared        *clientState
	transactional bool

	// gate is shared by ordinary writes, and held alone by resend.
	gate     sync.RWMutex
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
	write  *write
	record *kgo.Record
}

func newProducer(client *kgo.Client, shared *clientState) *producer {
	id, _ := client.OptValue(kgo.TransactionalID).(string)
	p := &producer{client: client, shared: shared, transactional: id != ""}
	p.produceCtx, p.cancel = context.WithCancel(context.Background())
	return p
}

func (p *producer) state() (produceCtx context.Context, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.produceCtx, p.failure
}

// halt keeps the client from starting on any more of the topic's records.
func (p *producer) halt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancel()
}

// resume undoes halt. No record may be in flight.
func (p *producer) resume() context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.produceCtx.Err() != nil {
		p.produceCtx, p.cancel = context.WithCancel(context.Background())
	}
	return p.produceCtx
}

func (p *producer) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cancel(); p.failure == nil {
		p.failure = err
	}
}

// produce sends a write. It waits for the answers only where a record is oversize.
func (p *producer) produce(w *write) {
	w.retries = p.shared.retries.Load()
	if len(w.oversize) > 0 {
		p.resend(w)
		return
	}
	p.gate.RLock()
	defer p.gate.RUnlock()
	ctx, failure := p.state()
	if failure != nil {
		w.finish(failure)
		return
	}
	p.inFlight.Add(1)
	w.pending.Store(int64(len(w.records)))
	records, promise := w.records, w.promise // w may be reused as soon as the last record is produced
	for i := range records {
		// Given as the argument, ctx could fail a record that waits for room, and not the next.
		records[i].Context = ctx
		p.client.Produce(context.Background(), &records[i], promise)
	}
}

// settle takes the answer for one record of an ordinary write. The client runs
// promises one after another, and those of a partition in order.
func (w *write) settle(r *kgo.Record, err error) {
	p := w.sink.producer
	if err != nil {
		p.noteFailure(w, r, err)
		w.interrupted = true
		p.mu.Lock()
		if p.unsent = append(p.unsent, unsentRecord{w, r}); len(p.unsent) == 1 {
			go p.resend(nil)
		}
		p.mu.Unlock()
	}
	if w.pending.Add(-1) > 0 {
		return
	}
	if !w.interrupted {
		w.finish(nil)
	} else if _, failure := p.state(); failure != nil { // which need not wait for other partitions
		w.finish(failure)
	}
	p.inFlight.Done()
}

// noteFailure fails the producer, unless sending the record again can help.
func (p *producer) noteFailure(w *write, r *kgo.Record, err error) {
	if isHalted := errors.Is(err, context.Canceled) && r.Context.Err() != nil; isHalted || isRefusal(err) {
		p.halt()
	} else if _, failure := p.state(); failure == nil {
		p.fail(w.sink.explain(err, r.Partition, w.batch[w.indexOf(r)].Origin))
	}
}

// resend settles all the records that have failed, and then those of next, if there is one.
func (p *producer) resend(next *write) {
	p.gate.Lock()
	defer p.gate.Unlock()
	p.await(p.inFlight.Wait)
	p.mu.Lock()
	queue := p.unsent
	p.unsent = nil
	p.mu.Unlock()
	if next != nil {
		for i := range next.records {
			queue = append(queue, unsentRecord{next, &next.records[i]})
		}
	}
	writes := map[*write]bool{}
	for _, u := range queue {
		writes[u.write] = true
	}

	p.drain(queue)
	p.resume()
	for w := range writes {
		p.checkRetries(w)
	}
	_, failure := p.state()
	for w := range writes {
		w.finish(failure)
	}
}

// drain sends records until each is stored or left out, or the producer fails. The
// number that it sends at once doubles after a success, and halves after a refusal.
func (p *producer) drain(queue []unsentRecord) {
	for count := 1; len(queue) > 0; {
		if _, failure := p.state(); failure != nil {
			return
		}
		count = min(count, len(queue))
		if i := slices.IndexFunc(queue[:count], unsentRecord.isOversize); i >= 0 {
			count = max(i, 1)
		}
		failed := p.attempt(queue[:count])
		queue = queue[count-len(failed):]
		copy(queue, failed)
		if len(failed) > 0 {
			count = max(len(failed)/2, 1)
		} else {
			count *= 2
		}
	}
}

func (u unsentRecord) isOversize() bool {
	_, is := u.write.oversize[u.record]
	return is
}

// attempt sends records, and returns those that are still to be sent.
func (p *producer) attempt(records []unsentRecord) (failed []unsentRecord) {
	ctx := p.resume()
	answers := make([]error, len(records))
	var answered sync.WaitGroup
	answered.Add(len(records))
	for i, u := range records {
		r := u.record
		if compressed := u.write.oversize[r]; compressed != nil {
			standIn, forget := p.shared.compressor.standIn(r, compressed)
			defer forget()
			r = standIn
		}
		r.Context, u.record.Context = ctx, ctx
		p.client.Produce(context.Background(), r, func(_ *kgo.Record, err error) {
			if answers[i] = err; err != nil {
				p.noteFailure(u.write, u.record, err)
			}
			answered.Done()
		})
	}
	p.await(answered.Wait)

	for i, u := range records {
		err := answers[i]
		if err == nil {
			continue
		}
		u.write.interrupted = true
		if len(records) > 1 || !isRefusal(err) || !p.leaveOut(u.write, u.record, err) {
			failed = append(failed, u)
		}
	}
	return failed
}

// leaveOut deals with a record that was refused alone, and reports whether that is the
// end of it. Otherwise it has been amended, or the producer has failed.
func (p *producer) leaveOut(w *write, r *kgo.Record, refusal error) bool {
	i := w.indexOf(r)
	m := &w.batch[i]
	if w.amend != nil && w.amend(i, refusal) {
		delete(w.oversize, r)
		w.fill(i)
		return false
	}
	if !m.Refusable {
		p.fail(w.sink.explain(refusal, r.Partition, m.Origin))
		return false
	}
	m.Rejected, w.refused = w.sink.target.badRecord(refusal, m), true
	return true
}

// checkRetries fails a transaction in which a refusal may have answered the retry of a batch
// that was stored before. The client then uses its sequence numbers again, and the broker could
// take new records for repeats. Outside a transaction the client begins a new epoch instead.
func (p *producer) checkRetries(w *write) {
	if p.transactional && w.interrupted && p.shared.retries.Load() != w.retries {
		p.fail(fmt.Errorf("topic %s refused a batch while others were being retried: %w", w.sink.target.Topic, pipeline.ErrMustAbort))
	}
}

// await calls wait, and meanwhile spares the client's batches their linger.
func (p *producer) await(wait func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		wait()
		cancel()
	}()
	_ = p.client.Flush(ctx) // which also waits for other topics, unless it is cut short
	<-ctx.Done()
}
