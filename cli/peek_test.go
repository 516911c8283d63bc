package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// TestPeekScripts runs testdata/peek/*.txtar, each with a broker at $BROKERS.
// "fill TOPIC FILE" makes a topic of two partitions, with a message for each line of
// "PARTITION KEY VALUE". Values have Go's escapes, - is null, and they are a minute apart.
func TestPeekScripts(t *testing.T) {
	t.Parallel()
	type clusterKey struct{}
	fill := func(ts *testscript.TestScript, _ bool, args []string) {
		cluster := ts.Value(clusterKey{}).(*kafkatest.Cluster)
		cluster.Create(args[0], 2, "retention.ms=-1")
		unescape := func(text string) []byte {
			if text == "-" {
				return nil
			}
			text, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
			ts.Check(err)
			return []byte(text)
		}
		at := time.Date(2024, 2, 29, 13, 0, 0, 0, time.UTC)
		for line := range strings.Lines(ts.ReadFile(args[1])) {
			fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
			cluster.Produce(&kgo.Record{Topic: args[0], Partition: int32(fields[0][0] - '0'), Key: unescape(fields[1]), Value: unescape(fields[2]), Timestamp: at})
			at = at.Add(time.Minute)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/peek",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": wantStatus, "fill": fill},
		Setup: func(env *testscript.Env) error {
			cluster := kafkatest.Start(env.T().(testing.TB))
			env.Values[clusterKey{}] = cluster
			env.Setenv("BROKERS", cluster.ListenAddrs()[0])
			return nil
		},
	})
}

func TestPeekLogsInAsRunDoes(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", "secret"))
	cluster.Create("t", 1)
	producer := cluster.Client(kgo.SASL(plain.Auth{User: "ann", Pass: "secret"}.AsMechanism()))
	kafkatest.Must(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: []byte("7")}).FirstErr())
	for password, want := range map[string]string{"secret": `{"n":7}` + "\n", "wrong": ""} {
		path := filepath.Join(t.TempDir(), "t.yaml")
		config := "kafka: {sasl: {mechanism: plain, username: ann, password_file: " + path + ".password}}\ntables: {t: {columns: n int}}"
		kafkatest.Must(t, os.WriteFile(path, []byte(config), 0o600))
		kafkatest.Must(t, os.WriteFile(path+".password", []byte(password), 0o600))
		var stdout, stderr strings.Builder
		root := newRootCommand()
		root.SetOut(&stdout)
		root.SetErr(&stderr)
		root.SetArgs([]string{"peek", "-c", path, "--topic", "t", "--brokers", cluster.ListenAddrs()[0]})
		if status := execute(root); stdout.String() != want || (status == exitFailure) != (want == "") {
			t.Errorf("with the password %s: status %d, %q, %s", password, status, &stdout, &stderr)
		}
	}
}

func TestParseMoment(t *testing.T) {
	now := time.Date(2024, 3, 2, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2024-02-29": "2024-02-29 00:00:00", "2024-02-29 13:05": "2024-02-29 13:05:00", "2024-02-29T13:05:07.25+02:00": "2024-02-29 11:05:07",
		"1h30m": "2024-03-02 10:30:00", "-15m": "2024-03-02 11:45:00", "2d": "2024-02-29 12:00:00", "1960-01-01": "0001-01-01 00:00:00",
		"0": "", "17": "", "d": "", "2024-02-30": "", "yesterday": "",
	} {
		got, err := parseTimeOrAge(text, now)
		if (err != nil) != (want == "") || err == nil && got.UTC().Format(time.DateTime) != want {
			t.Errorf("%s: got %v, %v; want %q", text, got, err, want)
		}
	}
}
