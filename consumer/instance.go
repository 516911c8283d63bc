package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The group fences a member when it has another on record under the same instance
// name. That need not be a newer process: Kafka stores a change of member only when
// the rebalance ends, so a coordinator that takes over before then knows the old one.

// ErrReplaced is wrapped by the error of a run whose [Config.Instance] another process has taken.
var ErrReplaced = errors.New("another process has joined")

const instanceTimeout = 3 * time.Second

// memberIDs holds the recent member ids of this instance name that cannot be a newer
// process's: those of this run, and the one that had the name when the run started.
type memberIDs struct {
	mu  sync.Mutex
	ids []string
}

func (m *memberIDs) add(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id != "" && !slices.Contains(m.ids, id) {
		m.ids = append(m.ids[max(0, len(m.ids)-8):], id)
	}
}

func (m *memberIDs) has(id string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Contains(m.ids, id)
}

func (c *Consumer) instanceID() *string {
	if c.cfg.Instance == "" {
		return nil
	}
	return &c.cfg.Instance
}

// recordPredecessor records the member that has our instance name. It must come before the
// first join. If it fails, being fenced by that member counts as being replaced.
func (c *Consumer) recordPredecessor(ctx context.Context) {
	if c.cfg.Instance != "" {
		memberID, _ := c.instanceMemberID(ctx)
		c.knownMembers.add(memberID)
	}
}

func (c *Consumer) recordMemberID() {
	id, _ := c.client.GroupMetadata()
	c.knownMembers.add(id)
}

// instanceMemberID returns the id of the member that has our instance name, or "" if none has.
func (c *Consumer) instanceMemberID(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, instanceTimeout)
	defer cancel()
	groups, err := c.admin.DescribeGroups(ctx, c.cfg.Group)
	if err := errors.Join(err, groups.Error()); err != nil {
		return "", err
	}
	for _, member := range groups[c.cfg.Group].Members {
		if member.InstanceID != nil && *member.InstanceID == c.cfg.Instance {
			return member.MemberID, nil
		}
	}
	return "", nil
}

// isFenced asks the group whether it has another member as this instance.
func (c *Consumer) isFenced() bool {
	if c.cfg.Instance == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), instanceTimeout)
	defer cancel()
	beat := kmsg.NewPtrHeartbeatRequest()
	beat.Group, beat.InstanceID = c.cfg.Group, c.instanceID()
	beat.MemberID, beat.Generation = c.client.GroupMetadata()
	answer, err := beat.RequestWith(ctx, c.auxClient)
	return err == nil && beat.MemberID != "" && answer.ErrorCode == kerr.FencedInstanceID.Code
}

// classifyFence returns the error that a fenced run ends with. If the group cannot be described
// it returns [ErrReplaced], since joining again could fence a successor.
func (c *Consumer) classifyFence() error {
	c.recordMemberID()
	if memberID, err := c.instanceMemberID(context.Background()); err == nil && (memberID == "" || c.knownMembers.has(memberID)) {
		return fmt.Errorf("%w: group %s has lost track of instance %q, as when its coordinator fails in a rebalance", ErrInterrupted, c.cfg.Group, c.cfg.Instance)
	}
	return fmt.Errorf("%w group %s as instance %q; give each live process a kafka.instance of its own", ErrReplaced, c.cfg.Group, c.cfg.Instance)
}
