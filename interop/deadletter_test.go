package interop_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"
)

// badMessage is an input, with its offset, that should become a dead letter.
type badMessage struct {
	message
	column string // empty when no one column is at fault
}

// wantDeadLetters checks that a topic holds just these messages, whole, with their origin and reason.
func (k *kafka) wantDeadLetters(topic, pipeline, source string, want []badMessage) {
	k.t.Helper()
	letters := k.read(topic)
	var originals []message
	for i, bad := range want {
		originals = append(originals, bad.message)
		if i >= len(letters) {
			continue
		}
		letter := &letters[i]
		for name, value := range map[string]string{
			"column": bad.column, "pipeline": pipeline, "topic": k.prefix + source,
			"partition": fmt.Sprint(bad.Partition), "offset": fmt.Sprint(bad.Offset), "truncated": "",
		} {
			if got, _ := letter.header("streamserde." + name); got != value {
				k.t.Fatalf("%s: want the header streamserde.%s=%q in %s", topic, name, value, letter)
			}
		}
		if reason, _ := letter.header("streamserde.error"); reason == "" {
			k.t.Fatalf("%s: no reason in %s", topic, letter)
		}
		letter.Headers = slices.DeleteFunc(letter.Headers, func(header sarama.RecordHeader) bool {
			return strings.HasPrefix(string(header.Key), "streamserde.")
		})
	}
	wantMessages(k.t, topic, letters, originals)
}

func TestDeadLetterKeepsTheMessageAndSaysWhy(t *testing.T) {
	k := newKafka(t)
	bad := message{Partition: 1, Offset: 1, Key: []byte("key"), Value: []byte("seven,\xff\r\n"), Headers: oddHeaders, Time: anHourAgo()}
	k.create("raw", 2)
	k.produce("raw", message{Partition: 1, Value: []byte(userText(1))}, bad, message{Partition: 1, Value: []byte(userText(2))})

	runToEnd(t, k.config("group", usersToJSON))

	k.wantValues("json", userRow(1), userRow(2))
	k.wantDeadLetters("raw.dlq", "users-in", "raw", []badMessage{{bad, "id"}})
	if reason, _ := k.read("raw.dlq")[0].header("streamserde.error"); !strings.Contains(reason, "seven") {
		t.Errorf("the reason %q does not show the value", reason)
	}
}

func TestCreatedDeadLetterTopicHasRoomForTheHeaders(t *testing.T) {
	k := newKafka(t)
	bad := message{Value: []byte("x," + strings.Repeat("y", 9900)), Time: anHourAgo()}
	k.create("raw", 1, "max.message.bytes=10000")
	k.produce("raw", bad)

	runToEnd(t, k.config("group", usersToJSON))

	k.wantDeadLetters("raw.dlq", "users-in", "raw", []badMessage{{bad, "id"}})
}

// The small rows together are far over the limit too, so they must go in small batches.
func TestOutputOverTheTopicsLimit(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 1)
	k.create("json", 1, "max.message.bytes=4096")
	large := message{Offset: 1000, Value: []byte("0," + randomText(10_000)), Time: anHourAgo()}
	var small, rows []string
	for id := range 2000 {
		small, rows = append(small, userText(id)), append(rows, userRow(id))
	}
	k.produce("raw", slices.Insert(texts(small...), int(large.Offset), large)...)

	runToEnd(t, k.config("group", usersToJSON))

	k.wantValues("json", rows...)
	k.wantDeadLetters("raw.dlq", "users-in", "raw", []badMessage{{message: large}})
}

func TestDeadLetterThatDoesNotFitIsCutAndMarked(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 1)
	k.create("raw.dlq", 1, "max.message.bytes=4096")
	bad := "x," + randomText(10_000)
	k.produce("raw", texts(bad, userText(1))...)

	runToEnd(t, k.config("group", usersToJSON))

	k.wantValues("json", userRow(1))
	letters := k.read("raw.dlq")
	if len(letters) != 1 {
		t.Fatalf("got %d dead letters, want 1", len(letters))
	}
	value := string(letters[0].Value)
	if _, marked := letters[0].header("streamserde.truncated"); !marked || value == "" || value == bad || !strings.HasPrefix(bad, value) {
		t.Errorf("got %s, want the start of the message and streamserde.truncated", letters[0])
	}
}

func TestStopAndThenSkip(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 1)
	k.produce("raw", texts(userText(1), "seven,up", userText(2))...)

	start(t, binary, "run", "-c", k.config("group", usersToJSON+"    on_error: stop"), "--until-end", "--log-values").wantExit(1, k.prefix+"raw", "seven")
	k.wantValues("json", userRow(1))
	if got := k.committed("group", "raw")[0]; got != 1 {
		t.Errorf("committed offset %d, want 1, the bad record's", got)
	}

	runToEnd(t, k.config("group", usersToJSON+"    on_error: skip"))
	k.wantValues("json", userRow(1), userRow(2))
	if k.exists("raw.dlq") {
		t.Error("a dead-letter topic was created, though no pipeline writes to it")
	}
}
