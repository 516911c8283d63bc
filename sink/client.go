package sink

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ClientOptions returns the options that one client needs to serve sinks for the targets.
func ClientOptions(targets []Target) []kgo.Opt {
	limits := map[string]int32{}
	for _, t := range targets {
		limits[t.Topic] = int32(t.limit())
	}
	state := &clientState{compressor: newCompressor(), producers: map[string]*producer{}}
	return []kgo.Opt{
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		// With the client's own limit, a topic that takes less would refuse
		// whole batches of small, valid messages.
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 { return max(limits[topic], minBatchBytes) }),
		// Bytes bound the buffer. The count is only there to be out of the way.
		kgo.MaxBufferedBytes(maxBatchBytes),
		kgo.MaxBufferedRecords(1 << 18),
		kgo.WithCompressor(state.compressor),
		kgo.WithLogger(state),
	}
}

// A clientState is what the sinks of one client share.
//
// It is also the client's logger, because only the log tells of two events in time. A
// record's promise runs later and on another goroutine, when the client may already have
// sent newer records ahead of the failed ones. And no hook reports a retry.
type clientState struct {
	compressor *compressor
	// retries counts the times that the client has had to send batches again.
	retries atomic.Int64

	mu        sync.Mutex
	producers map[string]*producer // by topic
}

// The client's words for those events. Tests fail if they change.
const (
	batchFailedEvent = "batch in a produce request failed" // logged while its partition is locked
	retryEvent       = "retry batches processed"
)

func (*clientState) Level() kgo.LogLevel { return kgo.LogLevelDebug }

func (s *clientState) Log(_ kgo.LogLevel, event string, keysAndValues ...any) {
	switch event {
	case retryEvent:
		s.retries.Add(1)
	case batchFailedEvent:
		topic, _ := keysAndValues[slices.Index(keysAndValues, any("topic"))+1].(string)
		s.mu.Lock()
		defer s.mu.Unlock()
		if p := s.producers[topic]; p != nil {
			p.halt()
		}
	}
}

// producerOf returns the one producer through which a client writes a topic.
func producerOf(client *kgo.Client, topic string) *producer {
	s := client.OptValue(kgo.WithLogger).(*clientState)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.producers[topic] == nil {
		s.producers[topic] = newProducer(client, s)
	}
	return s.producers[topic]
}
