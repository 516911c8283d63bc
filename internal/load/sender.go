package load

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/support/pause"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/sink"
)

const (
	// A round is long while input is waiting, since a commit stalls the work, and
	// short otherwise, since readers wait for it.
	longRound  = time.Second
	shortRound = 100 * time.Millisecond
)

// A sender takes the steps of one batch after another, and commits them in rounds.
type sender struct {
	job    *Job
	client *kgo.Client
	topic  *sink.Topic
	bad    badFile
	pacer  pacer
	window window

	transactional bool
	marks         *bookmarks // nil unless transactions meet a checkpoint
	saved         *checkpoint

	// working outlasts the request to stop, so that the last round can be committed.
	working     context.Context
	closeClient func()

	at          progress // as it will be after the next commit
	inRound     bool
	began       time.Time // the latest round
	roundLength time.Duration

	pending sync.WaitGroup
	refused refusals
	failure atomic.Pointer[error] // the first of any write
}

func (j *Job) newSender(working context.Context, cluster *kafka.Cluster, topic *kafka.Topic, marks *bookmarks, saved *checkpoint) (*sender, error) {
	s := &sender{
		job: j, pacer: pacer{rate: j.Rate, speed: j.Speed}, roundLength: longRound,
		transactional: j.Kafka.Delivery == config.ExactlyOnce, marks: marks, saved: saved, working: working,
	}
	targets := []sink.Target{sink.TargetOf(topic)}
	targets[0].Partitions, targets[0].AllowsExpired = saved.Topic.Partitions, j.AllowsExpired
	if marks != nil {
		targets = append(targets, sink.TargetOf(marks.topic))
	}
	options := append(cluster.ClientOptions(), sink.ClientOptions(targets)...)
	if s.transactional {
		timeout := j.Kafka.TransactionTimeout
		s.roundLength = min(longRound, timeout/4)
		options = append(options, kgo.TransactionalID(saved.ID), kgo.TransactionTimeout(timeout))
	}
	var err error
	if s.client, err = kgo.NewClient(append(options, kgo.AlwaysRetryEOF())...); err != nil {
		return nil, err
	}
	s.topic = sink.NewTopicForFiles(s.client, targets[0], j.Log)
	// Nothing else ends a write that is waiting for a broker.
	s.closeClient = sync.OnceFunc(s.client.Close)
	context.AfterFunc(working, s.closeClient)
	return s, nil
}

func (s *sender) close() {
	s.closeClient()
	s.bad.close()
}

// run returns when the batches or ctx end, after committing all that it has sent.
func (s *sender) run(ctx context.Context, batches <-chan *batch) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.working, stop)()

	ending, err := s.sendAll(ctx, batches)
	if err == nil {
		err = cmp.Or(s.commit(), s.saved.save())
	}
	if err != nil && s.transactional && s.inRound {
		_ = kafka.AbortTransaction(s.working, s.client) // the first failure is the one to report
	}
	if err = cmp.Or(err, ending, s.bad.end()); err != nil && s.working.Err() != nil {
		return context.Cause(s.working)
	}
	return err
}

// sendAll returns why the input ended early, if it did, or else a failure to deliver.
func (s *sender) sendAll(ctx context.Context, batches <-chan *batch) (ending, err error) {
	for err == nil && ending == nil {
		if ctx.Err() != nil { // a select would as soon take a waiting batch
			return ErrStopped, nil
		}
		var idle <-chan time.Time
		if s.inRound {
			idle = time.After(shortRound)
		}
		select {
		case <-ctx.Done():
		case <-idle:
			err = s.commit()
		case b, more := <-batches:
			if !more {
				return nil, nil
			}
			if ending, err = s.send(ctx, b); err == nil && time.Since(s.began) >= s.roundLength {
				err = s.commit()
			}
		}
	}
	return ending, err
}

// send takes a batch's steps. Its results are as for sendAll.
func (s *sender) send(ctx context.Context, b *batch) (ending, err error) {
	defer b.release()
	written, taken := 0, 0 // counts of messages
	write := func(next int) {
		s.write(b, written, taken)
		if written = taken; next > 0 {
			s.job.Meter.note(&s.at, b.gauge.share(b.steps[next-1].plain))
		}
	}
	for i := range b.steps {
		step := &b.steps[i]
		if s.window.isFull() {
			write(i)
			if err := s.turnWindow(); err != nil {
				return nil, err
			} else if ctx.Err() != nil {
				return ErrStopped, nil
			}
		}
		if step.kind == sendMessage && s.pacer.isSet() {
			now := time.Now()
			if due := s.pacer.due(now, b.messages[taken].Time); due.After(now) {
				write(i)
				if err := s.waitUntil(ctx, due); err != nil {
					return nil, err
				} else if ctx.Err() != nil {
					return ErrStopped, nil
				}
			}
		}
		if !s.inRound {
			if err := s.begin(); err != nil {
				return nil, err
			}
		}
		if s.take(step, b.file); step.kind == sendMessage {
			m := &b.messages[taken]
			if m.Expired {
				s.at.Expired++
			}
			s.window.add(len(m.Key) + len(m.Value))
			taken++
		}
	}
	write(len(b.steps))
	return b.err, nil
}

func (s *sender) write(b *batch, from, to int) {
	b.users.Add(1)
	s.pending.Add(1)
	s.topic.Write(b.messages[from:to], func(err error) {
		if errors.Is(err, pipeline.ErrRefused) {
			s.refused.add(b.messages[from:to], b.stored[from:to])
		} else if err != nil {
			s.failure.CompareAndSwap(nil, new(err))
		}
		b.release()
		s.pending.Done()
	})
}

// turnWindow waits for what is written, and commits it if the round is over.
func (s *sender) turnWindow() error {
	if err := s.client.Flush(s.working); err != nil {
		return err
	}
	s.window.turn(s.roundLength)
	if time.Since(s.began) >= s.roundLength {
		return s.commit()
	}
	return nil
}

// waitUntil pauses for the pacer. It never leaves a transaction open meanwhile.
func (s *sender) waitUntil(ctx context.Context, due time.Time) error {
	if s.transactional || due.Sub(s.began) >= s.roundLength {
		if err := s.commit(); err != nil {
			return err
		}
	}
	wait := time.Until(due)
	if s.transactional { // or each message could take a transaction of its own
		wait = max(wait, shortRound-time.Since(s.began))
	}
	pause.For(ctx, wait)
	return nil
}

// take counts a step, and does all of it but the sending.
func (s *sender) take(step *step, file string) {
	s.at.position = step.to
	switch step.kind {
	case sendMessage:
		s.at.Messages++
	case skipEmpty:
		s.at.Empty++
	case rejectRecord:
		s.at.Bad++
		s.keep(step.remark)
	}
	if step.remark == nil {
		return
	}
	if step.remark.text != "" {
		s.job.Report(file, step.remark.line, step.remark.text)
	}
	for _, change := range step.remark.changes {
		phrase := string(change.Kind)
		if change.Column != "" {
			phrase += " in " + change.Column
		}
		if s.at.Changes == nil {
			s.at.Changes = map[string]int64{}
		}
		s.at.Changes[phrase]++
	}
}

func (s *sender) keep(bad *remark) {
	switch {
	case !s.bad.isOpen():
	case bad.stored == nil:
		s.at.Unkept++
		bad.text += "; it cannot be kept in " + s.job.BadRecords
	default:
		s.bad.add(bad.stored)
	}
}
