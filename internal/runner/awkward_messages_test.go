package runner

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/sink"
)

func TestTenThousandBadRecordsInARow(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		var bad []string
		for i := range 10_000 {
			bad = append(bad, fmt.Sprint("bad ", i))
		}
		f.Write("in", 0, "0")
		f.Write("in", 0, bad...)
		f.Write("in", 0, "1")
		run := f.runToEnd()
		f.wantValues("out", numberRows(2)...)
		f.wantValues("in.dlq", bad...)
		f.wantCommitted(10_002)
		run.log.Await("bad=10000")
		if lines := strings.Count(run.log.String(), "\n"); lines > 50 {
			t.Errorf("the log has %d lines", lines)
		}
	})
}

func TestAnEmptyMessageIsNotATombstone(t *testing.T) {
	t.Parallel()
	for columns, want := range map[string]struct {
		values  []string
		summary string
	}{
		"n int":    {[]string{"", ""}, "rows=0 tombstones=2 empty=1 bad=0"},
		"s string": {[]string{"", `{"s":""}`, ""}, "rows=1 tombstones=2 empty=0 bad=0"},
	} {
		t.Run(columns, func(t *testing.T) {
			inBothDeliveries(t, func(t *testing.T, f *feedRig) {
				f.table = "columns: " + columns
				f.Produce(
					&kgo.Record{Topic: "in", Key: []byte("gone")},
					&kgo.Record{Topic: "in", Key: []byte("empty"), Value: []byte{}},
					&kgo.Record{Topic: "in", Key: []byte{}})
				f.runToEnd().log.Await(want.summary)
				f.wantValues("out", want.values...)
				f.wantCommitted(3)
				for _, r := range f.Read("out") {
					if r.Key == nil || (r.Value == nil) != (string(r.Key) != "empty") {
						t.Errorf("key %#v has value %#v", r.Key, r.Value)
					}
				}
			})
		})
	}
}

func TestAnOutputOrADeadLetterOverItsTopicsLimit(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.table = "columns: s string"
		f.Create("out", 1, "max.message.bytes=1000")
		f.Create("in.dlq", 1, "max.message.bytes=2000")
		large, huge := kafkatest.RandomText(1600), kafkatest.RandomText(5000)
		f.Write("in", 0, "a", large, "b", huge, "c")
		f.runToEnd().log.Await("truncated=1")
		f.wantValues("out", `{"s":"a"}`, `{"s":"b"}`, `{"s":"c"}`)
		f.wantCommitted(5)

		letters := f.Read("in.dlq")
		if len(letters) != 2 {
			t.Fatalf("%d dead letters, want 2", len(letters))
		}
		if whole := letters[0]; string(whole.Value) != large || headerOf(whole, sink.HeaderTruncated) != "" ||
			!strings.Contains(headerOf(whole, sink.HeaderError), "max.message.bytes of topic out") {
			t.Errorf("the one that fits has %d bytes and headers %s", len(whole.Value), whole.Headers)
		}
		if cut := letters[1]; len(cut.Value) < 1000 || !strings.HasPrefix(huge, string(cut.Value)) ||
			headerOf(cut, sink.HeaderTruncated) != "5000" || headerOf(cut, sink.HeaderOffset) != "3" {
			t.Errorf("the one that does not has %d bytes and headers %s", len(cut.Value), cut.Headers)
		}
	})
}

func TestALimitLoweredWhileRunningMakesNoDeadLettersOfGoodRecords(t *testing.T) {
	inBothDeliveries(t, func(_ *testing.T, f *feedRig) {
		f.table = "columns: s string"
		f.Write("in", 0, "first")
		run := f.start(false)
		f.awaitCommitted(0, 1)
		f.setTopic("out", "max.message.bytes", "600")

		texts, rows := []string{}, []string{`{"s":"first"}`}
		for range 200 { // small, but too random for a batch of them to shrink
			text := rand.Text()
			texts, rows = append(texts, text), append(rows, `{"s":`+strconv.Quote(text)+`}`)
		}
		f.Write("in", 0, texts...)
		f.awaitCommitted(0, 201)
		run.stop()
		f.wantValues("out", rows...)
		f.wantValues("in.dlq")
	})
}

func TestARefusedWriteNamesItsInputAndTheRemedy(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		topic   string
		refusal *kerr.Error
		words   string
	}{
		{"out", kerr.TopicAuthorizationFailed, "grant this user WRITE"},
		{"in.dlq", kerr.TopicAuthorizationFailed, "grant this user WRITE"},
		{"in.dlq", kerr.InvalidTimestamp, "message.timestamp.after.max.ms"},
		{"in.dlq", kerr.InvalidRecord, "cleanup.policy"},
		{"in.dlq", kerr.RecordListTooLarge, "segment.bytes"},
	} {
		t.Run(test.topic+" "+test.refusal.Message, func(t *testing.T) {
			inBothDeliveries(t, func(t *testing.T, f *feedRig) {
				f.Write("in", 0, "0")
				run := f.start(false)
				kafkatest.Await(t, "a row", func() bool { return run.Messages() == 1 })
				refusal := f.failWrites(test.topic, test.refusal)
				f.Write("in", 0, "bad", "1")
				offset := map[string]string{"in.dlq": "1", "out": "2"}[test.topic]
				kafkatest.WantError(t, run.wait(), "writing to topic "+test.topic, "topic in partition 0 offset "+offset, test.refusal.Message, test.words)
				f.wantCommitted(1)

				refusal.Remove()
				f.runToEnd()
				f.wantDelivered("out", numberRows(2)...)
				f.wantDelivered("in.dlq", "bad")
			})
		})
	}
}

func TestAMessageOfManyLinesCutByACrash(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		const lines = 2000
		f.table, f.kafkaKeys = "columns: n int, framing: lines", ", instance: only"
		f.Create("out", 1, "max.message.bytes=2000") // so that its rows take many requests
		f.Write("in", 0, strings.Join(numberTexts(lines), "\n"))
		writes := 0
		stall := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "out", Err: kerr.NotEnoughReplicas, Count: -1,
			When: func(kmsg.Request) bool { writes++; return writes > 3 }})

		doomed := exec.CommandContext(t.Context(), "run-to-end", f.configFile())
		doomed.Stderr = kafkatest.NewLog(t)
		kafkatest.Must(t, doomed.Start())
		kafkatest.Await(t, "a stall", func() bool { return stall.Hits() > 0 })
		kafkatest.Must(t, doomed.Process.Kill())
		kafkatest.WantError(t, doomed.Wait(), "killed")
		if written := f.Count("out"); written == 0 || written >= lines {
			t.Fatalf("the crash came after %d of %d rows", written, lines)
		}
		f.wantCommitted(0)

		stall.Remove()
		f.runToEnd()
		f.wantDelivered("out", numberRows(lines)...)
		f.wantCommitted(1)
	})
}
