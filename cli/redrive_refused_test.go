package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestRedriveKeepsTheLettersWhoseRowsTheBrokerRefuses(t *testing.T) {
	f := newRedriveRig(t)
	// More of them than a sink takes before it blames the topic, and the good one last.
	f.Write("in", 0, append(slices.Repeat([]string{"666"}, 120), "300")...)
	f.spoil()
	rows := f.Refuse("out", kerr.InvalidRecord, func(r *kgo.Record) bool { return string(r.Value) == `{"n":666}` })
	// Nor does a new reason that is one byte too many stop it.
	f.Refuse("in.dlq", kerr.MessageTooLarge, func(r *kgo.Record) bool {
		return string(r.Headers[5].Value) == "7" && strings.Contains(string(r.Headers[0].Value), "INVALID_RECORD")
	})
	f.start("int", "redrive", "--require-all", "--log-values").wantExit(1, "redriven: 1 (rows: 1)", "still failing: 120", "INVALID_RECORD")
	f.wantRows("out", 300)

	rows.Remove()
	f.start("int", "redrive", "--require-all").wantExit(0, "redriven: 120 ")
	f.wantRows("out", append(slices.Repeat([]int{666}, 120), 300)...)
}

func TestRedriveCarriesTheOriginalTimeThatATopicWouldNotTake(t *testing.T) {
	f := newRedriveRig(t)
	f.Create("in.dlq", 1, "retention.ms=86400000")
	f.Create("out", 2, "retention.ms=-1", "message.timestamp.after.max.ms=3600000")
	now := time.UnixMilli(time.Now().UnixMilli())
	old, ahead := now.Add(-25*time.Hour), now.Add(2*time.Hour)
	stamped := append(letterHeaders("in"), kgo.RecordHeader{Key: "streamserde.timestamp", Value: fmt.Append(nil, ahead.UnixMilli())})
	f.Produce(&kgo.Record{Topic: "in.dlq", Value: []byte("70000"), Timestamp: old, Headers: letterHeaders("in")},
		&kgo.Record{Topic: "in.dlq", Value: []byte("2"), Headers: stamped}, &kgo.Record{Topic: "in.dlq", Value: []byte("1"), Headers: letterHeaders("in")})

	f.start("smallint", "redrive").wantExit(0, "redriven: 1 ", "still failing: 2")
	if kept := f.wantLetters("in.dlq", "70000", "2", "1", "70000", "2")[3]; kept.Timestamp.Before(now) {
		t.Errorf("the letter was written again with the time %v, which its topic deletes", kept.Timestamp)
	}
	f.pipelines = strings.Replace(f.pipelines, "out", "lenient", 1)
	f.Create("lenient", 1, "retention.ms=-1", "message.timestamp.after.max.ms=86400000")
	f.start("int", "redrive", "--require-all").wantExit(0)
	for i, r := range f.wantLetters("lenient", `{"n":70000}`, `{"n":2}`) {
		if want := []time.Time{old, ahead}[i]; !r.Timestamp.Equal(want) || len(r.Headers) > 0 {
			t.Errorf("%s has the time %v and the headers %s, want %v and none", r.Value, r.Timestamp, r.Headers, want)
		}
	}
}

func TestRedriveKeepsALetterWhoseRowWouldExpireAtOnce(t *testing.T) {
	f := newRedriveRig(t)
	f.Create("out", 2, "retention.ms=86400000")
	f.Write("in", 0, "2020-01-01 00:00:00")
	f.spoil()
	f.pipelines = "{name: p, from: {topic: in, table: t}, to: {topic: out, timestamp: n}}"
	f.start("timestamp", "redrive").wantExit(0, "redriven: 0 ", "still failing: 1")
	f.pipelines = strings.Replace(f.pipelines, "n}}", "n, expired: allow}}", 1)
	f.start("timestamp", "redrive").wantExit(0, "redriven: 1 (rows: 1, past the target's retention: 1)")
}
