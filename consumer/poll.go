package consumer

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	idlePoll = 500 * time.Millisecond
	// stagingPoll bounds how late an idle partition's staged output is prepared or published.
	stagingPoll = 100 * time.Millisecond
)

// fetchOptions say how much the member fetches ahead, and have it heed the brokers' quotas.
func (c *Consumer) fetchOptions() []kgo.Opt {
	c.budget, c.pacer = c.reader.NewFetchBudget(), &pacer{log: c.cfg.Log}
	return append(c.budget.ClientOptions(), kgo.FetchMaxWait(500*time.Millisecond), kgo.WithHooks(c.pacer))
}

// poll takes as much of what is fetched as the pacer allows, and leaves the rest with the
// client, which drops it if its partition goes. It returns nothing if nothing comes in time.
func (c *Consumer) poll(wait time.Duration) (fetches kgo.Fetches) {
	ctx, cancel := context.WithTimeout(c.pollCtx, wait)
	defer cancel()
	for allowance := c.awaitAllowance(ctx); allowance > 0; {
		count := int(c.client.BufferedFetchRecords())
		if count == 0 && len(fetches) > 0 {
			break
		}
		// Taking all lets the client fetch more during the round. Short of that it
		// takes a few at a time, as the client counts records and not bytes.
		takesAll := count > 0 && int(c.client.BufferedFetchBytes())+count*recordWeight <= allowance
		if !takesAll {
			count = max(min(count, allowance/c.pacer.maxRecordWeight()), 1)
		}
		more := c.budget.Poll(ctx, count)
		if ctx.Err() != nil && len(more) == 1 && errors.Is(more.Err0(), ctx.Err()) && more[0].Topics[0].Topic == "" {
			break
		}
		weight := weigh(more)
		c.pacer.take(weight)
		fetches, allowance = join(fetches, more), allowance-weight
		if takesAll || weight == 0 {
			break
		}
	}
	return fetches
}

func weigh(fetches kgo.Fetches) (total int) {
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		for _, r := range p.Records {
			total += recordWeight + recordBytes(r)
		}
	})
	return total
}

// join appends more to fetches. Records that carry on from the last join them, so that
// they are converted in batches.
func join(fetches, more kgo.Fetches) kgo.Fetches {
	if len(fetches) == 0 || len(more) != 1 || len(more[0].Topics) != 1 || len(more[0].Topics[0].Partitions) != 1 {
		return append(fetches, more...)
	}
	topics, next := fetches[len(fetches)-1].Topics, more[0].Topics[0]
	topic := topics[len(topics)-1]
	last := &topic.Partitions[len(topic.Partitions)-1]
	if topic.Topic != next.Topic || last.Partition != next.Partitions[0].Partition || last.Err != nil || next.Partitions[0].Err != nil {
		return append(fetches, more...)
	}
	last.Records = append(last.Records, next.Partitions[0].Records...)
	return fetches
}

func (c *Consumer) idleWait() time.Duration {
	if c.stagesOutput() {
		return stagingPoll
	}
	return idlePoll
}
