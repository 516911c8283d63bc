package redrive

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/sink"
)

// A Request is a redrive as its user asked for it.
type Request struct {
	Config   *config.Config
	Pipeline *config.Pipeline // one of Config's, which Run may alter
	Through  *config.Pipeline // another one, whose conversion and output stand in, or nil

	Formerly   string // the name that the pipeline had when it wrote the letters, or empty
	DeadLetter string // a topic to read in place of the pipeline's, or empty
	// Elsewhere names pipelines of other configs, whose letters are not this one's to redrive.
	Elsewhere []string
	// AssumeLatest writes the letters of which the source cannot show whether they are superseded.
	AssumeLatest bool
	// RequireAll waits to count the letters that stand behind an open transaction.
	RequireAll bool
	DryRun     bool
	Log        *slog.Logger
	Disclosure pipeline.Disclosure
}

// Run redrives the letters that are there at its start, or in a dry run only tries
// them. The summary is nil if it fails before it has read them all.
func (q *Request) Run(ctx context.Context) (*Summary, error) {
	k := &q.Config.Kafka
	cluster, err := kafka.Connect(ctx, k.Brokers, k.Security)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	j := &job{
		Request: q, name: cmp.Or(q.Formerly, q.Pipeline.Name), conversion: q.writer().Conversion, cluster: cluster,
		routes: map[string]route{}, letters: kafka.Topics{}, feeds: map[string][]config.Pipeline{},
	}
	if j.topics, err = cluster.TopicNames(ctx); err != nil {
		return nil, err
	}
	resolved, err := j.resolve()
	if err != nil {
		return nil, err
	}
	routes, err := j.findRoutes(resolved)
	if err != nil {
		return nil, err
	}
	if !q.DryRun {
		if err := cluster.CheckAccess(ctx, needs(k, j.name, routes), q.Log); err != nil {
			return nil, err
		}
	}
	topics, err := cluster.Prepare(ctx, routes, k.CreateTopics && !q.DryRun, q.Log)
	if err != nil {
		return nil, err
	}

	for _, r := range routes {
		if r.DeadLetters {
			j.letters[r.To] = topics[r.To]
			continue
		}
		target := sink.TargetOf(topics[r.To])
		target.AllowsExpired = q.writer().AllowsExpired
		if r.To == r.From { // a stand-in for a topic that would be created to keep every row
			target.Compacted, target.Retention = target.Compacted && j.conversion.KeepsKeys() && !r.Shared, 0
		}
		j.routes[r.From] = route{SourcePartitions: topics[r.From].Partitions, Output: target, source: topics[r.From], target: topics[r.To]}
		if target.Compacted {
			j.feeds[r.To] = slices.DeleteFunc(slices.Clone(resolved), func(p config.Pipeline) bool {
				return j.targetOf(p) != r.To || p.Conversion == nil || !slices.Contains(j.topics, p.From)
			})
		}
	}
	return j.run(ctx)
}

// writer returns the pipeline whose conversion and output the letters get.
func (q *Request) writer() *config.Pipeline { return cmp.Or(q.Through, q.Pipeline) }

// resolve returns the config's pipelines, each with one source.
func (j *job) resolve() ([]config.Pipeline, error) {
	// Letters may be left from a time when on_error was dead_letter.
	if p := j.Pipeline; p.Pattern != nil {
		p.DeadLetter = cmp.Or(p.DeadLetter, "$0.dlq")
	} else {
		p.DeadLetter = cmp.Or(p.DeadLetter, p.From+".dlq")
	}
	resolved, _, err := j.Config.Resolve(j.topics)
	return resolved, err
}

// findRoutes returns a route to the dead letters and one to the output, for each of
// the pipeline's sources that has a dead-letter topic.
func (j *job) findRoutes(resolved []config.Pipeline) (routes []kafka.Route, err error) {
	for _, match := range resolved {
		letters := cmp.Or(j.DeadLetter, match.DeadLetter)
		if match.Name != j.Pipeline.Name || !slices.Contains(j.topics, letters) {
			continue
		}
		routes = append(routes, kafka.Route{From: match.From, To: letters, DeadLetters: true})
		for _, writer := range resolved {
			if writer.Name == j.writer().Name && writer.From == match.From {
				routes = append(routes, kafka.Route{
					From: writer.From, To: j.targetOf(writer), Shared: writer.SharesTarget,
					Rekeyed: j.conversion.Rekeys(), Restamped: j.conversion.Restamps(), Split: j.conversion.Splits(),
				})
			}
		}
	}
	if len(routes) == 0 {
		return nil, fmt.Errorf("pipeline %s has no dead-letter topic %s for a source at %s; if its dead letters are elsewhere, use --dead-letter",
			j.Pipeline.Name, cmp.Or(j.DeadLetter, j.Pipeline.DeadLetter), j.cluster)
	}
	return routes, nil
}

// targetOf returns the topic that a pipeline writes. A dry run creates none, so there
// the source stands in for a missing one, which would take after it.
func (j *job) targetOf(p config.Pipeline) string {
	if j.DryRun && j.Config.Kafka.CreateTopics && p.To != "" && !slices.Contains(j.topics, p.To) {
		return p.From
	}
	return p.To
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
