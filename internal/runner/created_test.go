package runner

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/fileconv"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/pipeline"
	_ "github.com/streamserde/streamserde/serde/orc"
	_ "github.com/streamserde/streamserde/serde/parquet"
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

func TestCompactionDropsNoRowOfAMessageThatHasSeveral(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"framing: lines", "serde: parquet", "serde: orc"} {
		t.Run(table, func(t *testing.T) {
			inBothDeliveries(t, func(t *testing.T, f *feedRig) {
				f.table += ", " + table
				kafkatest.Must(t, f.DeleteTopic("in"))
				f.Create("in", 1, "cleanup.policy=compact")
				several := f.fileOf(`{"n":1} {"n":2}`)
				f.Produce(&kgo.Record{Topic: "in", Key: []byte("a"), Value: several})
				f.runToEnd()
				f.Compact()
				f.wantValues("out", `{"n":1}`, `{"n":2}`)

				// A target that is compacted already takes only the messages that have one row.
				_, err := f.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact")}}, "out")
				kafkatest.Must(t, err)
				f.Produce(&kgo.Record{Topic: "in", Key: []byte("b"), Value: several}, &kgo.Record{Topic: "in", Key: []byte("c"), Value: f.fileOf(`{"n":3}`)})
				f.runToEnd()
				f.wantValues("out", `{"n":1}`, `{"n":2}`, `{"n":3}`)
				f.wantValues("in.dlq", string(several))
			})
		})
	}
}

// fileOf returns JSON rows, with spaces between them, as a file of the rig's table.
func (f *feedRig) fileOf(rows string) []byte {
	cfg, err := config.Load(f.configFile())
	kafkatest.Must(f.t, err)
	conversion, err := pipeline.NewConversion(nil, cfg.Table("numbers"), expr.Options{})
	kafkatest.Must(f.t, err)
	var file bytes.Buffer
	converter := fileconv.New(conversion, &file)
	kafkatest.Must(f.t, errors.Join(converter.Convert(strings.NewReader(strings.ReplaceAll(rows, " ", "\n")), nil), converter.Close()))
	return file.Bytes()
}
