// Package kafkatest gives tests an in-memory cluster, and short ways to fill and read it.
package kafkatest

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Patience is how long a test waits for what should happen. It only turns a hang into a failure.
const Patience = time.Minute

// RunManyAtOnce raises the default of go test's -parallel, for a TestMain whose
// tests spend their time waiting for timers and not for a core.
func RunManyAtOnce() {
	if parallel := flag.Lookup("test.parallel"); parallel != nil {
		_ = parallel.Value.Set(strconv.Itoa(max(runtime.GOMAXPROCS(0), 12))) // a number always parses
	}
}

// A Cluster is a kfake cluster that ends with its test.
type Cluster struct {
	*kfake.Cluster
	Admin *kadm.Client

	t        testing.TB
	producer *kgo.Client
}

// Start serves one broker on loopback, unless the options ask for more.
func Start(t testing.TB, opts ...kfake.Opt) *Cluster {
	t.Helper()
	fake, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, opts...)...)
	Must(t, err)
	t.Cleanup(fake.Close)
	c := &Cluster{Cluster: fake, t: t}
	c.RenewProducer()
	c.Admin = kadm.NewClient(c.producer)
	return c
}

// RenewProducer makes writes go by the topics as they are now.
func (c *Cluster) RenewProducer() {
	c.producer = c.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
}

// Client returns a client that ends with the test.
func (c *Cluster) Client(opts ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	client, err := kgo.NewClient(append(c.ClientOptions(), opts...)...)
	Must(c.t, err)
	c.t.Cleanup(client.Close)
	return client
}

// ClientOptions reach the cluster, and retry quickly.
func (c *Cluster) ClientOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.SeedBrokers(c.ListenAddrs()...),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}
}

// Create makes a topic. Each setting is NAME=VALUE.
func (c *Cluster) Create(topic string, partitions int32, settings ...string) {
	c.t.Helper()
	configs := map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		configs[name] = value
	}
	Must(c.t, c.CreateTopic(topic, partitions, configs))
}

// Produce writes records to the partitions that they name.
func (c *Cluster) Produce(records ...*kgo.Record) {
	c.t.Helper()
	Must(c.t, c.producer.ProduceSync(context.Background(), records...).FirstErr())
}

// Write writes values to a partition.
func (c *Cluster) Write(topic string, partition int32, values ...string) {
	c.t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)}
	}
	c.Produce(records...)
}

// Count returns how many messages have been written to a topic, with any
// aborted ones and the markers that end transactions.
func (c *Cluster) Count(topic string) (n int) {
	for _, p := range c.PartitionInfos(topic) {
		n += int(p.HighWatermark)
	}
	return n
}

// Read returns the committed messages of a topic that has had no deletion, those of
// each partition in order.
func (c *Cluster) Read(topic string) []*kgo.Record {
	c.t.Helper()
	ends := map[int32]int64{}
	for _, p := range c.PartitionInfos(topic) {
		if p.LastStableOffset > 0 {
			ends[p.Partition] = p.LastStableOffset
		}
	}
	client := c.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var records []*kgo.Record
	for len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		Must(c.t, fetches.Err())
		for r := range fetches.RecordsAll() {
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset+1 >= ends[r.Partition] {
				delete(ends, r.Partition)
			}
		}
	}
	return records
}

// Values returns the values of what Read returns.
func (c *Cluster) Values(topic string) []string {
	c.t.Helper()
	var values []string
	for _, r := range c.Read(topic) {
		values = append(values, string(r.Value))
	}
	return values
}

// Committed returns a group's offset for a partition, or -1.
func (c *Cluster) Committed(group, topic string, partition int32) int64 {
	c.t.Helper()
	offsets, err := c.Admin.FetchOffsets(context.Background(), group)
	if !errors.Is(err, kerr.GroupIDNotFound) {
		Must(c.t, err)
	}
	if offset, ok := offsets.Lookup(topic, partition); ok {
		return offset.At
	}
	return -1
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Await waits until something has happened.
func Await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// WantError wants an error that has all the words.
func WantError(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got error %v, want one with %q", err, word)
		}
	}
}

// A Log keeps what is written to it, and shows it if the test fails.
type Log struct {
	*slog.Logger
	t    testing.TB
	mu   sync.Mutex
	text bytes.Buffer
}

// NewLog returns an empty log.
func NewLog(t testing.TB) *Log {
	l := &Log{t: t}
	l.Logger = slog.New(slog.NewTextHandler(l, nil))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the log:\n" + l.String())
		}
	})
	return l
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Await waits until the log holds text.
func (l *Log) Await(text string) {
	l.t.Helper()
	Await(l.t, "the log to say "+text, func() bool { return strings.Contains(l.String(), text) })
}
