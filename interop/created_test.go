package interop_test

import (
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/streamserde/streamserde/interop/broker"
)

func (k *kafka) wantReplicas(topic string, replicas int, inSync string) {
	k.t.Helper()
	var described []*sarama.TopicMetadata
	eventually(k.t, "news of "+topic, func() bool { // each broker hears of it in its own time
		var err error
		described, err = k.admin.DescribeTopics([]string{topic})
		return err == nil && len(described[0].Partitions) > 0
	})
	for _, p := range described[0].Partitions {
		if len(p.Replicas) != replicas {
			k.t.Errorf("%s partition %d has the replicas %v, want %d", topic, p.ID, p.Replicas, replicas)
		}
	}
	if got := k.settings(topic)["min.insync.replicas"]; got != inSync {
		k.t.Errorf("%s has min.insync.replicas=%s, want %s", topic, got, inSync)
	}
}

func TestCreatedTopicsAreAsSafeAsTheirSources(t *testing.T) {
	t.Parallel()
	cluster, err := broker.Start(t.Context(), broker.Config{Nodes: 3, Configure: func(_ *broker.Node, properties map[string]string) {
		properties["default.replication.factor"], properties["min.insync.replicas"] = "1", "1" // as Kafka ships
		properties["unclean.leader.election.enable"] = "true"
		properties["log.message.timestamp.before.max.ms"] = "3000000000000"
		properties["log.initial.task.delay.ms"], properties["log.retention.check.interval.ms"] = "0", "200"
	}})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	k := connect(t, cluster.Addrs()[:1], "")
	must(t, k.admin.CreateTopic("raw", &sarama.TopicDetail{NumPartitions: 2, ReplicationFactor: 3, ConfigEntries: map[string]*string{
		"min.insync.replicas": new("2"), "unclean.leader.election.enable": new("false"), "retention.bytes": new("1000000"),
	}}, false))
	k.create("witness", 1)
	eventually(t, "the leaders of raw", func() bool { ends, _ := k.tryEnds("raw"); return len(ends) == 2 })
	k.produce("raw", texts("1,2015-03-04 05:06:07", "300,2015-03-04 05:06:08")...)
	config := func(group, idType, to string) string {
		return k.config(group, `
tables: {t: {columns: "id `+idType+`, at timestamp", properties: {field.delim: ","}}}
pipelines: [{name: p, from: {topic: raw, table: t}, to: {`+to+`}}]`)
	}

	runToEnd(t, config("g", "tinyint", "topic: dated, timestamp: at"))
	t.Run("old rows stay", func(t *testing.T) {
		k := k.in(t)
		// Retention has been round once it has deleted a message as old, and written later.
		for offset := range int64(2) {
			k.produce("witness", message{Value: []byte("old"), Time: time.Date(2015, 3, 4, 0, 0, 0, 0, time.UTC)})
			eventually(t, "retention", func() bool { first, _ := k.client.GetOffset("witness", 0, sarama.OffsetOldest); return first > offset })
		}
		if first, err := k.client.GetOffset("dated", 0, sarama.OffsetOldest); err != nil || first != 0 {
			t.Fatalf("dated begins at offset %d: %v", first, err)
		}
		if rows := k.read("dated"); len(rows) != 1 || rows[0].Time.Year() != 2015 {
			t.Errorf("dated holds %v", rows)
		}
		settings := k.settings("dated")
		for name, want := range map[string]string{"retention.bytes": "-1", "message.timestamp.before.max.ms": "9223372036854775807"} {
			if settings[name] != want {
				t.Errorf("dated has %s=%s, want %s", name, settings[name], want)
			}
		}
	})

	t.Run("replicas", func(t *testing.T) {
		k := k.in(t)
		start(t, binary, "redrive", "-c", config("g", "int", "topic: dated, timestamp: at")).wantExit(0, "redriven: 1 ")
		topics, err := k.admin.ListTopics()
		must(t, err)
		ours := []string{"dated", "raw.dlq"}
		for name := range topics {
			if strings.HasPrefix(name, "__g") {
				ours = append(ours, name)
				if got := k.settings(name)["segment.bytes"]; got != "4194304" {
					t.Errorf("%s has segment.bytes=%s", name, got)
				}
			}
		}
		if len(ours) == 2 {
			t.Error("there is no bookkeeping topic")
		}
		for _, name := range ours {
			if k.wantReplicas(name, 3, "2"); k.settings(name)["unclean.leader.election.enable"] != "false" {
				t.Errorf("%s allows unclean elections", name)
			}
		}
	})

	t.Run("a broker is away", func(t *testing.T) {
		must(t, cluster.Nodes[2].Stop(t.Context(), true))
		runToEnd(t, config("h", "int", "topic: later"))
		connect(t, cluster.Addrs()[:1], "").wantReplicas("later", 3, "2")
	})
}
