package runner

import (
	"fmt"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/sink"
)

// connect gives a pipeline its sinks.
func (r *Runner) connect(p config.Pipeline, producer *sink.Producer, topo *topology, dirs directories) *pipeline.Pipeline {
	topics := topo.topics
	partitions := topics[p.From].Partitions
	connected := &pipeline.Pipeline{Name: p.Name, Conversion: p.Conversion, OnError: p.OnError, Meter: r.meters[p.Name], Log: r.log, Disclosure: r.Disclosure}
	connected.OutputTopic, connected.DeadLetterTopic, connected.Transactional = p.To, p.DeadLetter, r.cfg.Kafka.Delivery == config.ExactlyOnce
	if p.Directory != nil {
		connected.Rows = dirs[feed{p.Name, p.From}]
	} else {
		target := sink.TargetOf(topics[p.To])
		target.AllowsExpired, target.Placement = p.AllowsExpired, topo.placements[feed{p.Name, p.From}]
		connected.Output = sink.NewTopic(producer, target, partitions, r.log)
	}
	if p.OnError == pipeline.DeadLetter {
		connected.DeadLetters = sink.NewDeadLetters(p.Name, producer, sink.TargetOf(topics[p.DeadLetter]), partitions, r.log)
	}
	return connected
}

// checkTargets refuses a topic that would change or refuse all that a pipeline writes to it.
func (topo *topology) checkTargets() error {
	for _, p := range topo.pipelines {
		if p.To != "" && p.Conversion.Restamps() && !topo.topics[p.To].KeepsTimestamps() {
			return fmt.Errorf("pipeline %s sets to.timestamp, but topic %s replaces every timestamp with the broker's; set its message.timestamp.type=CreateTime, or remove to.timestamp", p.Name, p.To)
		}
	}
	for _, t := range topo.targets() {
		if t.TakesNothing() {
			return fmt.Errorf("topic %s takes no message, as its max.message.bytes is %d; raise it", t.Topic, t.MaxMessageBytes)
		}
	}
	return nil
}

// written returns the topics that the sinks write.
func (topo *topology) written() kafka.Topics {
	topics := kafka.Topics{}
	for _, t := range topo.targets() {
		topics[t.Topic] = topo.topics[t.Topic]
	}
	return topics
}
