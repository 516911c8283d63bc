package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/consumer"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// into returns a pipeline from "in" to a topic, named as that is, with more keys after commas.
func into(topic, more string) string {
	return fmt.Sprintf("{name: %s, from: {topic: in, table: numbers}, to: {topic: %[1]s}%s}", topic, more)
}

// startWith starts a run of other pipelines than the rig's own.
func (f *feedRig) startWith(untilEnd bool, ifLost consumer.IfLost, pipelines ...string) *feedRun {
	f.t.Helper()
	path := filepath.Join(f.t.TempDir(), "feeds.yaml")
	kafkatest.Must(f.t, os.WriteFile(path, fmt.Appendf(nil, "kafka: {brokers: [%q], group: g, delivery: %s%s}\ntables: {numbers: {%s}}\npipelines: [%s]",
		f.ListenAddrs()[0], f.delivery, f.kafkaKeys, f.table, strings.Join(pipelines, ", ")), 0o600))
	return startInProcess(f.t, path, untilEnd, func(r *Runner) { r.IfLost, r.clientOptions = ifLost, f.clientOptions })
}

func (f *feedRig) runWith(pipelines ...string) error {
	f.t.Helper()
	return f.startWith(true, consumer.Refuse, pipelines...).wait()
}

func (f *feedRig) deleteGroup() {
	f.t.Helper()
	answer, err := f.Admin.DeleteGroup(f.t.Context(), "g")
	kafkatest.Must(f.t, err)
	kafkatest.Must(f.t, answer.Err)
}

func (f *feedRig) setOffset(group string, offset int64, metadata string) {
	f.t.Helper()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: "in", At: offset, LeaderEpoch: -1, Metadata: metadata})
	kafkatest.Must(f.t, f.Admin.CommitAllOffsets(f.t.Context(), group, offsets))
}

func TestATargetDoesNotStartPastWhatItNeverGot(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.Write("in", 0, "0", "1")
		kafkatest.Must(t, f.runWith(into("a", "")))
		f.Write("in", 0, "2")
		kafkatest.WantError(t, f.runWith(into("b", "")), "read topic in for a,", "reads it for b,", "kafka.group of its own", "start: group")
		kafkatest.WantError(t, f.runWith(into("a", ""), into("b", "")), "reads it for a and b, so b would lack")
		if f.wantCommitted(2); len(f.PartitionInfos("b")) > 0 {
			t.Error("the refused target was created")
		}

		kafkatest.Must(t, f.runWith(into("a", ""), into("b", ", start: group")))
		f.Write("in", 0, "3")
		kafkatest.Must(t, f.runWith(into("a", ""), into("b", ""))) // it is served from then on
		f.wantValues("a", numberRows(4)...)
		f.wantValues("b", numberRows(4)[2:]...)

		f.Write("in", 0, "4")
		kafkatest.Must(t, f.runWith(strings.Replace(into("a", ", dead_letter: other"), "name: a", "name: renamed", 1)))
		f.wantValues("a", numberRows(5)...)
		kafkatest.WantError(t, f.runWith(into("a", ""), into("b", "")), "so b would lack")
	})
}

func TestOffsetsThatNameNoTargetsAreAdopted(t *testing.T) {
	for name, metadata := range map[string]string{"a reset": "", "an older version": "streamserde-0b1c", "an older writer of files": `{"streamserde":1}`} {
		t.Run(name, func(t *testing.T) {
			inBothDeliveries(t, func(t *testing.T, f *feedRig) {
				f.Write("in", 0, "0", "1")
				kafkatest.Must(t, f.runWith(into("a", "")))
				f.setOffset("g", 1, metadata)
				kafkatest.Must(t, f.runWith(into("b", "")))
				f.wantValues("b", `{"n":1}`)
				kafkatest.WantError(t, f.runWith(into("a", "")), "so a would lack")
			})
		})
	}
}

func TestOfTwoConfigsThatStartTogetherOneGetsAll(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.addPartition("in")
		f.Write("in", 0, "0")
		f.Write("in", 1, "1")
		// Neither finds a commit before it joins.
		held := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetFetch}, Err: kerr.GroupIDNotFound, Count: -1})
		joins := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.CoordinatorLoadInProgress, Count: -1})
		runs := map[string]*feedRun{}
		for _, topic := range []string{"a", "b"} {
			runs[topic] = f.startWith(false, consumer.Refuse, into(topic, ""))
			runs[topic].log.Await("pipeline ready")
		}
		held.Remove()
		joins.Remove()

		winner, loser := "a", "b"
		select {
		case <-runs["a"].ended:
			winner, loser = loser, winner
		case <-runs["b"].ended:
		case <-time.After(kafkatest.Patience):
		}
		kafkatest.WantError(t, runs[loser].wait(), "so "+loser+" would lack")
		kafkatest.Await(t, "both rows", func() bool { return len(f.Values(winner)) == 2 })
		runs[winner].stop()
		f.wantValues(loser)
	})
}

func TestAPipelineIsRolledOutWhileItsInstanceStillRuns(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.addPartition("in")
		old := f.startWith(false, consumer.Refuse, into("a", ""), into("b", ""))
		old.log.Await("partition=1")
		later := f.startWith(false, consumer.Refuse, into("a", ""))
		later.log.Await("reading partition")
		f.Write("in", 0, "0")
		f.Write("in", 1, "1")
		f.awaitCommitted(0, 1)
		f.awaitCommitted(1, 1)
		later.stop()

		old.log.Await("has read messages without this target")
		old.stop()
		kafkatest.WantError(t, f.runWith(into("a", ""), into("b", "")), "so b would lack")
		if rows := f.Values("a"); len(rows) != 2 {
			t.Errorf("the target of both has %q", rows)
		}
	})
}

func TestManyLongTargetsFitACommit(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		var pipelines []string
		for i := range 20 {
			pipelines = append(pipelines, into(fmt.Sprint(strings.Repeat("t", 240), i), ""))
		}
		kafkatest.Must(t, f.runWith(pipelines[1:]...))
		offsets, err := f.Admin.FetchOffsets(t.Context(), "g")
		kafkatest.Must(t, err)
		if size := len(offsets["in"][0].Metadata); size > 4096 {
			t.Errorf("the metadata takes %d bytes", size)
		}
		kafkatest.WantError(t, f.runWith(pipelines...), "t0 would lack")
		kafkatest.Must(t, f.runWith(pipelines[1]))
	})
}

func TestLostOffsetsAreNoticed(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.kafkaKeys = ", start: latest"
		pipeline := into("out", "")
		f.Write("in", 0, "-1")
		kafkatest.Must(t, f.runWith(pipeline))
		f.Write("in", 0, "0")
		kafkatest.Must(t, f.runWith(pipeline))
		f.deleteGroup()
		f.Write("in", 0, "1")
		f.addPartition("in")
		f.Write("in", 1, "2")

		for range 2 { // a supervisor's restart changes nothing
			kafkatest.WantError(t, f.runWith(pipeline), "group g has read topic in before", "--resume", "--start-afresh")
		}
		kafkatest.WantError(t, f.startWith(true, consumer.Resume, into("other", "")).wait(), "so other would lack")
		kafkatest.Must(t, f.startWith(true, consumer.Resume, pipeline).wait())
		if got := slices.Sorted(slices.Values(f.Values("out"))); !slices.Equal(got, numberRows(3)) {
			t.Fatalf("the rows are %q", got)
		}

		f.deleteGroup()
		f.Write("in", 0, "3")
		kafkatest.Must(t, f.startWith(true, consumer.StartAfresh, pipeline).wait())
		if f.wantCommitted(4); len(f.Values("out")) != 3 {
			t.Error("it did not start at the latest")
		}
	})
}

func TestAStrayMessageDoesNotHideABookmark(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		pipeline := into("out", "")
		f.Write("in", 0, "0")
		kafkatest.Must(t, f.runWith(pipeline))
		f.deleteGroup()
		f.Write("in", 0, "1")
		bookmark := f.Read("__g-offsets")[0]
		for _, value := range [][]byte{[]byte("junk"), nil} {
			f.Produce(&kgo.Record{Topic: bookmark.Topic, Key: bookmark.Key, Value: value})
			kafkatest.WantError(t, f.runWith(pipeline), "group g has read topic in before")
		}
		kafkatest.Must(t, f.startWith(true, consumer.Resume, pipeline).wait())
		f.wantValues("out", numberRows(2)...)
	})
}

func TestASourceThatIsMadeAgainStartsAfresh(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.Write("in", 0, "0")
		f.runToEnd()
		_, err := f.Admin.DeleteTopic(t.Context(), "in")
		kafkatest.Must(t, err)
		f.deleteGroup()
		f.Create("in", 1)
		f.RenewProducer()
		f.Write("in", 0, "1")
		f.runToEnd()
		f.wantValues("out", numberRows(2)...)
	})
}

func TestWithNoCopyOfTheOffsetsAWrittenTargetIsTheSign(t *testing.T) {
	inBothDeliveries(t, func(t *testing.T, f *feedRig) {
		f.kafkaKeys = ", create_topics: false"
		f.Create("out", 1)
		f.Create("in.dlq", 1)
		f.Write("in", 0, "0")
		f.runToEnd()
		f.runToEnd()
		f.deleteGroup()
		kafkatest.WantError(t, f.runWith(into("out", "")), "topic out has been written before", "--start-afresh", "--resume", "__g-offsets")
		kafkatest.Must(t, f.startWith(true, consumer.StartAfresh, into("out", "")).wait())
		f.wantValues("out", `{"n":0}`, `{"n":0}`)
	})
}

func TestWhatIsNewToASourceIsReadFromItsBeginning(t *testing.T) {
	for _, start := range []string{"latest", "2200-01-01T00:00:00Z"} {
		t.Run(start, func(t *testing.T) {
			inBothDeliveries(t, func(t *testing.T, f *feedRig) {
				f.kafkaKeys = ", start: " + start
				pipeline := `{name: p, from: {pattern: "in[0-9]?", table: numbers}, to: {topic: out}}`
				f.Write("in", 0, "-1")
				kafkatest.Must(t, f.runWith(pipeline))
				f.addPartition("in")
				f.Write("in", 1, "0")
				f.Create("in2", 1)
				f.Write("in2", 0, "0")
				kafkatest.Must(t, f.runWith(pipeline))
				f.wantValues("out", `{"n":0}`, `{"n":0}`)

				f.deleteGroup()
				f.Create("in3", 1)
				f.Write("in3", 0, "0")
				kafkatest.Must(t, f.startWith(true, consumer.Resume, pipeline).wait())
				f.wantValues("out", `{"n":0}`, `{"n":0}`, `{"n":0}`)
			})
		})
	}
}

func TestResumingFinishesTheFilesOfTheLastCommit(t *testing.T) {
	inBothLakes(t, func(t *testing.T, l *lakeRig) {
		l.more = copyToTopic
		l.feed("1", "2")
		l.stopBeforeRename()
		l.deleteGroup()
		l.feed("3")
		kafkatest.WantError(t, l.start(true).wait(), "--resume")
		resumed := startInProcess(t, l.configFile(), true, func(r *Runner) { r.IfLost, r.clientOptions = consumer.Resume, l.clientOptions })
		kafkatest.Must(t, resumed.wait())
		l.wantRows(leapFiles, "1", "2", "3")
		l.wantValues("out", `{"n":1}`, `{"n":2}`, `{"n":3}`)
	})
}

func TestABatchUnderAnEarlierGroupsNameStopsTheRun(t *testing.T) {
	inBothLakes(t, func(t *testing.T, l *lakeRig) {
		l.feed("1", "2")
		l.stopBeforeRename()
		l.feed("3")
		l.group = "renamed"
		l.setOffset("renamed", 2, "")
		kafkatest.WantError(t, l.start(true).wait(), "only copy", "of group g and pipeline lake has offsets 0 to 1", ".publish")

		batches, _ := filepath.Glob(filepath.Join(l.home, "lake/.streamserde/v1/*/*"))
		kafkatest.Must(t, os.WriteFile(filepath.Join(batches[0], ".publish"), nil, 0o600))
		l.runToEnd()
		l.wantRows(leapFiles, "1", "2", "3")
	})
}

func TestABatchInAnEarlierDirectoryIsReported(t *testing.T) {
	inBothLakes(t, func(t *testing.T, l *lakeRig) {
		l.feed("1")
		l.stopBeforeRename()
		l.to = "directory: pond"
		r := l.start(true)
		kafkatest.WantError(t, r.wait(), "for "+filepath.Join(l.home, "lake"), "for "+filepath.Join(l.home, "pond"))
		r.log.Await("found a hidden batch under an earlier name")
		r.log.Await(filepath.Join(l.home, "lake", ".streamserde"))
	})
}
