package consumer

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/pipeline"
)

const (
	// A record weighs its bytes plus recordWeight, for the structures that carry it.
	recordWeight = 256
	batchWeight  = 256 << 10
)

// A workerSet holds the workers of one goroutine.
type workerSet struct {
	consumer  *Consumer
	newWorker func(topic string) Worker
	workers   map[string]Worker // by topic, made when first needed
}

// newConverters makes one for each core, so that memory does not grow with the partitions.
func newConverters(c *Consumer, newWorker func(topic string) Worker) []*workerSet {
	workerSets := make([]*workerSet, runtime.GOMAXPROCS(0))
	for i := range workerSets {
		workerSets[i] = &workerSet{consumer: c, newWorker: newWorker, workers: map[string]Worker{}}
	}
	return workerSets
}

// A partitionFetch is what one round has polled of one partition. Converters take it a batch
// at a time, so that even one partition keeps them all busy.
type partitionFetch struct {
	partition *partition

	mu      sync.Mutex
	records [][]*kgo.Record // A partition can be in several fetches.
	last    *writeTurn
}

// A writeTurn is a batch's place in the order of its partition.
type writeTurn struct {
	over chan struct{} // closed when the batch is with the sinks
	// stop is where the partition must stop, if this batch or an earlier one failed.
	stop *kgo.EpochOffset
}

// convert hands all that was polled to the sinks, each partition in order. It does
// not wait for acknowledgements.
func (c *Consumer) convert(workerSets []*workerSet, fetches kgo.Fetches) {
	var polled []*partitionFetch
	byPartition, batches := map[*partition]*partitionFetch{}, 0
	fetches.EachPartition(func(f kgo.FetchTopicPartition) {
		if len(f.Records) == 0 {
			return
		}
		id := partitionID{f.Topic, f.Partition}
		p := c.ledger.find(id)
		if p == nil {
			c.fail(fmt.Errorf("%s was fetched without being assigned", id))
			return
		}
		if byPartition[p] == nil {
			byPartition[p] = &partitionFetch{partition: p}
			polled = append(polled, byPartition[p])
		}
		if records := c.beforeEnd(id, f.Records); len(records) > 0 {
			c.ledger.forgetSentIfReplaced(p, records)
			byPartition[p].records = append(byPartition[p].records, records)
			batches += 1 + len(records)*recordWeight/batchWeight // This is a lower bound.
		}
	})

	// Each converter begins at another partition, and then helps with what is left.
	var round sync.WaitGroup
	workerSets = workerSets[:min(len(workerSets), batches)]
	for i, set := range workerSets {
		round.Go(func() {
			for j := range polled {
				f := polled[(i*len(polled)/len(workerSets)+j)%len(polled)]
				for more := true; more; {
					more = set.convertNext(f)
				}
			}
		})
	}
	finished := make(chan struct{})
	go func() {
		round.Wait()
		close(finished)
	}()
	select {
	case <-finished:
	case <-c.drainCtx.Done(): // A sink is blocked, and only closing it ends the write.
	}
}

// take opens the next batch. It returns none when no records are left, or when the
// run is stopping, after which no batch is opened again.
func (f *partitionFetch) take(c *Consumer) (b *batch, records []*kgo.Record, previous, own *writeTurn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.records) == 0 {
		return nil, nil, nil, nil
	}
	count, weight := nextBatch(f.records[0])
	if b = c.ledger.open(c.pollCtx, f.partition, weight); b == nil {
		return nil, nil, nil, nil
	}
	records, f.records[0] = f.records[0][:count], f.records[0][count:]
	if len(f.records[0]) == 0 {
		f.records = f.records[1:]
	}
	previous, f.last = f.last, &writeTurn{over: make(chan struct{})}
	return b, records, previous, f.last
}

// convertNext takes a partition's next batch through the pipelines, if it has one.
func (set *workerSet) convertNext(f *partitionFetch) bool {
	c := set.consumer
	b, records, previous, own := f.take(c)
	if b == nil {
		return false
	}
	defer close(own.over)
	await := func() bool {
		if previous != nil {
			<-previous.over
			own.stop = previous.stop
		}
		return own.stop == nil
	}

	messages := b.fill(records)
	if staging := f.partition.staging; staging != nil {
		staging.markDelivered(messages)
	}
	taken, tally, err := set.worker(f.partition.id.topic).ProcessInTurn(messages, await, b.done)
	if err != nil {
		own.stop = &kgo.EpochOffset{Epoch: -1, Offset: messages[taken].Origin.Offset}
		c.fail(err)
	}
	last := records[len(records)-1]
	c.ledger.setEnd(b, *cmp.Or(own.stop, &kgo.EpochOffset{Epoch: last.LeaderEpoch, Offset: last.Offset + 1}), tally)
	return true
}

func (set *workerSet) worker(topic string) Worker {
	if set.workers[topic] == nil {
		set.workers[topic] = set.newWorker(topic)
	}
	return set.workers[topic]
}

// nextBatch returns how many of the records make a batch, and their weight.
func nextBatch(records []*kgo.Record) (count, weight int) {
	for ; count < len(records) && weight < batchWeight; count++ {
		weight += recordWeight + recordBytes(records[count])
	}
	return count, weight
}

func recordBytes(r *kgo.Record) int {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value)
	}
	return size
}

// fill returns the records as messages, without the markers that end transactions.
func (b *batch) fill(records []*kgo.Record) []pipeline.Message {
	b.messages = messagePool.Get().(*[]pipeline.Message)
	messages := slices.Grow(*b.messages, len(records))
	for _, r := range records {
		if r.Attrs.IsControl() {
			continue
		}
		first := len(b.headers)
		for _, h := range r.Headers {
			b.headers = append(b.headers, pipeline.Header(h))
		}
		messages = append(messages, pipeline.Message{
			Key:     r.Key,
			Value:   r.Value,
			Headers: b.headers[first:len(b.headers):len(b.headers)],
			Time:    kafka.TimeOf(r),
			Origin:  pipeline.Origin{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset},
		})
	}
	*b.messages = messages
	return messages
}

var messagePool = sync.Pool{New: func() any { return new([]pipeline.Message) }}

// release drops the messages, which would keep the fetch in memory while the topic is idle.
func (b *batch) release() {
	if b.messages != nil {
		clear(*b.messages)
		*b.messages = (*b.messages)[:0]
		messagePool.Put(b.messages)
	}
	clear(b.headers)
	b.messages, b.headers = nil, b.headers[:0]
}
