package runner

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/support/pause"
)

const assignmentCheckEvery = 2 * time.Second

// rebalanceUnassigned makes the group rebalance until each partition has an owner that reads it.
// Kafka gives a static member that comes back its old partitions with no rebalance, even
// if it has other topics. Nobody would read the partitions or topics that were added
// meanwhile, nor those that it keeps of a topic that it has dropped.
func (r *Runner) rebalanceUnassigned(ctx context.Context, member *consumer.Consumer, topo *topology) {
	k, admin := &r.cfg.Kafka, kadm.NewClient(member.Client())
	for k.Instance != "" && pause.For(ctx, assignmentCheckEvery) {
		groups, _ := admin.DescribeGroups(ctx, k.Group) // The cluster's watch reports any failure.
		group := groups[k.Group]
		id, _ := member.Client().GroupMetadata()
		if group.State != "Stable" || !slices.ContainsFunc(group.Members, func(m kadm.DescribedGroupMember) bool { return m.MemberID == id }) {
			continue
		}
		topic, found := firstUnsubscribed(group)
		if !found {
			topic, found = topo.firstUnowned(group.AssignedPartitions())
		}
		if !found {
			return
		}
		r.log.Info("a partition has no owner that reads it; asking the group to rebalance", "topic", topic)
		member.Client().ForceRebalance()
	}
}

// firstUnsubscribed returns a topic of which a member has partitions, though it does not read it.
func firstUnsubscribed(group kadm.DescribedGroup) (topic string, found bool) {
	for _, m := range group.Members {
		subscription, isSubscribed := m.Join.AsConsumer()
		assignment, isAssigned := m.Assigned.AsConsumer()
		if !isSubscribed || !isAssigned {
			continue
		}
		for _, t := range assignment.Topics {
			if len(t.Partitions) > 0 && !slices.Contains(subscription.Topics, t.Topic) {
				return t.Topic, true
			}
		}
	}
	return "", false
}

// firstUnowned returns a source that has a partition which is not among the owned.
func (topo *topology) firstUnowned(owned kadm.TopicsSet) (topic string, found bool) {
	for _, topic := range topo.sources() {
		if len(owned[topic]) < int(topo.topics[topic].Partitions) {
			return topic, true
		}
	}
	return "", false
}
