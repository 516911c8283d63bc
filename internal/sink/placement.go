package sink

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/pipeline"
)

// javaPartitioner has no state as long as it is only asked about records with a key.
var javaPartitioner = kgo.StickyKeyPartitioner(nil).ForTopic("")

// place returns the partition for a record that came from one of a source's partitions.
func (t *Target) place(r *kgo.Record, m *pipeline.Message, sourcePartitions int32) int32 {
	switch from := m.Origin.Partition; {
	case sourcePartitions == t.Partitions && from < t.Partitions && (!m.Rekeyed || r.Key == nil): // a source can grow
		return from
	case r.Key != nil:
		return int32(javaPartitioner.Partition(r, int(t.Partitions)))
	default:
		return from % t.Partitions
	}
}
