//go:build linux

package limits_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/interop/broker"
)

var (
	backlog    = flag.Int("backlog", 2000, "the messages of 100 KB that wait in a topic")
	partitions = flag.Int("partitions", 1, "the partitions that they are spread over")
	nodes      = flag.Int("nodes", 1, "the brokers")
	backlogCap = flag.Int("cap", 256, "the cap on memory behind the backlog, in MiB")
)

const backlogTables = `
tables:
  text: {columns: "id int, v string", properties: {field.delim: ","}}
  numbers: {columns: "id int, v int", properties: {field.delim: ","}}
  wide: {columns: "id int, v string", serde: fixed, properties: {field.widths: "10,100000"}}
`

// The whole backlog takes about one fetch.
func TestBehindACompressibleBacklog(t *testing.T) {
	t.Parallel()
	cluster, err := broker.Start(t.Context(), broker.Config{Nodes: *nodes})
	must(t, err)
	defer cluster.Close()
	settings := sarama.NewConfig()
	settings.Version = sarama.V4_0_0_0
	admin, err := sarama.NewClusterAdmin(cluster.Addrs(), settings)
	must(t, err)
	defer admin.Close()
	for _, topic := range []string{"large", "small", "d.dlq", "f.dlq"} {
		zstd := map[string]*string{"compression.type": new("zstd")}
		must(t, admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: int32(*partitions), ReplicationFactor: 1, ConfigEntries: zstd}, false))
	}
	fill(t, cluster.Addrs(), "large", strings.Repeat("x", 100_000))
	fill(t, cluster.Addrs(), "small", "x")

	all, none, redriven := fmt.Sprintf("messages=%d rows=%[1]d", *backlog), fmt.Sprintf("messages=%d rows=0", *backlog), fmt.Sprint("redriven: ", *backlog)
	for _, c := range []struct{ name, group, delivery, from, to, args, want string }{
		{"run", "a", "at_least_once", "large, table: text", "a", "run --until-end", all},
		{"run exactly once", "b", "exactly_once", "large, table: text", "b", "run --until-end", all},
		{"run with rows that expand", "c", "at_least_once", "small, table: text", "c, table: wide", "run --until-end", all},
		{"run into dead letters", "d", "at_least_once", "large, table: numbers", "d", "run --until-end", none},
		{"redrive", "d", "at_least_once", "large, table: text", "d", "redrive --require-all", redriven},
		{"run into small dead letters", "f", "at_least_once", "small, table: numbers", "f, table: wide", "run --until-end", none},
		{"redrive with rows that expand", "f", "at_least_once", "small, table: text", "f, table: wide", "redrive --require-all", redriven},
		{"peek", "e", "at_least_once", "large, table: text", "e", "peek --topic large -n 1", `{"id":`},
		{"peek at the end", "e", "at_least_once", "large, table: text", "e", "peek --topic large --from end -n 1", `{"id":`},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := backlogTables + fmt.Sprintf("kafka: {brokers: [%q], group: %s, delivery: %s}\n", cluster.Addrs()[0], c.group, c.delivery) +
				fmt.Sprintf("pipelines: [{name: p, from: {topic: %s}, to: {topic: %s}, dead_letter: %s.dlq}]\n", c.from, c.to, c.group)
			r := capped(t, *backlogCap, config, nil, strings.Fields(c.args)...)
			if r.status != 0 || !strings.Contains(r.stdout+r.stderr, c.want) || strings.Contains(r.stderr, "could not fetch") {
				t.Errorf("want status 0 and %q, got %d and %.200q with\n%.1000s", c.want, r.status, r.stdout, r.stderr)
			}
		})
	}
}

// fill writes the backlog in batches of up to 1 MB before compression.
func fill(t *testing.T, addrs []string, topic, text string) {
	producer, err := kgo.NewClient(kgo.SeedBrokers(addrs...), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(1<<20), kgo.UnknownTopicRetries(-1))
	must(t, err)
	defer producer.Close()
	var records []*kgo.Record
	for i := range *backlog {
		records = append(records, &kgo.Record{Partition: int32(i / 10 % *partitions), Value: fmt.Appendf(nil, "%d,%s", i, text)})
		if len(records) == 500 || i == *backlog-1 {
			must(t, producer.ProduceSync(t.Context(), records...).FirstErr())
			records = nil
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
