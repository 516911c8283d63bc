//go:build linux

package limits_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/IBM/sarama"

	"github.com/streamserde/streamserde/interop/broker"
)

// No broker takes a message of 1 GiB at its defaults, but compression gets large
// ones into a batch of the usual size.
func TestRunOnARealBroker(t *testing.T) {
	t.Parallel()
	cluster, err := broker.Start(t.Context(), broker.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	settings := sarama.NewConfig()
	settings.Producer.Return.Successes = true
	settings.Producer.Compression, settings.Producer.MaxMessageBytes = sarama.CompressionGZIP, 90*mib
	settings.Producer.Retry.Max, settings.Metadata.Retry.Max = 50, 50
	admin, err := sarama.NewClusterAdmin(cluster.Addrs(), settings)
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	if err := admin.CreateTopic("in", &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 1}, false); err != nil {
		t.Fatal(err)
	}
	producer, err := sarama.NewSyncProducer(cluster.Addrs(), settings)
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()

	config := tables + fmt.Sprintf("kafka: {brokers: [%q], group: g}\npipelines: [{name: p, from: {topic: in}, to: {topic: out, table: lazy}}]\n", cluster.Addrs()[0])
	for _, c := range []struct {
		unit   string
		size   int
		status int
		words  []string
	}{
		{"[", 4 * mib, 0, []string{"limits.nesting", "messages=2 rows=1"}},
		{"x", 60 * mib, 0, []string{"limits.record_bytes", "messages=2 rows=1"}},
		{"x", 80 * mib, 1, []string{"limits.batch_bytes", "offset 4"}},
	} {
		for _, value := range []string{strings.Repeat(c.unit, c.size), nextRow} {
			if _, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: "in", Value: sarama.StringEncoder(value)}); err != nil {
				t.Fatal(err)
			}
		}
		r := capped(t, 1024, config, nil, "run", "--until-end", "--log-values")
		for _, word := range c.words {
			if r.status != c.status || !strings.Contains(r.stderr, word) {
				t.Fatalf("%d bytes of %s: want status %d and %q, got %d and\n%.3000s", c.size, c.unit, c.status, word, r.status, r.stderr)
			}
		}
	}
}
