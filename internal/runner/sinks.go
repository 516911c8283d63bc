package runner

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/pipeline"
	"github.com/streamserde/streamserde/internal/sink"
)

// connect gives a pipeline its sinks. Those of topics write through the consumer's
// client, and so within its transactions.
func (r *Runner) connect(p config.Pipeline, client *kgo.Client, l *layout, dirs directories) *pipeline.Pipeline {
	topics := l.topics
	partitions := topics[p.From].Partitions
	connected := &pipeline.Pipeline{Name: p.Name, Conversion: p.Conversion, OnError: p.OnError, Meter: r.meters[p.Name], Log: r.log, Disclosure: r.Disclosure}
	if p.Directory != nil {
		connected.Files = dirs[feed{p.Name, p.From}]
	} else {
		target := sink.TargetOf(topics[p.To])
		target.AllowsExpired, target.Placement = p.AllowsExpired, l.placements[feed{p.Name, p.From}]
		connected.Output = sink.NewTopic(client, target, partitions, r.log)
	}
	if p.OnError == pipeline.DeadLetter {
		connected.DeadLetters = sink.NewDeadLetters(p.Name, client, sink.TargetOf(topics[p.DeadLetter]), partitions, r.log)
	}
	return connected
}
