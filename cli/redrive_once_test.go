package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// spoilAgain converts partition 0 from its start, as a run does after a crash before its commit.
func (f *redriveRig) spoilAgain() {
	f.t.Helper()
	var start kadm.Offsets
	start.AddOffset("in", 0, 0, -1)
	kafkatest.Must(f.t, f.Admin.CommitAllOffsets(f.t.Context(), f.group, start))
	f.spoil()
}

func (f *redriveRig) remake(topic string) {
	f.t.Helper()
	_, err := f.Admin.DeleteTopic(f.t.Context(), topic)
	kafkatest.Must(f.t, err)
	f.Create(topic, 2)
}

func TestRedriveWritesARepeatedLetterOnce(t *testing.T) {
	f := newRedriveRig(t)
	f.table = "framing: lines"
	f.Write("in", 0, "70000", "300\n300")
	f.spoil()
	f.spoilAgain()
	f.start("smallint", "redrive", "--dry-run").wantExit(0, "would be redriven: 2 ", "repeats of an earlier letter: 3", "still failing: 1")
	f.start("smallint", "redrive").wantExit(0, "redriven: 2 ", "repeats of an earlier letter: 3", "still failing: 1")
	f.wantRows("out", 300, 300)

	// Of these repeats, two are of letters that were redriven, and one of a letter that was kept.
	f.spoilAgain()
	f.start("int", "redrive", "--require-all").wantExit(0, "redriven: 1 ", "repeats of an earlier letter: 3")
	f.start("int", "redrive", "--require-all").wantExit(0, "redriven: 0 ")
	f.wantRows("out", 300, 300, 70000)

	// Another target has had none of them.
	f.remake("out")
	f.spoilAgain()
	f.spoilAgain()
	f.start("int", "redrive").wantExit(0, "redriven: 3 ")
	f.wantRows("out", 300, 300, 70000)
}

func TestRedriveTellsRepeatsFromLettersThatLookAlike(t *testing.T) {
	f := newRedriveRig(t)
	f.Create("in.dlq", 1)
	now := time.Now()
	letter := func(value string, at time.Time, more ...kgo.RecordHeader) {
		f.Produce(&kgo.Record{Topic: "in.dlq", Value: []byte(value), Timestamp: at, Headers: slices.Concat(letterHeaders("in"), more)})
	}
	letter("1", now) // equal lines, from a release that did not number them
	letter("1", now)
	whole := kgo.RecordHeader{Key: "streamserde.record", Value: []byte("0")}
	letter("2", now, whole) // one offset of a source that was made again, and again
	letter("2", now.Add(time.Second), whole)
	letter("3", now, whole)
	letter("4\n70000\n70000", now, whole)

	f.table = "framing: lines"
	f.start("smallint", "redrive").wantExit(0, "still failing: 2")
	f.start("int", "redrive").wantExit(0, "redriven: 2 ")
	f.wantRows("out", 1, 1, 2, 2, 3, 4, 70000, 70000)
}

func TestRedriveAfterThePipelineIsRenamed(t *testing.T) {
	f := newRedriveRig(t)
	f.Write("in", 0, "300")
	f.spoil()
	f.start("int", "redrive").wantExit(0, "redriven: 1")
	f.Write("in", 0, "301")
	f.spoil()
	f.pipelines = strings.Replace(f.pipelines, "name: p", "name: q", 1)
	f.Write("in", 0, "302")
	f.spoil()

	for range 2 { // the second time, the letter is behind the new name's mark
		f.start("int", "redrive", "--require-all").wantExit(1, "names that the config lacks: 1\n", "--formerly p")
	}
	f.start("int", "redrive", "--require-all", "--elsewhere=p").wantExit(0)
	f.start("int", "redrive", "--formerly=q").wantExit(2, "still has a pipeline q")
	f.start("int", "redrive", "--require-all", "--formerly=p").wantExit(0, "redriven: 1 ")
	f.start("int", "redrive", "--require-all").wantExit(0, "redriven: 0 ")
	f.wantRows("out", 300, 301, 302)
}

func TestRedriveGoesOnUnderAnotherGroupWithTheSameTarget(t *testing.T) {
	f := newRedriveRig(t)
	f.Write("in", 0, "300", "70000")
	f.spoil()
	f.start("smallint", "redrive").wantExit(0, "redriven: 1 ")
	f.group = "h"
	f.start("int", "redrive").wantExit(0, "redriven: 1 ")
	f.wantRows("out", 300, 70000)

	f.group, f.pipelines = "i", strings.Replace(f.pipelines, "out", "other", 1)
	f.start("int", "redrive").wantExit(0)
	f.wantRows("other", 300, 70000)
}

func TestRedriveCannotVouchForLettersBehindAnOpenTransaction(t *testing.T) {
	f := newRedriveRig(t)
	f.kafka = "transaction_timeout: 1s"
	f.Create("in.dlq", 1)
	other := f.Client(kgo.TransactionalID("other"))
	kafkatest.Must(t, other.BeginTransaction())
	kafkatest.Must(t, other.ProduceSync(t.Context(), &kgo.Record{Topic: "in.dlq"}).FirstErr())
	f.Write("in", 0, "300")
	f.spoil()
	f.start("int", "redrive", "--require-all").wantExit(1, "still open: topic in.dlq, partition 0, from offset 0")

	f.kafka = ""
	redrive := f.start("int", "redrive", "--require-all")
	redrive.log.Await("a transaction is open")
	kafkatest.Must(t, other.EndTransaction(t.Context(), kgo.TryAbort))
	redrive.wantExit(1, "as a transaction was open: 1")
}
