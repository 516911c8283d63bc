package kafkatest

import (
	"crypto/rand"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Refuse has a topic answer err for every batch with an invalid record, as a broker's validation does.
func (c *Cluster) Refuse(topic string, err *kerr.Error, isInvalid func(*kgo.Record) bool) *kfake.FaultHandle {
	id := c.TopicInfo(topic).TopicID
	var faults []kfake.Fault
	for _, info := range c.PartitionInfos(topic) {
		holdsInvalid := func(p kmsg.ProduceRequestTopicPartition) bool {
			if p.Partition != info.Partition {
				return false
			}
			batch, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{},
				&kmsg.FetchResponseTopicPartition{RecordBatches: p.Records}, kgo.DefaultDecompressor(), nil)
			return slices.ContainsFunc(batch.Records, isInvalid)
		}
		faults = append(faults, kfake.Fault{
			Keys: []kmsg.Key{kmsg.Produce}, Topic: topic, Partitions: []int32{info.Partition}, Err: err, Count: -1,
			When: func(req kmsg.Request) bool {
				return slices.ContainsFunc(req.(*kmsg.ProduceRequest).Topics, func(t kmsg.ProduceRequestTopic) bool {
					return (t.Topic == topic || t.TopicID == id) && slices.ContainsFunc(t.Partitions, holdsInvalid)
				})
			},
		})
	}
	return c.Fault(faults...)
}

// RandomText returns letters and digits that compression shrinks by three eighths at most.
func RandomText(n int) (text string) {
	for len(text) < n {
		text += rand.Text()
	}
	return text[:n]
}
