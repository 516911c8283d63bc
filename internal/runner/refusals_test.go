package runner

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/sink"
)

func isPoison(r *kgo.Record) bool { return bytes.Contains(r.Value, []byte("poison")) }

// startPipelines runs the given tables and pipelines in place of the rig's own.
func (f *feedRig) startPipelines(body string, untilEnd bool) *feedRun {
	f.t.Helper()
	path := filepath.Join(f.t.TempDir(), "feeds.yaml")
	kafkatest.Must(f.t, os.WriteFile(path, fmt.Appendf(nil, "kafka: {brokers: [%q], group: g, delivery: %s}\n%s", f.ListenAddrs()[0], f.delivery, body), 0o600))
	return startInProcess(f.t, path, untilEnd, func(r *Runner) { r.refreshEvery, r.clientOptions = 100*time.Millisecond, f.clientOptions })
}

func (f *feedRig) runPipelines(body string) *feedRun {
	f.t.Helper()
	run := f.startPipelines(body, true)
	kafkatest.Must(f.t, run.wait())
	return run
}

func TestRefusedRecordsAreBadAndTheRestKeepTheirOrder(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.Create("out", 1)
		f.Refuse("out", kerr.InvalidRecord, isPoison)
		var messages, rows, letters, places []string
		for offset := range 4000 {
			var lines []string
			for record := 1; record <= 3; record++ {
				n := 3*offset + record
				line := fmt.Sprintf("%c|%d|good", "AB"[n%2], n)
				switch {
				case n%499 <= 1: // two in a row, from both pipelines
					line = strings.Replace(line, "good", "poison", 1)
				case n%701 == 0:
					line = strings.Replace(line, "|", "|x", 1)
				default:
					rows = append(rows, fmt.Sprintf(`{"n":%d,"s":"good"}`, n))
				}
				if lines = append(lines, line); n%499 <= 1 || n%701 == 0 {
					letters, places = append(letters, line), append(places, fmt.Sprint(offset, record))
				}
			}
			messages = append(messages, strings.Join(lines, "\n"))
		}
		f.Write("in", 0, messages...)
		lake := t.TempDir()

		run := f.runPipelines(fmt.Sprintf(`
tables: {t: {columns: 'kind string, n int, s string', framing: lines, properties: {field.delim: '|'}}, all: {columns: line string, framing: lines}}
pipelines:
- {name: a, from: {topic: in, table: t, match: {prefix: A}}, shape: {drop: [kind]}, to: {topic: out, key: kind}}
- {name: b, from: {topic: in, table: t, match: {prefix: B}}, shape: {drop: [kind]}, to: {topic: out}}
- {name: lake, from: {topic: in, table: all}, to: {directory: %q}}`, lake))

		f.wantValues("out", rows...)
		f.wantValues("in.dlq", letters...)
		for i, letter := range f.Read("in.dlq") {
			place := headerOf(letter, sink.HeaderOffset) + " " + headerOf(letter, sink.HeaderRecord)
			if reason := headerOf(letter, sink.HeaderError); place != places[i] || isPoison(letter) != strings.Contains(reason, "INVALID_RECORD") {
				t.Fatalf("the letter for %s has the headers %s", places[i], letter.Headers)
			}
		}
		a, b := run.meters["a"].Stats(), run.meters["b"].Stats()
		if a.Rows+b.Rows != int64(len(rows)) || a.Bad+b.Bad != int64(len(letters)) || a.BytesOut+b.BytesOut != int64(len(strings.Join(rows, ""))) {
			t.Errorf("for %d rows and %d letters, the counts are %+v and %+v", len(rows), len(letters), a, b)
		}
		files, _ := filepath.Glob(filepath.Join(lake, "[^._]*"))
		filed := 0
		for _, name := range files {
			text, err := os.ReadFile(name)
			kafkatest.Must(t, err)
			filed += bytes.Count(text, []byte("\n"))
		}
		if filed != 3*len(messages) {
			t.Errorf("the directory has %d rows of %d", filed, 3*len(messages))
		}
	})
}

func TestARefusedRecordIsSkippedOrStopsAtItsOffset(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		const body = "tables: {t: {columns: s string}}\npipelines: [{name: p, from: {topic: in, table: t}, to: {topic: out}, on_error: %s}]"
		f.Create("out", 1)
		f.Refuse("out", kerr.CorruptMessage, isPoison)
		f.Write("in", 0, "a", "b", "poison", "c")
		kafkatest.WantError(t, f.startPipelines(fmt.Sprintf(body, "stop"), true).wait(), "topic in partition 0 offset 2", "CORRUPT_MESSAGE")
		if slices.Contains(f.Values("out"), `{"s":"c"}`) {
			t.Error("a later row was written")
		}
		f.runPipelines(fmt.Sprintf(body, "skip")).log.Await("rows=3 tombstones=0 empty=0 bad=1")
		f.wantDelivered("out", `{"s":"a"}`, `{"s":"b"}`, `{"s":"c"}`)
	})
}

// words is a format in which one record gives several rows. It cannot be written.
type words struct{}

func init() {
	serde.Register(serde.Format{Name: "words", Compile: func(*serde.Table) (serde.Codec, error) { return words{}, nil }})
}

func (words) NewDecoder() serde.Decoder          { return words{} }
func (words) NewEncoder() (serde.Encoder, error) { return nil, errors.ErrUnsupported }

func (words) Decode(record []byte, rows *serde.Rows) error {
	for word := range bytes.FieldsSeq(record) {
		rows.Add().AppendText(word)
	}
	return nil
}

func TestATransactionWritesNoRowOfARefusedRecord(t *testing.T) {
	inBothDeliveries(t, func(_ *testing.T, f *feedRig) {
		f.Create("out", 1)
		f.Refuse("out", kerr.InvalidRecord, isPoison)
		const bad = "b poison"
		f.Write("in", 0, "a", bad, "c")
		run := f.runPipelines("tables: {t: {serde: words, columns: s string}}\npipelines: [{name: p, from: {topic: in, table: t}, to: {topic: out, key: s}}]")
		rows := []string{`{"s":"a"}`, `{"s":"b"}`, `{"s":"c"}`}
		if f.exactlyOnce() {
			rows = slices.Delete(rows, 1, 2)
		}
		f.wantValues("out", rows...)
		f.wantValues("in.dlq", bad)
		run.log.Await("rows=2 tombstones=0 empty=0 bad=1")
	})
}

func TestNoRunOfRefusedRecordsStopsTheStream(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.kafkaKeys, f.table = ", create_topics: false", "columns: s string" // so no bookmark is written either
		f.Create("out", 1)
		f.Refuse("out", kerr.InvalidRecord, isPoison)
		f.Write("in", 0, slices.Repeat([]string{"poison"}, 150)...)
		kafkatest.Must(t, f.runWith(into("out", ", on_error: skip")))
		f.wantCommitted(150)
	})
}

func TestTargetsThatCannotServeAreRefused(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		const body = "tables: {t: {columns: at timestamp}}\npipelines: [{name: p, from: {topic: in, table: t}, to: {topic: out, timestamp: at}}]"
		f.Create("out", 1, "message.timestamp.type=LogAppendTime")
		kafkatest.WantError(t, f.startPipelines(body, true).wait(), "to.timestamp", "message.timestamp.type=CreateTime")

		f.setTopic("out", "message.timestamp.type", "CreateTime")
		run := f.startPipelines(body, false)
		f.awaitCommitted(0, 0)
		f.setTopic("out", "max.message.bytes", "0")
		kafkatest.WantError(t, run.wait(), "topic out takes no message", "max.message.bytes")
	})
}

func TestATombstoneCannotFollowRowsWithOtherKeys(t *testing.T) {
	const body = "tables: {t: {columns: s string}}\npipelines: [{name: p, from: {topic: in, table: t}, to: {topic: out, key: s}}]"
	for policy, letters := range map[string]int{"delete": 0, "compact": 1} {
		t.Run(policy, func(t *testing.T) {
			inBothDeliveries(t, func(t *testing.T, f *feedRig) {
				f.Create("out", 1, "cleanup.policy="+policy)
				f.Produce(&kgo.Record{Topic: "in", Key: []byte("old"), Value: []byte("new")}, &kgo.Record{Topic: "in", Key: []byte("old")})
				run := f.runPipelines(body)
				f.wantValues("out", `{"s":"new"}`)
				got := f.Read("in.dlq")
				if len(got) != letters || letters > 0 && (got[0].Value != nil || string(got[0].Key) != "old") {
					t.Errorf("the dead letters are %v", got)
				}
				if counted := strings.Contains(run.log.String(), `"tombstones dropped" pipeline=p column="" count=1`); counted != (letters == 0) {
					t.Errorf("the tombstone is counted as dropped: %t", counted)
				}
			})
		})
	}
}
