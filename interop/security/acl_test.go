package security_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"
)

// An acl allows the user "limited" one operation. A name that ends in a slash is a prefix.
type acl struct {
	kind      sarama.AclResourceType
	name      string
	operation sarama.AclOperation
}

func onTopic(name string, operations ...sarama.AclOperation) (acls []acl) {
	for _, operation := range operations {
		acls = append(acls, acl{sarama.AclResourceTopic, name, operation})
	}
	return acls
}

const (
	read, write     = sarama.AclOperationRead, sarama.AclOperationWrite
	create          = sarama.AclOperationCreate
	describeConfigs = sarama.AclOperationDescribeConfigs
)

// runACLs and redriveACLs are the tables of docs/reference/security.md.
func runACLs(name, delivery string) []acl {
	acls := slices.Concat(
		onTopic(name+".in", read, describeConfigs),
		onTopic(name+".out", write, describeConfigs, create),
		onTopic(name+".in.dlq", write, describeConfigs, create),
		[]acl{{sarama.AclResourceGroup, name, read}})
	if delivery == "exactly_once" {
		acls = append(acls, acl{sarama.AclResourceTransactionalID, name + "/", write})
	}
	return acls
}

func redriveACLs(name string) []acl {
	progress := "__" + name + ".redrive.p"
	return slices.Concat(
		onTopic(progress, read, create, write, describeConfigs),
		onTopic(name+".in.dlq", read, write, describeConfigs),
		onTopic(name+".out", write, describeConfigs),
		onTopic(name+".in", sarama.AclOperationDescribe, describeConfigs),
		[]acl{{sarama.AclResourceGroup, name + ".redrive.p", read}, {sarama.AclResourceTransactionalID, name + ".redrive.p/", write}})
}

// allow makes these the user's only permissions.
func (c *cluster) allow(t *testing.T, acls []acl) {
	t.Helper()
	all := sarama.AclFilter{
		Version: 1, ResourceType: sarama.AclResourceAny, ResourcePatternTypeFilter: sarama.AclPatternAny,
		Operation: sarama.AclOperationAny, PermissionType: sarama.AclPermissionAny,
	}
	_, err := c.admin.DeleteACL(all, false)
	must(t, err)
	var wanted []*sarama.ResourceAcls
	for _, a := range acls {
		pattern := sarama.AclPatternLiteral
		if strings.HasSuffix(a.name, "/") {
			pattern = sarama.AclPatternPrefixed
		}
		wanted = append(wanted, &sarama.ResourceAcls{
			Resource: sarama.Resource{ResourceType: a.kind, ResourceName: a.name, ResourcePatternType: pattern},
			Acls:     []*sarama.Acl{{Principal: "User:limited", Host: "*", Operation: a.operation, PermissionType: sarama.AclPermissionAllow}},
		})
	}
	must(t, c.admin.CreateACLs(wanted))
	c.awaitACLs(t, all, len(acls))
}

func (c *cluster) awaitACLs(t *testing.T, filter sarama.AclFilter, want int) {
	eventually(t, "the broker to apply the ACLs", func() bool {
		listed, err := c.admin.ListAcls(filter)
		must(t, err)
		count := 0
		for _, resource := range listed {
			count += len(resource.Acls)
		}
		return count == want
	})
}

func (c *cluster) limited(t *testing.T, name, columns, delivery string, more ...string) string {
	return c.config(t, name, "SASL", columns, append(more, c.tls(), login("plain", "limited", "SECRET"), "delivery: "+delivery)...)
}

var deliveries = []string{"at_least_once", "exactly_once"}

// The listed ACLs are enough, and the lack of any one is named.
func (c *cluster) testRunACLs(t *testing.T) {
	for _, delivery := range deliveries {
		t.Run(delivery, func(t *testing.T) {
			name := "acl-" + delivery
			c.create(t, name+".in")
			c.write(t, name+".in", "1", "bad")
			config, acls := c.limited(t, name, "n int", delivery), runACLs(name, delivery)
			for i, lacking := range acls {
				c.allow(t, slices.Delete(slices.Clone(acls), i, i+1))
				for _, command := range []string{"check --connect", "run"} {
					c.want(t, 1, command, config, "permission: ", lacking.name+"; grant "+lacking.operation.String())
				}
			}
			c.allow(t, acls)
			c.want(t, 0, "check --connect", config, name+".out does not exist; run would create it")
			c.want(t, 0, "run --until-end", config, "rows=1", "bad=1")
		})
	}
}

func (c *cluster) testRedriveACLs(t *testing.T) {
	const name = "again"
	c.create(t, name+".in")
	c.write(t, name+".in", "1", "bad", "3000000000") // a redrive must write the bad one again, to pass it
	c.want(t, 0, "run --until-end", c.config(t, name, "PLAIN", "n int"), "rows=1", "bad=2")

	mended, acls := c.limited(t, name, "n bigint", "at_least_once"), redriveACLs(name)
	for i, lacking := range acls {
		c.allow(t, slices.Delete(slices.Clone(acls), i, i+1))
		words := []string{"permission: ", lacking.name + "; grant " + lacking.operation.String()}
		if lacking.name == name+".in" { // which is only looked at, and without Describe is not seen
			words = []string{lacking.name}
		}
		c.want(t, 1, "redrive", mended, words...)
	}
	c.allow(t, acls)
	c.want(t, 0, "redrive", mended, "redriven: 1 ")
	c.wantRows(t, name+".out", "1", "3000000000")

	// The progress topic is read only for a partition of which the group knows nothing.
	must(t, c.admin.CreatePartitions(name+".in.dlq", 2, nil, false))
	eventually(t, "the partition", func() bool { _, err := c.client.GetOffset(name+".in.dlq", 1, sarama.OffsetNewest); return err == nil })
	c.allow(t, slices.DeleteFunc(acls, func(a acl) bool { return a.operation == create }))
	c.want(t, 0, "redrive", mended, "redriven: 0 ")
}

func (c *cluster) testRevocation(t *testing.T) {
	for _, delivery := range deliveries {
		t.Run(delivery, func(t *testing.T) {
			name := "revoke-" + delivery
			c.create(t, name+".in")
			c.allow(t, runACLs(name, delivery))
			config := c.limited(t, name, "n int", delivery)
			_, wait := c.start(t, "run", "-c", config)
			c.write(t, name+".in", "1")
			c.wantRows(t, name+".out", "1")

			revoked := sarama.AclFilter{
				Version: 1, ResourceType: sarama.AclResourceTopic, ResourceName: new(name + ".out"),
				ResourcePatternTypeFilter: sarama.AclPatternLiteral, Operation: write, PermissionType: sarama.AclPermissionAllow,
			}
			_, err := c.admin.DeleteACL(revoked, false)
			must(t, err)
			c.awaitACLs(t, revoked, 0)
			c.write(t, name+".in", "2", "3")
			wait(1, name+".out", "TOPIC_AUTHORIZATION_FAILED")

			c.allow(t, runACLs(name, delivery))
			c.want(t, 0, "run --until-end", config)
			c.wantRows(t, name+".out", "1", "2", "3")
		})
	}
}

func (c *cluster) testCheckDisturbsNothing(t *testing.T) {
	c.create(t, "live.in")
	c.allow(t, runACLs("live", "exactly_once"))
	config := c.limited(t, "live", "n int", "exactly_once", "instance: only")
	run, wait := c.start(t, "run", "-c", config)
	c.write(t, "live.in", "1")
	c.wantRows(t, "live.out", "1")

	// A fenced instance would come back under a new epoch, or not at all.
	epoch := func() int16 {
		coordinator, err := c.client.TransactionCoordinator("live/only")
		must(t, err)
		described, err := coordinator.DescribeTransactions(&sarama.DescribeTransactionsRequest{TransactionalIDs: []string{"live/only"}})
		must(t, err)
		return described.TransactionStates[0].ProducerEpoch
	}
	before, member := epoch(), c.onlyMember(t, "live")
	c.want(t, 0, "check --connect", config, "the cluster is ready")
	if after := epoch(); after != before {
		t.Errorf("the producer's epoch went from %d to %d", before, after)
	}
	if after := c.onlyMember(t, "live"); after != member {
		t.Errorf("the group's member went from %s to %s", member, after)
	}
	c.write(t, "live.in", "2")
	c.wantRows(t, "live.out", "1", "2")
	must(t, run.Signal(os.Interrupt))
	wait(0)
}

// onlyMember fails unless the group has one, and is not rebalancing.
func (c *cluster) onlyMember(t *testing.T, group string) string {
	groups, err := c.admin.DescribeConsumerGroups([]string{group})
	must(t, err)
	members := slices.Collect(maps.Keys(groups[0].Members))
	if groups[0].State != "Stable" || len(members) != 1 {
		t.Fatalf("group %s is %s, with the members %q", group, groups[0].State, members)
	}
	return members[0]
}
