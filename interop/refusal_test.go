package interop_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
)

// inBothDeliveries runs a test in each. Config writes a config with that delivery.
func inBothDeliveries(t *testing.T, test func(t *testing.T, k *kafka, config func(body string) string)) {
	t.Parallel()
	for _, delivery := range []string{"at_least_once", "exactly_once"} {
		t.Run(delivery, func(t *testing.T) {
			t.Parallel()
			k := newKafka(t)
			test(t, k, func(body string) string { return k.config("group", "  delivery: "+delivery+"\n"+body) })
		})
	}
}

// committedMessages returns those of a topic's first partition.
func (k *kafka) committedMessages(topic string) (messages []message) {
	k.readCommitted(topic, 0, func(r *sarama.ConsumerMessage) {
		m := message{Key: r.Key, Value: r.Value, Time: r.Timestamp}
		for _, h := range r.Headers {
			m.Headers = append(m.Headers, *h)
		}
		messages = append(messages, m)
	})
	return messages
}

func (k *kafka) wantCommittedValues(topic string, want ...string) []message {
	k.t.Helper()
	got := k.committedMessages(topic)
	wantEqual(k.t, topic, got, texts(want...), func(a, b message) bool { return sameBytes(a.Value, b.Value) })
	if k.t.Failed() {
		k.t.FailNow()
	}
	return got
}

// produceLarge writes each value in a zstd batch of its own.
func (k *kafka) produceLarge(topic string, values ...string) {
	config := clientConfig()
	config.Producer.Compression, config.Producer.MaxMessageBytes = sarama.CompressionZSTD, 10<<20
	producer, err := sarama.NewSyncProducer(k.addrs, config)
	must(k.t, err)
	defer producer.Close()
	for _, value := range values {
		k.send(producer, topic, texts(value))
	}
}

func (k *kafka) set(topic, setting, value string) {
	must(k.t, k.admin.IncrementalAlterConfig(sarama.TopicResource, k.prefix+topic,
		map[string]sarama.IncrementalAlterConfigsEntry{setting: {Operation: sarama.IncrementalAlterConfigsOperationSet, Value: &value}}, false))
}

func randomBytes(n int) string {
	b := make([]byte, n)
	rand.Read(b)
	return string(b)
}

func randomText(n int) string { return base64.StdEncoding.EncodeToString([]byte(randomBytes(n)))[:n] }

func wantHeader(t *testing.T, m message, name, part string) {
	t.Helper()
	if value, found := m.header("streamserde." + name); found != (part != "") || !strings.Contains(value, part) {
		t.Errorf("want %q in the header streamserde.%s of %s", part, name, m)
	}
}

func TestTimesThatATopicWouldRefuseOrDeleteMakeBadRecords(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, k *kafka, config func(string) string) {
		k.create("raw", 1, "message.timestamp.after.max.ms=86400000", "retention.ms=-1")
		k.create("json", 1, "retention.ms=86400000")
		k.create("allowed", 1, "retention.ms=86400000")
		k.create("raw.dlq", 1, "retention.ms=-1")
		now := time.Now().Truncate(time.Second)
		ahead, old := now.Add(2*time.Hour), now.Add(-48*time.Hour)
		line := func(id int, at time.Time) string { return fmt.Sprint(id, ",", at.UTC().Format(time.DateTime)) }
		input := texts(line(0, now), line(1, ahead), line(2, old), `3,\N`, `4,\N`, line(5, now))
		input[3].Time, input[4].Time = ahead, old
		k.produce("raw", input...)

		run := start(t, binary, "run", "--until-end", "-c", config(`
tables: {t: {columns: 'id int, at timestamp', properties: {field.delim: ','}}}
pipelines:
- {name: p, from: {topic: raw, table: t}, shape: {drop: [at]}, to: {topic: json, timestamp: at}}
- {name: q, from: {topic: raw, table: t}, shape: {drop: [at]}, to: {topic: allowed, timestamp: at, expired: allow}, on_error: skip}`))
		run.wantExit(0, "bad=3 unlogged=0 ignored=0 unmatched=0 expired=1", "bad=2 unlogged=0 ignored=0 unmatched=0 expired=2")

		if rows := k.wantCommittedValues("json", `{"id":0}`, `{"id":4}`, `{"id":5}`); !rows[1].Time.Equal(old) {
			t.Errorf("the time was not carried over to %s", rows[1])
		}
		k.wantCommittedValues("allowed", `{"id":0}`, `{"id":2}`, `{"id":4}`, `{"id":5}`)
		letters := k.wantCommittedValues("raw.dlq", line(1, ahead), line(2, old), `3,\N`)
		wantHeader(t, letters[0], "error", "message.timestamp.after.max.ms")
		wantHeader(t, letters[0], "timestamp", "")
		wantHeader(t, letters[1], "error", "to.expired: allow")
		wantHeader(t, letters[2], "timestamp", fmt.Sprint(ahead.UnixMilli()))
		if letters[2].Time.After(time.Now()) {
			t.Errorf("want the present time on %s", letters[2])
		}
	})
}

const plainText = `
tables: {t: {columns: s string}}
pipelines: [{name: p, from: {topic: raw, table: t}, to: {topic: json}}]`

func TestLargeMessagesThatFitCompressedStayWhole(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, k *kafka, config func(string) string) {
		k.create("raw", 1)
		large := strings.Repeat(randomText(200_000), 14) // beyond the reach of snappy
		k.produceLarge("raw", "a", large, "b", "\xff"+large, "c")

		runToEnd(t, config(plainText))

		k.wantCommittedValues("json", `{"s":"a"}`, `{"s":"`+large+`"}`, `{"s":"b"}`, `{"s":"c"}`)
		wantHeader(t, k.wantCommittedValues("raw.dlq", "\xff"+large)[0], "truncated", "")
	})
}

func TestADeadLetterThatTheBrokerMakesLargerIsCutFurther(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, k *kafka, config func(string) string) {
		k.create("raw", 1, "max.message.bytes=3000000")
		k.create("raw.dlq", 1, "compression.type=lz4")
		bad := "\xff" + randomBytes(1_500_000)
		k.produceLarge("raw", "a", bad, "b", "\xff")

		start(t, binary, "run", "-c", config(plainText), "--until-end").wantExit(0, "a dead letter was cut", "truncated=1")

		k.wantCommittedValues("json", `{"s":"a"}`, `{"s":"b"}`)
		letters := k.committedMessages("raw.dlq")
		if len(letters) != 2 || len(letters[0].Value) < 500_000 || !strings.HasPrefix(bad, string(letters[0].Value)) {
			t.Fatalf("the dead letters are %s", letters)
		}
		wantHeader(t, letters[0], "truncated", fmt.Sprint(len(bad)))
	})
}

// The broker applies the new limits some seconds before the run reads them.
func TestLimitsThatChangeWhileRunning(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, k *kafka, config func(string) string) {
		k.create("raw", 1)
		k.create("json", 1, "max.message.bytes=30000", "compression.type=uncompressed")
		k.create("raw.dlq", 1)
		lake := t.TempDir()
		k.produce("raw", texts("A,0,k,first")...)
		path := config(fmt.Sprintf(`
tables: {t: {columns: 'kind string, id int, key string, s string', framing: lines, properties: {field.delim: ','}}}
pipelines:
- {name: a, from: {topic: raw, table: t, match: {prefix: A}}, shape: {keep: [id, s]}, to: {topic: json, key: key}}
- {name: b, from: {topic: raw, table: t, match: {prefix: B}}, shape: {keep: [id, s]}, to: {topic: json, key: key}}
- {name: lake, from: {topic: raw, table: t}, to: {directory: %q}, on_error: skip}`, lake))
		run := start(t, binary, "run", "-c", path)
		run.await("the first row", func() bool { return k.ends("json")[0] > 0 })
		k.set("json", "max.message.bytes", "20000")
		k.set("json", "cleanup.policy", "compact")
		k.set("json", "message.timestamp.before.max.ms", "60000")
		k.set("raw.dlq", "message.timestamp.before.max.ms", "60000")
		eventually(t, "the limits", func() bool { return k.settings("raw.dlq")["message.timestamp.before.max.ms"] == "60000" })

		input, rows := make([]message, 600), []string{`{"id":0,"s":"first"}`}
		var letters []string
		for i := range input {
			var lines []string
			for id := 3*i + 1; id <= 3*i+3; id++ {
				key, text, isBad := "k", randomText(100), true
				switch {
				case id%400 == 0:
					text = strings.Repeat("x", 40_000) // which the broker alone finds too large
				case id%301 == 0:
					key = `\N`
				case i%250 == 7:
					input[i].Time = anHourAgo()
				default:
					isBad, rows = false, append(rows, fmt.Sprintf(`{"id":%d,"s":%q}`, id, text))
				}
				if lines = append(lines, fmt.Sprintf("%c,%d,%s,%s", "AB"[id%2], id, key, text)); isBad {
					letters = append(letters, lines[len(lines)-1])
				}
			}
			input[i].Value = []byte(strings.Join(lines, "\n"))
		}
		k.produce("raw", append(input, texts("A,x,k,last")...)...)
		run.await("news of the limits", func() bool { return strings.Contains(run.output(), "joining the group afresh") })
		run.terminate()
		runToEnd(t, path)

		k.set("json", "cleanup.policy", "delete") // or it would refuse the reader's end mark
		eventually(t, "the policy", func() bool { return k.settings("json")["cleanup.policy"] == "delete" })
		k.wantCommittedValues("json", rows...)
		got := k.wantCommittedValues("raw.dlq", append(letters, "A,x,k,last")...)
		wantHeader(t, got[0], "timestamp", fmt.Sprint(input[7].Time.UnixMilli()))
		large := slices.IndexFunc(got, func(m message) bool { return len(m.Value) > 40_000 })
		wantHeader(t, got[large], "error", "MESSAGE_TOO_LARGE")
		files, _ := filepath.Glob(filepath.Join(lake, "[^._]*"))
		filed := 0
		for _, name := range files {
			text, err := os.ReadFile(name)
			must(t, err)
			filed += strings.Count(string(text), "\n")
		}
		if want := 1 + 3*len(input); filed != want {
			t.Errorf("the directory has %d rows, want %d", filed, want)
		}
	})
}
