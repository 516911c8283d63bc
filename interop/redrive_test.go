package interop_test

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
)

// valuesCommitted returns the values that transactions and plain writes have left in
// a topic. It writes a last message to each partition, to know where to stop.
func (k *kafka) valuesCommitted(topic string) (values []string) {
	k.t.Helper()
	const last = "the end"
	settings := clientConfig()
	settings.Consumer.IsolationLevel = sarama.ReadCommitted
	consumer, err := sarama.NewConsumer(k.addrs, settings)
	must(k.t, err)
	defer consumer.Close()
	for partition := range int32(len(k.ends(topic))) {
		k.produce(topic, message{Partition: partition, Value: []byte(last)})
		reader, err := consumer.ConsumePartition(k.prefix+topic, partition, 0)
		must(k.t, err)
		for timeout, done := time.After(patience), false; !done; {
			select {
			case record := <-reader.Messages():
				if done = string(record.Value) == last; !done {
					values = append(values, string(record.Value))
				}
			case <-timeout:
				k.t.Fatalf("%s/%d: gave up after %d messages", topic, partition, len(values))
			}
		}
		must(k.t, reader.Close())
	}
	return values
}

func (k *kafka) wantEachOnce(topic string, want []string) {
	k.t.Helper()
	got := k.valuesCommitted(topic)
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		k.t.Errorf("%s has %d rows, %d of them different; want each of %d once", topic, len(got), len(slices.Compact(got)), len(want))
	}
}

func TestSpoiltFeedShowsInTheMetricsAndIsWholeAfterARedrive(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 3)
	feed := texts("seven,up") // which no table mends
	var want []string
	for id := range 40_000 {
		feed, want = append(feed, message{Partition: int32(id % 3), Value: []byte(userText(id))}), append(want, userRow(id))
	}
	k.produce("raw", feed...)
	withID := func(columnType string) string {
		return k.config("group", strings.Replace(usersToJSON, "id int", "id "+columnType, 1)+`metrics: {listen: "127.0.0.1:0"}`)
	}

	run := start(t, binary, "run", "-c", withID("tinyint"))
	listen := regexp.MustCompile(`listen=(\S+)\n`)
	run.await("the metrics' address", func() bool { return listen.MatchString(run.output()) })
	run.await("the dead letters in the metrics", func() bool {
		response, err := http.Get("http://" + listen.FindStringSubmatch(run.output())[1] + "/metrics")
		must(t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		must(t, err)
		return strings.Contains(string(page), `streamserde_bad_records_total{column="id",kind="value",pipeline="users-in"} 39873`+"\n")
	})
	run.terminate()

	redrive := func(columnType string, flags ...string) *process {
		return start(t, binary, append([]string{"redrive", "-c", withID(columnType), "-p", "users-in"}, flags...)...)
	}
	redrive("smallint", "--dry-run").wantExit(0, "would be redriven: 32640 ", "still failing: 7233\n")
	redrive("smallint").wantExit(0, "redriven: 32640 (rows: 32640)", "still failing: 7233\n")

	// Deleting the group does what a week's wait would.
	group := k.prefix + "group.redrive.users-in"
	_, err := k.admin.RemoveMemberFromConsumerGroup(group, []string{"redrive"})
	must(t, err)
	must(t, k.admin.DeleteConsumerGroup(group))

	redrive("int").wantExit(0, "redriven: 7232 (rows: 7232)", "still failing: 1\n")
	letters := k.ends("raw.dlq")
	redrive("int", "--log-values").wantExit(0, "redriven: 0 ", "still failing: 1\n", `partition 0, offset 0: "seven"`)
	if after := k.ends("raw.dlq"); !slices.Equal(after, letters) {
		t.Errorf("a redrive that mended nothing moved the dead letters' ends from %v to %v", letters, after)
	}

	k.wantEachOnce("json", want)
}

func TestRedrivesThatMeetOrAreKilledRepeatNothing(t *testing.T) {
	k := newKafka(t)
	config := func(columnType string) string {
		return k.config("group", strings.NewReplacer("id int", "id "+columnType, "topic: raw", "pattern: '"+k.prefix+"raw-[a-z]'").Replace(usersToJSON))
	}
	var want []string
	spoil := func(topic string, count int) {
		var feed []message
		for i := range count {
			id := 1000 + len(want)
			feed, want = append(feed, message{Partition: int32(i % 3), Value: []byte(userText(id))}), append(want, userRow(id))
		}
		k.create(topic, 3)
		k.produce(topic, feed...)
		runToEnd(t, config("tinyint"))
	}
	redrive := func() *process { return start(t, binary, "redrive", "-c", config("int")) }

	spoil("raw-a", 200_000)
	killed := redrive()
	killed.await("its first rows", func() bool { return slices.Max(k.ends("json")) > 0 })
	must(t, killed.cmd.Process.Kill())
	killed.wantExit(-1)

	for _, rival := range []*process{redrive(), redrive(), redrive()} {
		if <-rival.exited; !rival.cmd.ProcessState.Success() {
			rival.wantExit(1, "another redrive")
		}
	}
	redrive().wantExit(0, "redriven: 0 ")

	// The group still has the last one as its member, with one topic fewer.
	spoil("raw-b", 10)
	redrive().wantExit(0, "redriven: 10 ")

	k.wantEachOnce("json", want)
}

func TestRedriveIntoACompactedTopicKeepsItsNewerRows(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 1, "cleanup.policy=compact")
	keyed := func(key, value string) message { return message{Key: []byte(key), Value: []byte(value)} }
	k.produce("raw", keyed("newer", userText(300)), keyed("deleted", userText(301)), keyed("alone", userText(302)),
		keyed("newer", userText(1)), message{Key: []byte("deleted")})
	narrow := strings.Replace(usersToJSON, "id int", "id tinyint", 1)
	runToEnd(t, k.config("group", narrow))
	k.produce("raw.dlq", k.read("raw.dlq")...) // as a crash would
	start(t, binary, "redrive", "-c", k.config("group", usersToJSON), "--require-all").
		wantExit(0, "redriven: 1 ", "repeats of an earlier letter: 3", "superseded by a later message: 2")
	k.produce("json", keyed("end", "")) // after the transaction's marker, at which a reader would wait
	if rows := k.read("json"); len(rows) != 4 || string(rows[2].Value) != userRow(302) {
		t.Errorf("the target holds %v", rows)
	}
}
