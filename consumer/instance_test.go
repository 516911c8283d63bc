package consumer_test

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
)

// fenceFor makes the group fence its members, and name holder as instance "a", until undo is called.
func (b *bench) fenceFor(holder string, describing *kerr.Error) (undo func()) {
	fault := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.FencedInstanceID, Count: -1})
	b.ControlKey(int16(kmsg.DescribeGroups), func(req kmsg.Request) (kmsg.Response, error, bool) {
		group := kmsg.DescribeGroupsResponseGroup{Group: "g", State: "PreparingRebalance", ProtocolType: "consumer"}
		if holder != "" {
			group.Members = []kmsg.DescribeGroupsResponseGroupMember{{MemberID: holder, InstanceID: new("a")}}
		}
		if describing != nil {
			group.ErrorCode = describing.Code
		}
		return &kmsg.DescribeGroupsResponse{Version: req.GetVersion(), Groups: []kmsg.DescribeGroupsResponseGroup{group}}, nil, true
	})
	return fault.Remove
}

func (m *member) id() string {
	id, _ := m.consumer.Client().GroupMetadata()
	return id
}

func TestOnlyANewerProcessEndsAFencedRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		describing *kerr.Error
		want       error
	}{
		"predecessor":     {want: consumer.ErrInterrupted},
		"earlier session": {want: consumer.ErrInterrupted},
		"nobody":          {want: consumer.ErrInterrupted},
		"stranger":        {want: consumer.ErrReplaced},
		"unknown":         {want: consumer.ErrReplaced, describing: kerr.GroupAuthorizationFailed},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, mode mode) {
				b := mode.newBench(t, 1)
				holders := map[string]string{"stranger": "a-newer"}
				work := func(previous *consumer.Consumer) *member {
					m := b.start(consumer.Config{Instance: "a", Previous: previous})
					b.feed(5)
					b.awaitCommitted(0, int64(b.written))
					return m
				}
				predecessor := work(nil)
				holders["predecessor"] = predecessor.id()
				predecessor.stop()
				earlier := work(nil)
				holders["earlier session"] = earlier.id()
				earlier.stop()

				fenced := work(earlier.consumer)
				undo := b.fenceFor(holders[name], c.describing)
				if err := fenced.wait(); !errors.Is(err, c.want) {
					t.Fatalf("got %v, want %v", err, c.want)
				}
				undo()
				work(fenced.consumer).stop()
				b.wantFeedOnce()
			})
		})
	}
}
