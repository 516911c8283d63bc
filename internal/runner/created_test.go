package runner

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafkatest"
)

func TestAPatternIntoOneTopicKeepsTheRowsOfALaterSource(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t)
	path := filepath.Join(t.TempDir(), "c.yaml")
	kafkatest.Must(t, os.WriteFile(path, []byte(`
kafka: {brokers: [`+strconv.Quote(cluster.ListenAddrs()[0])+`], group: g}
tables: {numbers: {columns: n int}}
pipelines: [{name: all, from: {pattern: 'in\..*', table: numbers}, to: {topic: out}}]`), 0o600))
	add := func(topic, policy string) {
		cluster.Create(topic, 1, "cleanup.policy="+policy)
		for range 3 {
			cluster.Produce(&kgo.Record{Topic: topic, Key: []byte("k"), Value: []byte("1")})
		}
		kafkatest.Must(t, startInProcess(t, path, true, func(r *Runner) { r.clientOptions = cluster.ClientOptions() }).wait())
	}
	add("in.state", "compact")
	add("in.events", "delete")
	cluster.Compact()
	if rows := cluster.Values("out"); len(rows) != 6 {
		t.Errorf("%d of 6 rows remain", len(rows))
	}
}
