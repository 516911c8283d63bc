package peek

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
)

const (
	checkEvery   = 2 * time.Second
	checkTimeout = 5 * time.Second
	// missingChecks is how often in a row the topic must be absent: one broker's view may lag.
	missingChecks = 3
)

// A follower reads what is written after the spans' ends.
type follower struct {
	*topicReader
	consumer       *kgo.Client
	budget         *kafka.FetchBudget
	known          map[int32]bool // the partitions that are being consumed
	isDisconnected bool
	missedChecks   int
}

func (t *topicReader) follow(ctx context.Context, spans []kafka.Span) (err error) {
	f := follower{topicReader: t, known: map[int32]bool{}}
	starts := map[int32]kgo.Offset{}
	for _, span := range spans {
		starts[span.Partition], f.known[span.Partition] = kgo.NewOffset().At(span.To), true
	}
	f.budget = t.reader.NewFetchBudget()
	f.consumer, err = kgo.NewClient(slices.Concat(t.cluster.ClientOptions(), f.budget.ClientOptions(), []kgo.Opt{
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{t.Topic: starts}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxWait(time.Second),
	})...)
	if err != nil {
		return err
	}
	defer f.consumer.Close()

	for checked := time.Now(); ctx.Err() == nil; {
		if err := f.poll(ctx); err != nil {
			return err
		}
		if time.Since(checked) >= checkEvery {
			if err := f.check(ctx); err != nil {
				return err
			}
			checked = time.Now()
		}
	}
	return ctx.Err()
}

func (f *follower) poll(ctx context.Context) error {
	if err := f.visitor.Idle(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkEvery)
	defer cancel()
	fetches := f.budget.Poll(ctx, math.MaxInt)
	for record := range fetches.RecordsAll() {
		if err := f.visitor.Message(record); err != nil {
			return err
		}
	}
	for _, failed := range fetches.Errors() {
		if _, lost := errors.AsType[*kgo.ErrDataLoss](failed.Err); lost {
			f.visitor.Note(failed.Err.Error())
		} else if !kafka.IsTransient(failed.Err) {
			return failed.Err
		}
	}
	return nil
}

// check looks for what a poll does not report: a lost cluster or topic, and new partitions.
func (f *follower) check(ctx context.Context) error {
	checkCtx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	partitions, err := f.reader.Partitions(checkCtx, f.Topic)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, kafka.ErrTopicMissing):
		if f.missedChecks++; f.missedChecks < missingChecks {
			return nil
		}
		return errors.New("it was deleted")
	case kafka.IsTransient(err):
		if !f.isDisconnected {
			f.visitor.Note(fmt.Sprintf("waiting for the brokers at %s: %v", f.cluster, err))
		}
		f.isDisconnected = true
		return nil
	case err != nil:
		return err
	case f.isDisconnected:
		f.visitor.Note("the brokers answer again")
	}
	f.isDisconnected, f.missedChecks = false, 0
	for _, number := range partitions {
		if f.Partitions == nil && !f.known[number] {
			f.known[number] = true
			f.consumer.AddConsumePartitions(map[string]map[int32]kgo.Offset{f.Topic: {number: kgo.NewOffset().AtStart()}})
		}
	}
	return nil
}
