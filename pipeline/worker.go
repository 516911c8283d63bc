package pipeline

import "fmt"

// A Worker takes the messages of one topic through all of that topic's
// pipelines. It is for one goroutine at a time.
type Worker struct {
	lanes  []lane
	routes *routes
	window *window
}

// NewWorker returns a worker for pipelines that read the same topic.
func NewWorker(pipelines []*Pipeline) *Worker {
	w := &Worker{routes: routesOf(pipelines), window: newWindow()}
	for i, conversion := range shareOut(pipelines) {
		w.lanes = append(w.lanes, newLane(pipelines[i], conversion))
	}
	return w
}

// Process converts a batch of one partition and writes what comes of it to the sinks. It takes
// all the messages, unless it returns an error for batch[n]; then no pipeline
// has written anything for that message or a later one.
//
// It calls done once, perhaps before it returns: with nil when all that came of
// batch[:n] is stored, or else with the first failure. Until then it borrows
// the batch and all its bytes.
//
// The caller counts the tally when the work is delivered for good. It may change until done.
func (w *Worker) Process(batch []Message, done func(error)) (n int, tally Tally, err error) {
	return w.ProcessInTurn(batch, func() bool { return true }, done)
}

// ProcessInTurn is Process for one of several batches of a partition that are
// converted at once. It calls turn between converting and writing. That returns when
// the batches before it are with the sinks, or with false if this one must be dropped.
func (w *Worker) ProcessInTurn(batch []Message, turn func() bool, done func(error)) (n int, tally Tally, err error) {
	n, err = w.fill(batch)
	switch {
	case !turn():
		done(nil)
		return 0, nil, nil
	case n == 0:
		done(nil)
		return 0, nil, err
	case n < len(batch) && err == nil:
		return w.writeInPieces(batch, n, done)
	}
	if tally = w.write(batch[:n], done); tally == nil { // done has the failure
		return n, nil, nil
	}
	return n, tally, err
}

// write hands the sinks what the lanes have made of a batch.
func (w *Worker) write(batch []Message, done func(error)) Tally {
	for i := range w.lanes {
		if l := &w.lanes[i]; l.Files != nil {
			if err := l.store(batch); err != nil {
				done(fmt.Errorf("pipeline %s: %w", l.Name, err))
				return nil
			}
		}
	}
	d := &delivery{routes: w.routes, window: w.window, done: done}
	for i := range w.lanes {
		l := &w.lanes[i]
		l.counts.Changes = l.Conversion.declaredChanges(l.converter.changes)
		d.tally = append(d.tally, share{l.Meter, l.counts, batch[len(batch)-1].Origin})
		d.lanes = append(d.lanes, sentLane{l.Pipeline, l.converter.Conversion, l.outbox})
		d.size += len(l.outbox.buffer)
		l.outbox = nil
	}
	w.window.add(-d.size)
	d.start(batch)
	return d.tally
}

// fill converts batch[:n] in every lane, and returns what stopped one at batch[n], if
// that was anything but a full outbox.
func (w *Worker) fill(batch []Message) (n int, stop error) {
	w.window.await()
	for i := 0; i < len(w.lanes); i++ {
		l := &w.lanes[i]
		// The pipelines share their offsets, so all start again and stop at the same place.
		switch taken, err := l.fill(batch); {
		case err != nil:
			stop, batch, i = l.stoppedAt(batch[taken].Origin, err), batch[:taken], -1
		case taken < len(batch):
			if stop, batch = nil, batch[:taken]; i > 0 {
				i = -1
			}
		}
	}
	return len(batch), stop
}
