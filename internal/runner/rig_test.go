package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// A feedRig is a cluster on which group "g" converts the numbers in topic "in" to
// rows in "out", with dead letters in "in.dlq". Its fields shape the next run.
type feedRig struct {
	*kafkatest.Cluster
	t        *testing.T
	delivery string

	table         string // the keys of the table
	kafkaKeys     string // more of them, each after a comma
	clientOptions []kgo.Opt
}

// inBothDeliveries runs a test in each mode, with "in" made of one partition.
func inBothDeliveries(t *testing.T, test func(*testing.T, *feedRig)) {
	t.Parallel()
	for _, delivery := range []string{"at_least_once", "exactly_once"} {
		t.Run(delivery, func(t *testing.T) {
			t.Parallel()
			f := &feedRig{Cluster: kafkatest.Start(t, kfake.GroupMinSessionTimeout(time.Second)), t: t, delivery: delivery, table: "columns: n int"}
			f.clientOptions = f.ClientOptions()
			f.Create("in", 1)
			test(t, f)
		})
	}
}

func (f *feedRig) exactlyOnce() bool { return f.delivery == "exactly_once" }

func (f *feedRig) configFile() string {
	path := filepath.Join(f.t.TempDir(), "feeds.yaml")
	kafkatest.Must(f.t, os.WriteFile(path, fmt.Appendf(nil, `
kafka: {brokers: [%q], group: g, delivery: %s%s}
tables: {numbers: {%s}}
pipelines: [{name: numbers, from: {topic: in, table: numbers}, to: {topic: out}}]`,
		f.ListenAddrs()[0], f.delivery, f.kafkaKeys, f.table), 0o600))
	return path
}

// A feedRun is a runner at work.
type feedRun struct {
	*Runner
	t      *testing.T
	log    *kafkatest.Log
	cancel context.CancelFunc
	ended  chan struct{}
	err    error
}

func (f *feedRig) start(untilEnd bool) *feedRun {
	f.t.Helper()
	return startInProcess(f.t, f.configFile(), untilEnd, func(r *Runner) { r.watchEvery, r.clientOptions = 100*time.Millisecond, f.clientOptions })
}

// startInProcess runs a config in this process, once adjust has seen its runner.
func startInProcess(t *testing.T, configFile string, untilEnd bool, adjust func(*Runner)) *feedRun {
	t.Helper()
	cfg, err := config.Load(configFile)
	kafkatest.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	r := &feedRun{t: t, log: kafkatest.NewLog(t), cancel: cancel, ended: make(chan struct{})}
	r.Runner = New(cfg, "test", untilEnd, r.log.Logger)
	adjust(r.Runner)
	go func() {
		defer close(r.ended)
		r.err = r.Run(ctx)
	}()
	t.Cleanup(func() { <-r.ended })
	return r
}

func (f *feedRig) runToEnd() *feedRun {
	f.t.Helper()
	r := f.start(true)
	kafkatest.Must(f.t, r.wait())
	return r
}

func (r *feedRun) wait() error {
	r.t.Helper()
	select {
	case <-r.ended:
	case <-time.After(kafkatest.Patience):
		r.t.Fatal("the run did not end")
	}
	return r.err
}

// stop wants a run that was still going, and then ends well.
func (r *feedRun) stop() {
	r.t.Helper()
	r.wantAlive()
	r.cancel()
	kafkatest.Must(r.t, r.wait())
}

func (r *feedRun) wantAlive() {
	r.t.Helper()
	select {
	case <-r.ended:
		r.t.Fatalf("the run has ended: %v", r.err)
	default:
	}
}

func (f *feedRig) awaitCommitted(partition int32, offset int) {
	f.t.Helper()
	kafkatest.Await(f.t, fmt.Sprint("a commit at ", offset), func() bool { return f.Committed("g", "in", partition) == int64(offset) })
}

func (f *feedRig) wantCommitted(offset int64) {
	f.t.Helper()
	if got := f.Committed("g", "in", 0); got != offset {
		f.t.Fatalf("the group is at %d, want %d", got, offset)
	}
}

func (f *feedRig) wantValues(topic string, want ...string) {
	f.t.Helper()
	if got := f.Values(topic); !slices.Equal(got, want) {
		f.t.Fatalf("%s holds %d messages, %.300v, want %d, %.300v", topic, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}

// wantDelivered is wantValues after a failure, when at-least-once delivery may repeat.
func (f *feedRig) wantDelivered(topic string, want ...string) {
	f.t.Helper()
	if f.exactlyOnce() {
		f.wantValues(topic, want...)
		return
	}
	seen := map[string]bool{}
	got := slices.DeleteFunc(f.Values(topic), func(value string) (repeat bool) {
		repeat, seen[value] = seen[value], true
		return repeat
	})
	if !slices.Equal(got, want) {
		f.t.Fatalf("less repeats, %s holds %d messages, %.300v, want %d", topic, len(got), fmt.Sprint(got), len(want))
	}
}

// failWrites answers every write to a topic with err, until the fault is removed.
func (f *feedRig) failWrites(topic string, err *kerr.Error) *kfake.FaultHandle {
	return f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: topic, Err: err, Count: -1})
}

func (f *feedRig) setTopic(topic, setting, value string) {
	f.t.Helper()
	answers, err := f.Admin.AlterTopicConfigs(f.t.Context(), []kadm.AlterConfig{{Name: setting, Value: &value}}, topic)
	kafkatest.Must(f.t, err)
	kafkatest.Must(f.t, answers[0].Err)
}

func (f *feedRig) addPartition(topic string) {
	f.t.Helper()
	answers, err := f.Admin.CreatePartitions(f.t.Context(), 1, topic)
	kafkatest.Must(f.t, err)
	kafkatest.Must(f.t, answers.Error())
	f.RenewProducer()
}

// numberTexts returns the inputs from 0 up to n, and numberRows what comes of them.
func numberTexts(n int) (texts []string) {
	for i := range n {
		texts = append(texts, strconv.Itoa(i))
	}
	return texts
}

func numberRows(n int) (rows []string) {
	for i := range n {
		rows = append(rows, fmt.Sprintf(`{"n":%d}`, i))
	}
	return rows
}

func headerOf(r *kgo.Record, key string) string {
	if i := slices.IndexFunc(r.Headers, func(h kgo.RecordHeader) bool { return h.Key == key }); i >= 0 {
		return string(r.Headers[i].Value)
	}
	return ""
}
