package interop_test

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"
)

// numbered returns the users from first up to end, dealt out to so many partitions.
func numbered(first, end, partitions int) (messages []message) {
	for id := first; id < end; id++ {
		messages = append(messages, message{Partition: int32(id % partitions), Value: []byte(userText(id))})
	}
	return messages
}

// wantUsers wants the rows of the users from first up to end, once each and in any order.
func (k *kafka) wantUsers(topic string, first, end int) {
	k.t.Helper()
	var got, want []string
	for partition := range k.ends(topic) {
		k.readCommitted(topic, int32(partition), func(m *sarama.ConsumerMessage) { got = append(got, string(m.Value)) })
	}
	for id := first; id < end; id++ {
		want = append(want, userRow(id))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		k.t.Errorf("%s has %d rows, and not the %d from user %d on", topic, len(got), len(want), first)
	}
}

func TestOfTwoConfigsInOneGroupOneGetsEveryRow(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 4)
	k.produce("raw", numbered(0, 1000, 4)...)
	var configs [2]string
	var runs [2]*process
	for i := range runs {
		configs[i] = k.config("group", strings.Replace(usersToJSON, "topic: json", fmt.Sprint("topic: json", i), 1))
		runs[i] = start(t, binary, "run", "-c", configs[i])
	}
	eventually(t, "a refusal", func() bool { return runs[0].hasExited() || runs[1].hasExited() })
	winner := 0
	if runs[0].hasExited() {
		winner = 1
	}
	runs[1-winner].wantExit(1, "json0", "json1", "start: group")
	runs[winner].await("all the input", func() bool { return sum(k.committed("group", "raw")) == 1000 })
	runs[winner].terminate()
	k.wantUsers(fmt.Sprint("json", winner), 0, 1000)
	start(t, binary, "run", "-c", configs[1-winner], "--until-end").wantExit(1, "kafka.group of its own")
}

func TestAnAddedPipelineRollsInOnlyFromTheGroupsOffsets(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 2)
	k.produce("raw", numbered(0, 10, 2)...)
	old := start(t, binary, "run", "-c", k.config("group", usersToJSON))
	old.await("the input", func() bool { return sum(k.committed("group", "raw")) == 10 })

	const added = "  - {name: added, from: {topic: raw, table: users}, to: {topic: copy}"
	start(t, binary, "run", "-c", k.config("group", usersToJSON+added+"}")).wantExit(1, "copy would lack", "pipeline added")
	later := start(t, binary, "run", "-c", k.config("group", usersToJSON+added+", start: group}"))
	later.await("a partition", func() bool { return strings.Contains(later.output(), "reading partition") })
	old.terminate()
	k.produce("raw", numbered(10, 20, 2)...)
	later.await("the input", func() bool { return sum(k.committed("group", "raw")) == 20 })
	later.terminate()

	runToEnd(t, k.config("group", usersToJSON+added+"}"))
	k.wantUsers("json", 0, 20)
	k.wantUsers("copy", 10, 20)
}

func TestADeletedGroupIsResumedOrStartedAfresh(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 2)
	config := k.config("group", "  delivery: exactly_once\n"+usersToJSON)
	k.produce("raw", numbered(0, 10, 2)...)
	runToEnd(t, config)
	must(t, k.admin.DeleteConsumerGroup(k.prefix+"group"))
	k.produce("raw", numbered(10, 20, 2)...)

	start(t, binary, "run", "-c", config, "--until-end").wantExit(1, "--start-afresh", "--resume")
	start(t, binary, "run", "-c", config, "--until-end", "--resume").wantExit(0, "offset=5 from=bookmark")
	k.wantUsers("json", 0, 20)

	must(t, k.admin.DeleteConsumerGroup(k.prefix+"group"))
	start(t, binary, "run", "-c", config, "--until-end", "--start-afresh").wantExit(0, "rows=20")

	must(t, k.admin.DeleteTopic(k.prefix+"raw"))
	eventually(t, "the topic's end", func() bool { return !k.exists("raw") })
	k.create("raw", 2)
	eventually(t, "its offsets' end", func() bool { return sum(k.committed("group", "raw")) == 0 })
	k.produce("raw", numbered(0, 4, 2)...)
	start(t, binary, "run", "-c", config, "--until-end").wantExit(0, "rows=4")
}

func (k *kafka) grow(topic string, partitions int32) {
	k.t.Helper()
	must(k.t, k.admin.CreatePartitions(k.prefix+topic, partitions, nil, false))
	eventually(k.t, "the new partitions", func() bool {
		_ = k.client.RefreshMetadata(k.prefix + topic) // a failure shows below
		ends, err := k.tryEnds(topic)
		return err == nil && len(ends) == int(partitions)
	})
}

func TestPartitionsAddedBetweenRunsAreReadWhole(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 2)
	config := k.config("group", "  start: latest\n"+usersToJSON)
	runToEnd(t, config)
	k.grow("raw", 4)
	k.produce("raw", numbered(0, 1000, 4)...)
	runToEnd(t, config)
	k.wantUsers("json", 0, 1000)
}

func TestTombstonesFindTheirRowsAfterTheSourceHasGrown(t *testing.T) {
	for name, place := range map[string]func(id int, key []byte, partitions uint32) uint32{
		"by CRC-32": func(_ int, key []byte, partitions uint32) uint32 { return crc32.ChecksumIEEE(key) % partitions },
		"by hand":   func(id int, _ []byte, _ uint32) uint32 { return uint32(id % 2) },
	} {
		t.Run(name, func(t *testing.T) {
			k := newKafka(t)
			k.create("raw", 2, "cleanup.policy=compact")
			config := k.config("group", usersToJSON)
			convert := func(partitions uint32, value []byte) {
				var messages []message
				for id := range 100 {
					key := fmt.Append(nil, "key-", id)
					messages = append(messages, message{Partition: int32(place(id, key, partitions)), Key: key, Value: value})
				}
				k.produce("raw", messages...)
				runToEnd(t, config)
			}
			convert(2, []byte(userText(1)))
			k.grow("raw", 3)
			convert(3, nil)

			places := map[string][]int32{}
			for _, m := range k.read("json") {
				places[string(m.Key)] = append(places[string(m.Key)], m.Partition)
			}
			for id := range 100 {
				if at := places[fmt.Sprint("key-", id)]; len(at) != 2 || at[0] != at[1] {
					t.Fatalf("the row and the tombstone of key %d are in partitions %v", id, at)
				}
			}
		})
	}
}
