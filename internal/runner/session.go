package runner

import (
	"cmp"
	"context"
	"errors"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/sink"
)

// session joins the group and converts the layout's topics, with a consumer and sinks
// of its own. It returns nil when the run is over.
func (r *Runner) session(ctx context.Context, cluster *kafka.Cluster, l *layout) error {
	dirs, err := r.openDirectories(l)
	if err != nil {
		return err
	}
	defer dirs.close()
	group, err := consumer.New(ctx, r.consumerConfig(l, dirs), append(cluster.ClientOptions(), sink.ClientOptions(l.targets())...)...)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer group.Close()
	r.current.Store(group)

	byTopic := map[string][]*pipeline.Pipeline{}
	for _, p := range l.pipelines {
		byTopic[p.From] = append(byTopic[p.From], r.connect(p, group.Client(), l, dirs))
	}

	working, stopWatching := r.watch(ctx, cluster, l)
	go r.adoptOrphans(working, group, l)
	err = group.Run(working, func(topic string) consumer.Worker { return pipeline.NewWorker(byTopic[topic]) })
	news := stopWatching()

	if errors.Is(news, kafka.ErrChanged) && err != nil {
		// The stop was our own idea, so trouble that passes must not make it final.
		passing := kafka.IsTransient(err) || errors.Is(err, consumer.ErrUnacknowledged) || errors.Is(err, consumer.ErrInterrupted)
		if !passing || ctx.Err() != nil {
			return err
		}
		r.log.Warn("going back to the last commit", "error", err)
	}
	return cmp.Or(news, err) // a deleted topic is the cause of whatever else failed
}

// watch returns a context that also ends when the cluster's topics cease to fit the
// layout. Stop ends it in any case, and returns what was noticed, if anything.
func (r *Runner) watch(ctx context.Context, cluster *kafka.Cluster, l *layout) (_ context.Context, stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	watched := make(chan error, 3)
	report := func(err error) {
		if watched <- err; err != nil {
			cancel()
		}
	}
	go func() { report(cluster.Watch(ctx, l.topics, r.watchEvery, r.log)) }()
	go func() { report(r.watchForMatches(ctx, cluster, l)) }()
	go func() { report(cluster.WatchLimits(ctx, l.written(), r.matchEvery)) }()
	return ctx, func() error {
		cancel()
		return cmp.Or(<-watched, <-watched, <-watched)
	}
}

func (r *Runner) consumerConfig(l *layout, dirs directories) consumer.Config {
	k := &r.cfg.Kafka
	return consumer.Config{
		Group:              k.Group,
		Topics:             l.sources(),
		Sources:            l.describeSources(),
		History:            r.history,
		Bookmarks:          r.bookmarksOf(l),
		Instance:           k.Instance,
		ExactlyOnce:        k.Delivery == config.ExactlyOnce,
		SessionTimeout:     k.SessionTimeout,
		TransactionTimeout: k.TransactionTimeout,
		StartLatest:        k.Start.Latest && !l.allNew,
		StartTime:          k.Start.Time,
		UntilEnd:           r.untilEnd,
		BatchBytes:         r.cfg.Limits.BatchBytes,
		Staged:             l.staged(r.build),
		NewCommitter:       dirs.newCommitter,
		Previous:           r.current.Load(),
		Log:                r.log,
	}
}
