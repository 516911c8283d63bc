package kafka

import (
	"fmt"
	"math"
	"net"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// An Embedded is a single broker in this process, which keeps everything in memory until it is closed.
type Embedded struct{ *kfake.Cluster }

// Serve starts a broker on addr, with one partition for each of the topics.
// Port 0 picks a free port, and no host means loopback.
func Serve(addr string, topics []string) (*Embedded, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("embedded broker: %w; give HOST:PORT, such as 127.0.0.1:9092", err)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1),
		kfake.SeedTopics(1, topics...),
		kfake.ListenFn(func(network, _ string) (net.Listener, error) {
			return net.Listen(network, net.JoinHostPort(host, port))
		}),
	)
	if err != nil {
		return nil, fmt.Errorf("embedded broker: %w", err)
	}
	WidenFetches(cluster)
	return &Embedded{cluster}, nil
}

// WidenFetches removes the total limit of each fetch, and leaves the partitions' limits. When kfake
// stops at the total, it omits the last partition's aborted transactions, which then look committed.
func WidenFetches(cluster *kfake.Cluster) {
	cluster.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		if fetch, isFetch := req.(*kmsg.FetchRequest); isFetch {
			fetch.MaxBytes = math.MaxInt32
		}
		return nil, nil, false
	})
}

// Addr returns the address that the broker listens on.
func (e *Embedded) Addr() string { return e.ListenAddrs()[0] }
