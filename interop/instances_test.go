package interop_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Kafka gives a named instance its old partitions back with no rebalance. The client
// asks for one only if the leader's own share is due to change, and here it is not.
// The in-memory broker always rebalances, so it cannot show this.
func TestAPartitionAddedUnderNamedInstancesGetsAnOwner(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 1)
	startAs := func(instance string) *process {
		return start(t, binary, "run", "-c", k.config("group", "  instance: "+instance+"\n"+usersToJSON))
	}
	leader := startAs("a")
	leader.await("its partition", func() bool { return strings.Contains(leader.output(), "reading partition") })
	follower := startAs("b")
	follower.await("its place in the group", func() bool {
		groups, err := k.admin.DescribeConsumerGroups([]string{k.prefix + "group"})
		return err == nil && groups[0].State == "Stable" && len(groups[0].Members) == 2
	})

	must(t, k.admin.CreatePartitions(k.prefix+"raw", 2, nil, false))
	follower.await("an owner for the new partition", func() bool {
		return strings.Contains(leader.output()+follower.output(), "partition=1 offset=0 from=earliest")
	})
	leader.terminate()
	follower.terminate()
}

// The instance that comes back is not the group's leader, whose client would notice by itself.
func TestANamedInstanceComesBackWithOtherTopics(t *testing.T) {
	for name, c := range map[string]struct{ leader, before, after string }{
		"one added that the other lacks": {"x", "x", "x y"},
		"one removed":                    {"x y", "x y", "x"},
		"all replaced":                   {"x", "x", "y"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := newKafka(t)
			for _, topic := range []string{"x", "y", "x-json", "y-json"} {
				k.create(topic, 4)
			}
			startAs := func(instance, topics string) *process {
				body := "  instance: " + instance + "\ntables: {users: {columns: id int}}\npipelines:\n"
				for topic := range strings.FieldsSeq(topics) {
					body += fmt.Sprintf("  - {name: %s, from: {topic: %[1]s, table: users}, to: {topic: %[1]s-json}}\n", topic)
				}
				p := start(t, binary, "run", "-c", k.config("group", body))
				p.await("its partitions", func() bool { return strings.Contains(p.output(), "reading partition") })
				return p
			}
			leader := startAs("a", c.leader)
			startAs("b", c.before).terminate()
			follower := startAs("b", c.after)

			for _, topic := range []string{"x", "y"} {
				for partition := range int32(4) {
					k.produce(topic, message{Partition: partition, Value: []byte("1")})
				}
			}
			follower.await("a row in every partition", func() bool {
				return slices.Equal(slices.Concat(k.ends("x-json"), k.ends("y-json")), slices.Repeat([]int64{1}, 8))
			})
			leader.terminate()
			follower.terminate()
		})
	}
}
