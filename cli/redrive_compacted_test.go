package cli

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func newCompactedRig(t *testing.T) *redriveRig {
	f := newRedriveRig(t)
	f.Create("out", 2, "cleanup.policy=compact")
	return f
}

// put writes KEY=VALUE pairs, each a while after the last. A key alone is a tombstone.
func (f *redriveRig) put(topic string, partition int32, pairs ...string) {
	f.t.Helper()
	for _, pair := range pairs {
		key, value, hasValue := strings.Cut(pair, "=")
		r := &kgo.Record{Topic: topic, Partition: partition, Key: []byte(key)}
		if hasValue {
			r.Value = []byte(value)
		}
		f.Produce(r)
		time.Sleep(2 * time.Millisecond)
	}
}

// wantLast takes the rows that compaction would leave, as KEY=N.
func (f *redriveRig) wantLast(pairs ...string) {
	f.t.Helper()
	got, want := map[string]string{}, map[string]string{}
	for _, r := range f.Read("out") {
		n, _, _ := strings.Cut(strings.TrimPrefix(string(r.Value), `{"n":`), ",")
		if got[string(r.Key)] = strings.TrimSuffix(n, "}"); r.Value == nil {
			delete(got, string(r.Key))
		}
	}
	for _, pair := range pairs {
		key, n, _ := strings.Cut(pair, "=")
		want[key] = n
	}
	if !maps.Equal(got, want) {
		f.t.Fatalf("the target holds %v, want %v", got, want)
	}
}

func TestRedriveLeavesACompactedTargetItsNewerRows(t *testing.T) {
	f := newCompactedRig(t)
	f.pipelines = "{name: p, from: {topic: in, table: t, ignore: {prefix: '#'}, match: {pattern: '^[^-]'}}, to: {topic: out}}, " +
		"{name: q, from: {topic: in, table: t, match: {prefix: '-'}}, to: {topic: out}}"
	f.put("in", 0, "deleted=300", "deleted", "newer=301", "newer=1", "alone=302", "ignored=303", "ignored=#", "shared=304", "shared=-1",
		"twice=305", "twice=306", "later=307", "later=70000", "inverted=70001", "inverted=308")
	f.spoil()
	f.start("smallint", "redrive", "-p", "p").wantExit(0, "redriven: 5 (rows: 5)", "superseded by a later message: 4", "still failing: 2")
	f.wantLast("newer=1", "alone=302", "ignored=303", "shared=-1", "twice=306", "later=307", "inverted=308")
	f.start("int", "redrive", "-p", "p", "--require-all").wantExit(0, "redriven: 1 ", "superseded by a later message: 1")
	f.wantLast("newer=1", "alone=302", "ignored=303", "shared=-1", "twice=306", "later=70000", "inverted=308")
}

func TestRedriveKnowsANewerRowThatTheMendedTableRefuses(t *testing.T) {
	f := newCompactedRig(t)
	f.put("in", 0, "k=true", "k=7")
	f.spoil()
	f.start("boolean", "redrive").wantExit(0, "superseded by a later message: 1")
	f.wantLast("k=7")
}

func TestRedriveFindsAColumnsKeyInAnyPartitionOrLine(t *testing.T) {
	f := newCompactedRig(t)
	f.pipelines, f.table = "{name: p, from: {topic: in, table: t}, to: {topic: out, key: id}}", "serde: csv, framing: lines"
	f.put("in", 1, "x=1,older")
	f.put("in", 0, "x=300,older", "x=301,moved", "x=302,alone", "x=303,line\n2,line\n3,last\n304,last")
	f.put("in", 1, "y=4,moved")
	f.start("tinyint, id string", "run", "--until-end").wantExit(0)
	f.Produce(&kgo.Record{Topic: "in.dlq", Value: []byte("5,stray"), Headers: letterHeaders("in")}) // from an offset that the source lacks
	f.start("int, id string", "redrive").wantExit(0, "redriven: 3 ", "superseded by a later message: 2", "1  may be superseded")
	f.wantLast("older=300", "moved=4", "alone=302", "line=2", "last=304")
}

func TestRedriveWithholdsOnlyTheSupersededRowsOfALetter(t *testing.T) {
	f := newCompactedRig(t)
	f.pipelines, f.table = "{name: p, from: {topic: in, table: t}, to: {topic: out, key: id}}", "serde: csv"
	f.put("in", 0, "x=1,a\n2,b\n3,c", "x=4,b")
	f.start("int, id string", "run", "--until-end").wantExit(0)
	f.table += ", framing: lines"
	f.start("int, id string", "redrive").wantExit(0, "redriven: 1 (rows: 2)", "left out of the redriven letters: 1")
	f.wantLast("a=1", "b=4", "c=3")
}

func TestRedriveDropsALetterWhoseOriginalIsCompactedAway(t *testing.T) {
	f := newRedriveRig(t)
	f.Create("log", 1, "cleanup.policy=compact", "delete.retention.ms=0")
	f.pipelines = strings.Replace(f.pipelines, "topic: in", "topic: log", 1)
	f.put("log", 0, "gone=300", "gone", "kept=301", "end=1")
	f.spoil()
	f.Compact()
	if left := f.Values("log"); len(left) != 2 {
		t.Fatalf("compaction left %q", left)
	}
	f.start("int", "redrive", "--require-all").wantExit(0, "redriven: 1 ", "superseded by a later message: 1")
	f.wantLast("kept=301", "end=1")
}

func TestRedriveKeepsALetterThatTheSourceCannotVouchFor(t *testing.T) {
	f := newCompactedRig(t)
	f.put("in", 0, "unknown=300", "newer=301", "filler=1", "newer=2", "known=302")
	f.spoil()
	denial := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "in", Err: kerr.TopicAuthorizationFailed, Count: -1})
	f.start("int", "redrive", "--require-all").wantExit(1, "redriven: 0 ", "still failing: 3", "reading topic in", "grant Read")
	denial.Remove()

	var before kadm.Offsets
	before.AddOffset("in", 0, 3, -1)
	_, err := f.Admin.DeleteRecords(t.Context(), before)
	kafkatest.Must(t, err)
	f.start("int", "redrive", "--require-all").wantExit(1, "redriven: 1 ", "superseded by a later message: 1", "still failing: 1", "--assume-latest")
	f.wantLast("filler=1", "newer=2", "known=302")
	f.start("int", "redrive", "--require-all", "--assume-latest").wantExit(0, "redriven: 1 ")
	f.wantLast("filler=1", "newer=2", "known=302", "unknown=300")
}

func TestRedriveRestoresARowThatRunWroteMeanwhile(t *testing.T) {
	f := newCompactedRig(t)
	f.put("in", 0, "changed=300", "deleted=301", "alone=302")
	f.spoil()
	stall := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Group: "g.redrive.p", Err: kerr.CoordinatorLoadInProgress, Count: -1})
	redrive := f.start("int", "redrive")
	kafkatest.Await(t, "the redrive to have read the source", func() bool { return stall.Hits() > 0 })
	f.put("in", 0, "changed=1", "changed=2", "deleted", "other=3")
	f.spoil()
	stall.Remove()
	redrive.wantExit(0, "redriven: 3 ", "were written again: 2")
	f.wantLast("changed=2", "alone=302", "other=3")
}
