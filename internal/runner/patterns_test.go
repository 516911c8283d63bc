package runner

import (
	"context"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func patternRunner(t *testing.T, cluster *kafkatest.Cluster, delivery string, untilEnd bool) (*Runner, *kafkatest.Log) {
	t.Helper()
	cfg, err := config.LoadFS(fstest.MapFS{"c.yaml": {Data: []byte(`
kafka: {group: g, start: latest, delivery: ` + delivery + `}
tables: {numbers: {columns: n int}}
pipelines: [{name: logs, from: {pattern: 'logs\..*', table: numbers}, to: {topic: $0.json}}]`)}}, "c.yaml")
	kafkatest.Must(t, err)
	cfg.Kafka.Brokers = cluster.ListenAddrs()
	log := kafkatest.NewLog(t)
	r := New(cfg, "test", untilEnd, log.Logger)
	r.refreshEvery /= 50
	r.watchEvery /= 10
	return r, log
}

func TestAPatternTakesNewTopicsWholeAndNeverOurOwn(t *testing.T) {
	t.Parallel()
	for _, delivery := range []string{"at_least_once", "exactly_once"} {
		t.Run(delivery, func(t *testing.T) {
			t.Parallel()
			cluster := kafkatest.Start(t)
			cluster.Create("catalogs.a", 1)
			r, log := patternRunner(t, cluster, delivery, false)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			ended := make(chan error, 1)
			go func() { ended <- r.Run(ctx) }()
			log.Await("no topic matches")
			kafkatest.Await(t, "the wait to be known", func() bool {
				wait := r.waitingFor.Load()
				return wait != nil && wait.For == "a topic that matches"
			})

			add := func(topic string) {
				cluster.Create(topic, 1)
				cluster.Write(topic, 0, "1", "x")
				kafkatest.Await(t, topic, func() bool { return cluster.Committed("g", topic, 0) == 2 })
			}
			add("logs.a")
			if wait := r.waitingFor.Load(); wait != nil {
				t.Errorf("a run at work waits for %s", wait.For)
			}
			add("logs.b")
			kafkatest.Must(t, cluster.DeleteTopic("logs.a"))
			log.Await("a topic that matched has been deleted")
			add("logs.c")
			stop()
			kafkatest.Must(t, <-ended)

			for _, topic := range []string{"logs.a", "logs.b", "logs.c"} {
				if rows, letters := cluster.Values(topic+".json"), cluster.Values(topic+".dlq"); !slices.Equal(rows, []string{`{"n":1}`}) || !slices.Equal(letters, []string{"x"}) {
					t.Errorf("%s gave rows %q and dead letters %q", topic, rows, letters)
				}
			}
			if got := r.Messages(); got != 6 {
				t.Errorf("%d messages were read, want 6", got)
			}
		})
	}
}

func TestAMatchThatIsMadeAgainIsReadFromItsBeginning(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t)
	cluster.Create("logs.a", 1)
	cluster.Create("logs.b", 1)
	cluster.Write("logs.a", 0, "1", "2") // which start: latest passes over
	r, log := patternRunner(t, cluster, "at_least_once", false)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- r.Run(ctx) }()
	kafkatest.Await(t, "the start", func() bool { return cluster.Committed("g", "logs.a", 0) == 2 })

	kafkatest.Must(t, cluster.DeleteTopic("logs.a"))
	log.Await("a topic that matched has been deleted")
	cluster.Write("logs.b", 0, "0")
	kafkatest.Await(t, "the next session", func() bool { return r.Messages() == 1 })
	cluster.Create("logs.a", 1)
	renewed := cluster.Client(kgo.DefaultProduceTopic("logs.a"))
	kafkatest.Must(t, renewed.ProduceSync(ctx, kgo.StringRecord("3"), kgo.StringRecord("4"), kgo.StringRecord("5")).FirstErr())
	kafkatest.Await(t, "the new topic", func() bool { return len(ended) > 0 || cluster.Committed("g", "logs.a", 0) == 3 })
	stop()
	kafkatest.Must(t, <-ended)
	if rows := cluster.Values("logs.a.json"); !slices.Equal(rows, []string{`{"n":3}`, `{"n":4}`, `{"n":5}`}) {
		t.Errorf("the rows are %q", rows)
	}
}

func TestUntilEndFailsWhereNoTopicMatches(t *testing.T) {
	t.Parallel()
	r, _ := patternRunner(t, kafkatest.Start(t), "at_least_once", true)
	kafkatest.WantError(t, r.Run(t.Context()), "no topic matches")
}
