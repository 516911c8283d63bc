package interop_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/streamserde/streamserde/interop/broker"
)

// usersToJSON reads the topic raw and writes the topic json. It ends inside its pipeline, for more keys.
const usersToJSON = `
tables:
  users:
    columns: id int, name string
    properties: {field.delim: ","}
pipelines:
  - name: users-in
    from: {topic: raw, table: users}
    to: {topic: json}
`

func userText(id int) string { return fmt.Sprintf("%d,user %[1]d", id) }
func userRow(id int) string  { return fmt.Sprintf(`{"id":%d,"name":"user %[1]d"}`, id) }

// anHourAgo is a timestamp that Kafka can hold and that no client would choose by itself.
func anHourAgo() time.Time { return time.Now().Add(-time.Hour).Truncate(time.Millisecond) }

var oddHeaders = []sarama.RecordHeader{
	{Key: []byte("trace"), Value: []byte("first")},
	{Key: []byte("nil")},
	{Key: []byte("empty"), Value: []byte{}},
	{Key: []byte("trace"), Value: []byte("\x00\xff")},
}

func TestAllButTheValueIsKept(t *testing.T) {
	k := newKafka(t)
	then := anHourAgo()
	input := []message{
		{Partition: 0, Key: []byte("\x00\xffkey"), Value: []byte(userText(0)), Headers: oddHeaders, Time: then},
		{Partition: 0, Key: []byte{}, Value: []byte(userText(1)), Time: then.Add(-time.Minute)},
		{Partition: 0, Key: []byte("tombstone"), Headers: oddHeaders, Time: then.Add(time.Millisecond)},
		{Partition: 2, Value: []byte(userText(3)), Time: then.Add(time.Second)},
		{Partition: 2, Time: then},
		// The same key again, which no partitioner would put here too.
		{Partition: 3, Key: []byte("\x00\xffkey"), Value: []byte(userText(5)), Time: then},
	}
	k.create("raw", 4)
	k.produce("raw", input...)

	runToEnd(t, k.config("group", usersToJSON))

	for i := range input {
		if input[i].Value != nil {
			input[i].Value = []byte(userRow(i))
		}
	}
	wantMessages(t, "json", k.read("json"), input)
}

func TestPlacementWhenPartitionCountsDiffer(t *testing.T) {
	const inputPartitions, outputPartitions, count = 7, 5, 300
	k := newKafka(t)
	k.create("raw", inputPartitions)
	k.create("json", outputPartitions)
	k.create("java", outputPartitions)

	var input []message
	var keyedLines strings.Builder
	for i := range count {
		m := message{Partition: int32(i % inputPartitions), Value: []byte(userText(i))}
		if i%10 != 0 {
			// Every length modulo 4, and bytes that Java takes as negative.
			m.Key = fmt.Appendf(nil, "%d%s", i, []string{"", "é", "-key", "東京!"}[i%4])
			fmt.Fprintf(&keyedLines, "%s\t%s\n", m.Key, userRow(i))
		}
		input = append(input, m)
	}
	k.produce("raw", input...)
	runToEnd(t, k.config("group", usersToJSON))

	java, err := broker.Tool(consoleProducer, "--bootstrap-server", k.addrs[0], "--topic", k.prefix+"java", "--reader-property", "parse.key=true")
	must(t, err)
	java.Stdin, java.Stderr = strings.NewReader(keyedLines.String()), t.Output()
	must(t, java.Run())

	want := map[string]int32{}
	for _, m := range k.read("java") {
		want[string(m.Value)] = m.Partition
	}
	for i, m := range input {
		if m.Key == nil {
			want[userRow(i)] = m.Partition % outputPartitions
		}
	}
	output := k.read("json")
	if len(output) != count || len(want) != count {
		t.Fatalf("got %d rows and know the place of %d, want %d", len(output), len(want), count)
	}
	for _, m := range output {
		if partition, known := want[string(m.Value)]; !known || m.Partition != partition {
			t.Errorf("got %s, want it once, in partition %d", m, partition)
		}
		delete(want, string(m.Value))
	}
}

func TestCreatedTopics(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 3, "retention.ms=123456789", "retention.bytes=987654321", "max.message.bytes=200000", "cleanup.policy=compact")
	runToEnd(t, k.config("group", usersToJSON))

	for topic, want := range map[string]map[string]string{
		"json":    {"retention.ms": "123456789", "retention.bytes": "-1", "max.message.bytes": "200000", "cleanup.policy": "compact"},
		"raw.dlq": {"retention.ms": "-1", "retention.bytes": "-1", "cleanup.policy": "delete"},
	} {
		if got := len(k.ends(topic)); got != 3 {
			t.Errorf("%s has %d partitions, want 3", topic, got)
		}
		got := k.settings(topic)
		for key := range want {
			if got[key] != want[key] {
				t.Errorf("%s has %s=%s, want %s", topic, key, got[key], want[key])
			}
		}
	}
}
