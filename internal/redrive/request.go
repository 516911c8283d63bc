package redrive

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/pipeline"
	"github.com/streamserde/streamserde/internal/sink"
)

// A Request is a redrive as its user asked for it.
type Request struct {
	Config   *config.Config
	Pipeline *config.Pipeline // one of Config's, which Run may alter
	// Diverted says that the pipeline was given another's conversion and output.
	Diverted   bool
	DeadLetter string // a topic to read in place of the pipeline's, or empty
	DryRun     bool
	Log        *slog.Logger
	Disclosure pipeline.Disclosure
}

// Run redrives the letters that are there at its start, or in a dry run only tries
// them. The summary is nil if it fails before it has read them all.
func (q *Request) Run(ctx context.Context) (*Summary, error) {
	k := q.Config.Kafka
	cluster, err := kafka.Connect(ctx, k.Brokers, k.Security)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	routes, err := q.findRoutes(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if !q.DryRun {
		if err := cluster.CheckAccess(ctx, needs(&k, q.Pipeline.Name, routes), q.Log); err != nil {
			return nil, err
		}
	}
	topics, err := cluster.Prepare(ctx, routes, k.CreateTopics && !q.DryRun, q.Log)
	if err != nil {
		return nil, err
	}

	j := &job{
		Pipeline: q.Pipeline.Name, Conversion: q.Pipeline.Conversion, Diverted: q.Diverted,
		Routes: map[string]route{}, Letters: map[string]sink.Target{},
		Kafka: k, BatchBytes: q.Config.Limits.BatchBytes, Client: cluster.ClientOptions(), Log: q.Log, Disclosure: q.Disclosure,
	}
	for _, r := range routes {
		if target := sink.TargetOf(topics[r.To]); r.DeadLetters {
			j.Letters[r.To] = target
		} else {
			j.Routes[r.From] = route{SourcePartitions: topics[r.From].Partitions, Output: target}
		}
	}
	return j.run(ctx, q.DryRun)
}

// findRoutes returns a route to the dead letters and one to the output, for each of
// the pipeline's sources that has a dead-letter topic.
func (q *Request) findRoutes(ctx context.Context, cluster *kafka.Cluster) (routes []kafka.Route, err error) {
	cfg, p := q.Config, q.Pipeline
	names, err := cluster.TopicNames(ctx)
	if err != nil {
		return nil, err
	}
	// Letters may be left from a time when on_error was dead_letter.
	if p.Pattern != nil {
		p.DeadLetter = cmp.Or(p.DeadLetter, "$0.dlq")
	} else {
		p.DeadLetter = cmp.Or(p.DeadLetter, p.From+".dlq")
	}
	resolved, _, err := cfg.Resolve(names)
	if err != nil {
		return nil, err
	}
	for _, match := range resolved {
		letters := cmp.Or(q.DeadLetter, match.DeadLetter)
		if match.Name != p.Name || !slices.Contains(names, letters) {
			continue
		}
		if q.DryRun && cfg.Kafka.CreateTopics && !slices.Contains(names, match.To) {
			match.To = match.From // whose limits the output would be created with
		}
		routes = append(routes, kafka.Route{From: match.From, To: letters, DeadLetters: true}, kafka.Route{
			From: match.From, To: match.To, Shared: match.SharesTarget,
			Rekeyed: p.Conversion.Rekeys(), Restamped: p.Conversion.Restamps(), Split: p.Conversion.Splits(),
		})
	}
	if len(routes) == 0 {
		return nil, fmt.Errorf("pipeline %s has no dead-letter topic %s for a source at %s; if its dead letters are elsewhere, use --dead-letter",
			p.Name, cmp.Or(q.DeadLetter, p.DeadLetter), cluster)
	}
	return routes, nil
}

// needs returns what a pipeline's redrive asks of the cluster, given the routes to
// its outputs and its dead letters.
func needs(k *config.Kafka, pipeline string, routes []kafka.Route) kafka.Needs {
	group := groupName(k.Group, pipeline)
	progress := bookmarksTopic(group)
	asked := kafka.Needs{Read: []string{progress}, Write: []string{progress}, Create: k.CreateTopics, Group: group, Transactions: true, Instance: instance}
	for _, route := range routes {
		if asked.Write = append(asked.Write, route.To); route.DeadLetters {
			asked.Read = append(asked.Read, route.To)
		}
	}
	return asked
}
