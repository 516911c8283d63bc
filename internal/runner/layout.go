package runner

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/pause"
	"github.com/streamserde/streamserde/internal/pipeline"
	"github.com/streamserde/streamserde/internal/sink"
)

// A layout is a config's pipelines laid over a cluster's topics.
type layout struct {
	pipelines []config.Pipeline // each with one source
	topics    kafka.Topics
	allNew    bool // none of the sources was there when the run began
}

// layPatiently waits out trouble with a cluster that has served this run before.
// At the start, the same trouble more likely means a mistake in the config.
func (r *Runner) layPatiently(ctx context.Context, cluster *kafka.Cluster) (*layout, error) {
	var warned time.Time
	for {
		l, err := r.lay(ctx, cluster)
		if err == nil || r.current.Load() == nil || !kafka.IsPassing(err) || !pause.For(ctx, rejoinPause) {
			return l, err
		}
		if time.Since(warned) >= outageReminder {
			r.log.Warn("cannot look at the topics; trying again", "error", err)
			warned = time.Now()
		}
	}
}

// lay finds the pipelines' topics, and creates those that it may.
func (r *Runner) lay(ctx context.Context, cluster *kafka.Cluster) (l *layout, err error) {
	l = new(layout)
	if l.pipelines, l.allNew, err = r.resolve(ctx, cluster); err != nil {
		return nil, err
	}
	routes := routesOf(l.pipelines)
	if err := cluster.CheckAccess(ctx, Needs(&r.cfg.Kafka, l.pipelines), r.log); err != nil {
		return nil, err
	}
	if l.topics, err = cluster.Prepare(ctx, routes, r.cfg.Kafka.CreateTopics, r.log); err != nil {
		return nil, err
	}
	for _, p := range l.pipelines {
		logPipeline(p, r.log)
		if r.untilEnd && !slices.Contains(kafka.Sources(routes), p.From) {
			r.log.Info("this run also writes the pipeline's source; with --until-end, the next run reads what it adds", "pipeline", p.Name)
		}
	}
	return l, nil
}

func (l *layout) sources() (topics []string) {
	for _, p := range l.pipelines {
		topics = append(topics, p.From)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

func (l *layout) targets() (targets []sink.Target) {
	for _, route := range routesOf(l.pipelines) {
		if route.To != "" {
			targets = append(targets, sink.TargetOf(l.topics[route.To]))
		}
	}
	return targets
}

// Sources returns the topics that the pipelines read and none of them writes.
func Sources(pipelines []config.Pipeline) []string { return kafka.Sources(routesOf(pipelines)) }

// CheckTargets refuses the existing topics that a run of the pipelines would.
func CheckTargets(ctx context.Context, cluster *kafka.Cluster, pipelines []config.Pipeline) error {
	return cluster.CheckTargets(ctx, routesOf(pipelines))
}

// Needs returns what running the pipelines asks of the cluster.
func Needs(k *config.Kafka, pipelines []config.Pipeline) kafka.Needs {
	needs := kafka.Needs{Create: k.CreateTopics, Group: k.Group, Transactions: k.Delivery == config.ExactlyOnce, Instance: k.Instance}
	for _, route := range routesOf(pipelines) {
		if needs.Read = append(needs.Read, route.From); route.To != "" {
			needs.Write = append(needs.Write, route.To)
		}
	}
	return needs
}

func routesOf(pipelines []config.Pipeline) []kafka.Route {
	var routes []kafka.Route
	for _, p := range pipelines {
		route := kafka.Route{From: p.From, To: p.To, Shared: p.SharesTarget}
		if c := p.Conversion; c != nil {
			route.Rekeyed, route.Restamped, route.Split = c.Rekeys(), c.Restamps(), c.Splits()
		}
		routes = append(routes, route)
		if p.OnError == pipeline.DeadLetter {
			routes = append(routes, kafka.Route{From: p.From, To: p.DeadLetter, DeadLetters: true})
		}
	}
	return routes
}

func logPipeline(p config.Pipeline, log *slog.Logger) {
	attrs := []any{"pipeline", p.Name, "from", p.From, "to", p.Target()}
	if p.OnError == pipeline.DeadLetter {
		attrs = append(attrs, "dead_letter", p.DeadLetter)
	}
	log.Info("pipeline ready", attrs...)
	if leftOut := p.Conversion.LeftOut(); len(leftOut) > 0 {
		log.Warn("source columns that the target table lacks are left out", "pipeline", p.Name, "columns", strings.Join(leftOut, ","))
	}
}
