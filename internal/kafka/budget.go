package kafka

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// These count bytes as they are stored. Larger fetches save no CPU.
	firstFetchBytes   = 256 << 10
	maxFetchBytes     = 1 << 20
	maxPartitionBytes = 256 << 10
	concurrentFetches = 8

	// These count decompressed bytes, in all the fetches that wait to be polled. Fetches are
	// sized to reach fetchedTarget, and are cut short at fetchedLimit.
	fetchedTarget = 12 << 20
	fetchedLimit  = 24 << 20

	// raiseEvery is long enough to see a fetch from each broker that has a backlog.
	raiseEvery = time.Second
	// refusalBackoff is the longest that the client takes to ask again for a partition that was refused.
	refusalBackoff = 6 * time.Second
)

// errOverBudget wraps an error that the client retries in silence.
var errOverBudget = fmt.Errorf("enough is decompressed for now: %w", kerr.ThrottlingQuotaExceeded)

// A FetchBudget bounds what one consuming client holds after decompression. The client's
// own limits count compressed bytes, and it decompresses each fetch whole, so 1 MiB can
// become gigabytes.
//
// Past fetchedLimit the budget refuses to decompress. The client then keeps the batches
// that it has, and fetches the rest again. That alone would fetch the same bytes over and
// over, and could always cut off the same partitions, so the budget also asks for only as
// much as will fit. The broker then serves the partitions in turn.
type FetchBudget struct {
	decompressor kgo.Decompressor
	client       *kgo.Client

	mu      sync.Mutex
	fetches map[int32]*fetchSize // the latest from each broker, which has only one at a time
	// fetchBytes is what a fetch asks for. It may next be raised at raiseAt, going by
	// the largest fetch since the last time.
	fetchBytes int
	largest    fetchSize
	raiseAt    time.Time
}

// A fetchSize counts the bytes of one fetch so far.
type fetchSize struct {
	stored, decoded int
	// first is the decoded size of the first batch. No fetch can be smaller, so counting it
	// would let the brokers that answer soonest starve the others.
	first int
	// isPolled is also set if the fetch was dropped, or held nothing to poll.
	isPolled bool
}

// NewFetchBudget returns a budget with the reader's limit on one batch. It serves one
// client, which must have its ClientOptions and be polled through it.
func (r *Reader) NewFetchBudget() *FetchBudget {
	return &FetchBudget{decompressor: r.decompressor, fetches: map[int32]*fetchSize{}, fetchBytes: firstFetchBytes}
}

// ClientOptions put a client under the budget.
func (b *FetchBudget) ClientOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.FetchMaxBytes(firstFetchBytes),
		kgo.FetchMaxPartitionBytes(maxPartitionBytes),
		kgo.MaxConcurrentFetches(concurrentFetches),
		kgo.WithDecompressor(b),
		kgo.WithHooks(b),
	}
}

// Poll is the client's PollRecords. Its context must have a deadline, as only the next call
// frees the budget of a fetch that the client has dropped.
func (b *FetchBudget) Poll(ctx context.Context, maxRecords int) kgo.Fetches {
	if int64(maxRecords) >= b.client.BufferedFetchRecords() {
		b.release()
	}
	return b.client.PollRecords(ctx, maxRecords)
}

// release frees the budget of every fetch, and raises the fetch size again if they have been small.
func (b *FetchBudget) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, f := range b.fetches {
		f.isPolled = true
	}
	if now := time.Now(); now.After(b.raiseAt) {
		b.setFetchBytes(max(b.fetchBytes, b.scaleToFit(b.largest)))
		b.largest, b.raiseAt = fetchSize{}, now.Add(raiseEvery)
	}
}

// scaleToFit returns the stored bytes that would fill one broker's share of the target,
// going by a fetch.
func (b *FetchBudget) scaleToFit(f fetchSize) int {
	share := fetchedTarget / min(max(len(b.fetches), 1), concurrentFetches)
	return int(min(max(int64(f.stored)*int64(share)/int64(max(f.decoded, 1)), 1), maxFetchBytes))
}

// setFetchBytes sets the size of later fetches. A broker sends one whole batch however small that is.
func (b *FetchBudget) setFetchBytes(fetchBytes int) {
	b.fetchBytes = fetchBytes
	b.client.UpdateFetchMaxBytes(int32(fetchBytes), maxPartitionBytes)
}

// Decompress implements [kgo.Decompressor].
func (b *FetchBudget) Decompress(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if !b.hasRoom() {
		return nil, errOverBudget
	}
	return b.decompressor.Decompress(src, codec)
}

// hasRoom reports whether there is room for another batch.
func (b *FetchBudget) hasRoom() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	decoded := 0
	for _, f := range b.fetches {
		if !f.isPolled {
			decoded += f.decoded - f.first
		}
	}
	if decoded >= fetchedLimit {
		b.raiseAt = time.Now().Add(refusalBackoff)
	}
	return decoded < fetchedLimit
}

// OnNewClient implements [kgo.HookNewClient].
func (b *FetchBudget) OnNewClient(client *kgo.Client) { b.client = client }

// OnBrokerWrite implements [kgo.HookBrokerWrite].
func (b *FetchBudget) OnBrokerWrite(broker kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, _ error) {
	if key == kmsg.Fetch.Int16() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.fetches[broker.NodeID] = new(fetchSize)
	}
}

// OnFetchBatchRead implements [kgo.HookFetchBatchRead].
func (b *FetchBudget) OnFetchBatchRead(broker kgo.BrokerMetadata, _ string, _ int32, m kgo.FetchBatchMetrics) {
	const batchHeader = 61
	b.mu.Lock()
	defer b.mu.Unlock()
	f := b.fetches[broker.NodeID]
	if f == nil || m.NumRecords == 0 { // a batch that was refused has none
		return
	}
	f.stored += batchHeader + m.CompressedBytes
	f.decoded += batchMemory(m)
	if f.first == 0 {
		f.first = f.decoded
	}
	f.isPolled = false
	if f.decoded > b.largest.decoded {
		b.largest = *f
	}
	if fitting := b.scaleToFit(*f); fitting < min(f.stored, b.fetchBytes) {
		b.setFetchBytes(fitting)
	}
}
