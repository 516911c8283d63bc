package consumer

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
)

// An Output is what the consumer knows of the sinks that its workers write to. They own
// their clients, which may be of other clusters, and the caller closes them before the consumer.
type Output interface {
	// Flush sends what is buffered without waiting for more, and returns when that is answered
	// or ctx ends. A failed write is reported through its own callback, and not here.
	Flush(ctx context.Context) error
	// TransactionClient is called only under [Config.ExactlyOnce]. A transaction has one producer,
	// so it returns the client that makes every write to a topic. That must be of the
	// group's cluster, since the consumer adds the offsets and bookmarks to its transactions.
	TransactionClient() *kgo.Client
}

// ProducerOptions returns the options for each Kafka client of the [Output]. With them a
// broker's quota slows the polling down, and under [Config.ExactlyOnce] the client is transactional.
func (c *Consumer) ProducerOptions() []kgo.Opt {
	if !c.cfg.ExactlyOnce {
		return []kgo.Opt{kgo.WithHooks(c.pacer)}
	}
	return []kgo.Opt{kgo.WithHooks(c.pacer, &c.produced), kgo.TransactionalID(c.transactionalID), kgo.TransactionTimeout(c.cfg.TransactionTimeout)}
}

// drain waits for the answer to every write. Failures show only in the ledger.
func (c *Consumer) drain() error {
	if c.output.Flush(c.drainCtx) != nil || !c.ledger.drain(c.drainCtx, c.ledger.assigned()) {
		return fmt.Errorf("gave up after %v on %w; its input will be read again", c.cfg.StopTimeout, ErrUnacknowledged)
	}
	return nil
}
