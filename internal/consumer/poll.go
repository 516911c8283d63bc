package consumer

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	idlePoll = 500 * time.Millisecond
	// filingPoll bounds how late an idle partition's files are sealed or published.
	filingPoll = 100 * time.Millisecond
)

// fetchOptions say how much the member fetches ahead.
func (c *Consumer) fetchOptions() []kgo.Opt {
	return []kgo.Opt{
		// These count compressed bytes. Larger fetches take more memory and save no CPU.
		kgo.FetchMaxBytes(1 << 20),
		kgo.FetchMaxPartitionBytes(256 << 10),
		kgo.MaxConcurrentFetches(8),
		kgo.FetchMaxWait(500 * time.Millisecond),
	}
}

// poll returns nothing if nothing comes in time.
func (c *Consumer) poll(wait time.Duration) kgo.Fetches {
	ctx, cancel := context.WithTimeout(c.running, wait)
	defer cancel()
	fetches := c.client.PollFetches(ctx)
	if ctx.Err() != nil && len(fetches) == 1 && errors.Is(fetches.Err0(), ctx.Err()) && fetches[0].Topics[0].Topic == "" {
		return nil
	}
	return fetches
}

func (c *Consumer) idleWait() time.Duration {
	if c.writesFiles() {
		return filingPoll
	}
	return idlePoll
}
