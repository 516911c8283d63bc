//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// kfake restarts a rebalance's clock at each join, so the retries of three instances
// must leave a gap in which it can run out.
const (
	rebalanceLimit  = 2 * time.Second
	unansweredLimit = 4 * rebalanceLimit
)

// startKfake serves three in-memory brokers, each behind a proxy.
func startKfake(t *testing.T) (*kfake.Cluster, []*Proxy) {
	var proxies []*Proxy
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.GroupMinSessionTimeout(time.Second),
		kfake.ListenFn(func(network, address string) (net.Listener, error) {
			listener, err := net.Listen(network, address)
			kafkatest.Must(t, err)
			proxy, err := NewProxy(listener.Addr().String())
			kafkatest.Must(t, err)
			t.Cleanup(func() { proxy.Close() })
			proxies = append(proxies, proxy)
			return proxied{listener, proxy, t.Context().Done()}, nil
		}))
	kafkatest.Must(t, err)
	t.Cleanup(cluster.Close)
	kafka.WidenFetches(cluster)
	return cluster, proxies
}

// shortenRebalances bounds a wait of kfake's own making. When it drops a member that
// awaits its assignment, it miscounts the next joins, and only the timeout ends that rebalance.
func shortenRebalances(cluster *kfake.Cluster) {
	cluster.ControlKey(int16(kmsg.JoinGroup), func(req kmsg.Request) (kmsg.Response, error, bool) {
		if join, ok := req.(*kmsg.JoinGroupRequest); ok {
			join.RebalanceTimeoutMillis = int32(rebalanceLimit.Milliseconds())
		}
		return nil, nil, false
	})
}

// A proxied listener gives its proxy's address as its own.
type proxied struct {
	net.Listener
	proxy    *Proxy
	testOver <-chan struct{}
}

func (l proxied) Addr() net.Addr { return l.proxy.Addr() }

func (l proxied) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	unanswered := time.AfterFunc(time.Hour, func() { conn.Close() })
	return widened{conn, unanswered, l.testOver}, nil
}

// A widened connection makes up for two ways in which kfake's groups differ from Kafka's.
//
// kfake starts a member's session only if the answer to its join finds the connection
// open. One that was killed while joining would keep its partitions for ever. So kfake
// is not told that a connection has ended.
//
// kfake lets a session run out while the member waits for that answer, and then gives
// none. The client would wait for 70 seconds. So a connection left waiting is closed.
type widened struct {
	net.Conn
	unanswered *time.Timer
	testOver   <-chan struct{}
}

func (c widened) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if err != nil {
		c.Close()
		<-c.testOver
		return n, err
	}
	c.unanswered.Reset(unansweredLimit)
	return n, nil
}

func (c widened) Write(b []byte) (int, error) {
	c.unanswered.Stop()
	return c.Conn.Write(b)
}

// A member speaks to its group's coordinator by hand, and never tries again.
type member struct {
	client *kgo.Client
	join   kmsg.JoinGroupRequest
}

func newMember(t *testing.T, proxies []*Proxy, instance string, session time.Duration) *member {
	client, err := kgo.NewClient(append(direct(proxies), kgo.RequestRetries(0))...)
	kafkatest.Must(t, err)
	t.Cleanup(client.Close)
	return &member{client, kmsg.JoinGroupRequest{
		Group: "g", InstanceID: &instance, SessionTimeoutMillis: int32(session.Milliseconds()), RebalanceTimeoutMillis: 600_000,
		ProtocolType: "plain", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "plain"}},
	}}
}

func (m *member) joinGroup(ctx context.Context) (generation int32, err error) {
	joined, err := m.join.RequestWith(ctx, m.client)
	if err != nil {
		return 0, err
	}
	m.join.MemberID = joined.MemberID
	return joined.Generation, nil
}

func (m *member) syncGroup(ctx context.Context, generation int32) error {
	sync := kmsg.SyncGroupRequest{Group: "g", MemberID: m.join.MemberID, InstanceID: m.join.InstanceID, Generation: generation}
	_, err := sync.RequestWith(ctx, m.client)
	return err
}

func awaitMembers(t *testing.T, proxies []*Proxy, want int) {
	t.Helper()
	client, err := kgo.NewClient(direct(proxies)...)
	kafkatest.Must(t, err)
	defer client.Close()
	var groups kadm.DescribedGroups
	if !await(t.Context(), kafkatest.Patience, func() bool {
		groups, err = kadm.NewClient(client).DescribeGroups(t.Context(), "g")
		return err == nil && len(groups["g"].Members) == want
	}) {
		t.Fatalf("the group is %s with %d members, want %d; error %v", groups["g"].State, len(groups["g"].Members), want, err)
	}
}

func TestKfakeDropsMembersThatDieWhileJoining(t *testing.T) {
	t.Parallel()
	_, proxies := startKfake(t)
	leader := newMember(t, proxies, "leader", 5*time.Minute)
	_, err := leader.joinGroup(t.Context())
	kafkatest.Must(t, err)

	const dying = 8 // left to itself, kfake keeps about half of them
	alive, kill := context.WithCancel(t.Context())
	for i := range dying {
		m := newMember(t, proxies, fmt.Sprint("dying", i), time.Second)
		go func() { _, _ = m.joinGroup(alive) }() // it is never answered
	}
	awaitMembers(t, proxies, 1+dying)
	kill()
	time.Sleep(200 * time.Millisecond) // for the connections' ends to arrive

	generation, err := leader.joinGroup(t.Context())
	kafkatest.Must(t, err)
	kafkatest.Must(t, leader.syncGroup(t.Context(), generation))
	awaitMembers(t, proxies, 1)
}

func TestKfakeEndsARebalanceAfterDroppingAMemberThatAwaitsItsAssignment(t *testing.T) {
	t.Parallel()
	cluster, proxies := startKfake(t)
	leader, dropped := newMember(t, proxies, "leader", 5*time.Minute), newMember(t, proxies, "dropped", time.Second)
	_, err := leader.joinGroup(t.Context())
	kafkatest.Must(t, err)
	synced := make(chan error, 1)
	go func() {
		generation, err := dropped.joinGroup(t.Context())
		synced <- errors.Join(err, dropped.syncGroup(t.Context(), generation))
	}()
	awaitMembers(t, proxies, 2)
	_, err = leader.joinGroup(t.Context())
	kafkatest.Must(t, err)
	awaitMembers(t, proxies, 1) // the leader assigns nothing, so the other's session runs out

	shortenRebalances(cluster)
	_, err = leader.joinGroup(t.Context())
	kafkatest.Must(t, err)
	select {
	case err := <-synced:
		t.Log("the dropped member's wait ended with:", err)
	case <-time.After(kafkatest.Patience):
		t.Error("the dropped member is left waiting")
	}
}
