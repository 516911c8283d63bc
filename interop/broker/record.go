//go:build unix

package broker

import (
	"github.com/IBM/sarama"

	"github.com/streamserde/streamserde/internal/testkit/faults"
)

// RecordOf returns a message that sarama read, for the fault harness to check.
func RecordOf(m *sarama.ConsumerMessage) faults.Record {
	r := faults.Record{Partition: m.Partition, Offset: m.Offset, Key: m.Key, Value: m.Value, Time: m.Timestamp}
	for _, h := range m.Headers {
		r.Headers = append(r.Headers, faults.Header{Key: string(h.Key), Value: h.Value})
	}
	return r
}
