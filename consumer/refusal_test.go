package consumer_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// The client counts any failure to find the coordinator as one that passes.
func TestATransactionalIDThatIsRefusedFromTheStartIsAnError(t *testing.T) {
	b := newBench(t, 1)
	b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.FindCoordinator}, TxnID: "g/a", Err: kerr.TransactionalIDAuthorizationFailed, Count: -1})
	m := b.start(consumer.Config{ExactlyOnce: true, Instance: "a"})
	kafkatest.WantError(t, m.wait(), "g/a", kerr.TransactionalIDAuthorizationFailed.Message)
}
