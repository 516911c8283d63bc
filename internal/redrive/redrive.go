// Package redrive sends a pipeline's dead letters through it again.
//
// A consumer group of its own marks how far each dead-letter partition is dealt
// with. A letter that still fails must stay ahead of that mark, so it is written to
// the topic's end when the mark passes it. To keep that from going round for ever,
// a survey (survey.go) first finds the last letter that now gives something, and
// the mark moves only that far, in transactions with all that is written.
package redrive

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/consumer"
	"github.com/streamserde/streamserde/internal/pause"
	"github.com/streamserde/streamserde/internal/pipeline"
	"github.com/streamserde/streamserde/internal/sink"
)

const (
	// Every redrive is the same instance of its group. So one takes over at once from
	// another that was killed, and two that are alive never wait for each other's ends.
	instance = "redrive"

	requestTimeout = 20 * time.Second
	rejoinPause    = 200 * time.Millisecond
)

// A job is a pipeline laid over a cluster's topics.
type job struct {
	Pipeline string
	// Diverted says that the conversion and the outputs are another pipeline's.
	Diverted   bool
	Conversion *pipeline.Conversion

	Routes  map[string]route       // by source topic
	Letters map[string]sink.Target // the dead-letter topics, by name

	Kafka      config.Kafka
	BatchBytes int
	Client     []kgo.Opt // how to reach the cluster
	Log        *slog.Logger
	Disclosure pipeline.Disclosure
}

// A route says where the letters that came from one topic go.
type route struct {
	SourcePartitions int32
	Output           sink.Target
}

// offsets holds one for each partition, by topic.
type offsets map[string]map[int32]int64

func (o offsets) set(topic string, partition int32, offset int64) {
	if o[topic] == nil {
		o[topic] = map[int32]int64{}
	}
	o[topic][partition] = offset
}

// A redrive is one run of a job.
type redrive struct {
	*job
	group  string
	topics []string
	client *kgo.Client
	admin  *kadm.Client
}

func (j *job) run(ctx context.Context, dryRun bool) (*Summary, error) {
	client, err := kgo.NewClient(j.Client...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	r := &redrive{
		job: j, group: groupName(j.Kafka.Group, j.Pipeline), topics: slices.Sorted(maps.Keys(j.Letters)),
		client: client, admin: kadm.NewClient(client),
	}

	at, err := r.findProgress(ctx)
	if err != nil {
		return nil, err
	}
	summary, ends, err := r.survey(ctx, at)
	if err != nil {
		return nil, err
	}
	if summary.dryRun = dryRun; dryRun || len(ends) == 0 {
		return summary, nil
	}

	meter := new(pipeline.Meter)
	if err = r.secureProgress(ctx, at); err == nil {
		err = r.deliver(ctx, ends, at.bookmarks, meter)
	}
	summary.work, summary.cutShort = meter.Stats(), err != nil
	return summary, err
}

// deliver moves the group up to the ends.
func (r *redrive) deliver(ctx context.Context, ends offsets, marks *bookmarks, meter *pipeline.Meter) error {
	targets := slices.Collect(maps.Values(r.Letters))
	for _, route := range r.Routes {
		targets = append(targets, route.Output)
	}
	if marks != nil {
		targets = append(targets, marks.target)
	}
	cfg := consumer.Config{
		Group: r.group, Topics: r.topics, Instance: instance, ExactlyOnce: true, UntilEnd: true, Ends: ends,
		SessionTimeout: r.Kafka.SessionTimeout, TransactionTimeout: r.Kafka.TransactionTimeout,
		BatchBytes: r.BatchBytes, Log: r.Log,
	}
	for {
		member, err := consumer.New(ctx, cfg, slices.Concat(r.Client, sink.ClientOptions(targets))...)
		if err != nil {
			return err
		}
		sinks := r.newSinks(member.Client(), marks)
		err = member.Run(ctx, func(string) consumer.Worker { return &worker{r.newTrial(meter), sinks} })
		member.Close()
		switch {
		case ctx.Err() != nil:
			return errors.Join(ctx.Err(), err)
		case errors.Is(err, consumer.ErrReplaced):
			return fmt.Errorf("another redrive of pipeline %s has taken over, and goes on from here", r.Pipeline)
		case !errors.Is(err, consumer.ErrInterrupted):
			return err
		}
		r.Log.Warn("going back to the last commit; nothing is lost or repeated", "error", err)
		cfg.Previous = member
		if !pause.For(ctx, rejoinPause) {
			return ctx.Err()
		}
	}
}

var unfitForName = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// groupName returns a name that also fits a topic. One that had to be altered ends
// in a hash, so that two pipelines never share it.
func groupName(group, pipeline string) string {
	const limit = 200
	name := group + ".redrive." + pipeline
	safe := unfitForName.ReplaceAllString(name, "-")
	if safe == name && len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", safe[:min(len(safe), limit)], sum[:6])
}
