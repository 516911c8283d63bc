package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A broker's limits on timeouts can be read only with a permission on the cluster. So each timeout
// is tried on the coordinator that will enforce it. Other refusals are left to [Cluster.Inspect].

// TrySessionTimeout asks to join as a member that does not exist and has no protocol. The
// coordinator checks the timeout first, and then rejects the member with no rebalance.
func (c *Cluster) TrySessionTimeout(ctx context.Context, group string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	req := kmsg.NewPtrJoinGroupRequest()
	req.Group, req.MemberID, req.ProtocolType = group, unknownMemberID, "consumer"
	req.SessionTimeoutMillis, req.RebalanceTimeoutMillis = int32(timeout.Milliseconds()), int32(adminTimeout.Milliseconds())
	answer, err := req.RequestWith(ctx, c.client)
	if err == nil {
		err = kerr.ErrorForCode(answer.ErrorCode)
	}
	switch {
	case IsTransient(err):
		return noCoordinator("group "+group, "offsets.topic.replication.factor", err)
	case answer != nil && answer.ErrorCode == kerr.InvalidSessionTimeout.Code:
		return fmt.Errorf("the broker refuses kafka.session_timeout, %v; keep it between the broker's group.min.session.timeout.ms and group.max.session.timeout.ms, by default 6s and 30m", timeout)
	}
	return nil
}

// TryTransactionTimeout takes a transactional id that no instance can have, so it fences no one.
// It begins no transaction, and the broker forgets the id in time.
func (c *Cluster) TryTransactionTimeout(ctx context.Context, group string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = new(group+"/+check"), int32(timeout.Milliseconds())
	answer, err := req.RequestWith(ctx, c.client)
	if err == nil {
		err = kerr.ErrorForCode(answer.ErrorCode)
	}
	switch {
	case answer != nil && answer.ErrorCode == kerr.ConcurrentTransactions.Code: // another check is under way
	case IsTransient(err):
		return noCoordinator("transactions", "transaction.state.log.replication.factor", err)
	case answer != nil && answer.ErrorCode == kerr.InvalidTransactionTimeout.Code:
		return fmt.Errorf("the broker refuses kafka.transaction_timeout, %v; keep it within the broker's transaction.max.timeout.ms, by default 15m", timeout)
	}
	return nil
}

func noCoordinator(of, setting string, err error) error {
	return fmt.Errorf("no coordinator of %s answers (%w); a cluster of fewer than three brokers needs a lower %s", of, err, setting)
}
