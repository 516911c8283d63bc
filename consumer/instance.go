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

const holderTimeout = 3 * time.Second

// A lineage is the latest member ids of an instance name that are no newer process's:
// those of this run, and the one that it found at its start.
type lineage struct {
	mu  sync.Mutex
	ids []string
}

func (l *lineage) add(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if id != "" && !slices.Contains(l.ids, id) {
		l.ids = append(l.ids[max(0, len(l.ids)-8):], id)
	}
}

func (l *lineage) has(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Contains(l.ids, id)
}

func (c *Consumer) instanceID() *string {
	if c.cfg.Instance == "" {
		return nil
	}
	return &c.cfg.Instance
}

// notePredecessor must come before the first join. If it fails, a fence is taken at its word.
func (c *Consumer) notePredecessor(ctx context.Context) {
	if c.cfg.Instance != "" {
		holder, _ := c.holder(ctx)
		c.lineage.add(holder)
	}
}

func (c *Consumer) noteMemberID() {
	id, _ := c.client.GroupMetadata()
	c.lineage.add(id)
}

// holder returns the id of the member that has our instance name, or "" if none has.
func (c *Consumer) holder(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, holderTimeout)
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
	ctx, cancel := context.WithTimeout(context.Background(), holderTimeout)
	defer cancel()
	beat := kmsg.NewPtrHeartbeatRequest()
	beat.Group, beat.InstanceID = c.cfg.Group, c.instanceID()
	beat.MemberID, beat.Generation = c.client.GroupMetadata()
	answer, err := beat.RequestWith(ctx, c.auxClient)
	return err == nil && beat.MemberID != "" && answer.ErrorCode == kerr.FencedInstanceID.Code
}

// judgeFence returns the error that a fenced run ends with. In doubt it gives way,
// since to join again would fence a successor.
func (c *Consumer) judgeFence() error {
	c.noteMemberID()
	if holder, err := c.holder(context.Background()); err == nil && (holder == "" || c.lineage.has(holder)) {
		return fmt.Errorf("%w: group %s has lost track of instance %q, as when its coordinator fails in a rebalance", ErrInterrupted, c.cfg.Group, c.cfg.Instance)
	}
	return fmt.Errorf("%w group %s as instance %q; give each live process a kafka.instance of its own", ErrReplaced, c.cfg.Group, c.cfg.Instance)
}
