package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

const monitoredConfig = `
kafka: {group: g, delivery: %s}
metrics: {listen: %q, stall_timeout: 1s}
tables:
  strict: {columns: "n int, m map<string,int>", properties: {field.delim: ",", mapkey.delim: ":", unread: x}}
  lenient: {columns: "n int, m map<string,int>", properties: {field.delim: ",", mapkey.delim: ":"}, mode: hive}
pipelines:
  - {name: strict, from: {topic: in, table: strict}, to: {topic: out}}
  - {name: lenient, from: {topic: in, table: lenient}, to: {topic: loose}, on_error: skip}
`

// startRunOn is startRun for another config.
func startRunOn(t *testing.T, config string, args ...string) *process {
	t.Helper()
	path := filepath.Join(t.TempDir(), "other.yaml")
	kafkatest.Must(t, os.WriteFile(path, []byte(config), 0o600))
	return startRun(t, append(args, "-c", path)...)
}

// awaitPage waits until the process answers with a status and all the words.
func (p *process) awaitPage(path string, status int, words ...string) (page string) {
	p.t.Helper()
	p.log.Await("serving /metrics")
	address := regexp.MustCompile(`listen\W+([\d.:]+)`).FindStringSubmatch(p.log.String())[1]
	defer func() {
		if p.t.Failed() {
			p.t.Log(page)
		}
	}()
	kafkatest.Await(p.t, fmt.Sprintf("%s to answer %d with %q", path, status, words), func() bool {
		response, err := http.Get("http://" + address + path)
		kafkatest.Must(p.t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		kafkatest.Must(p.t, err)
		page = string(body)
		for _, word := range words {
			if !strings.Contains(page, word) {
				return false
			}
		}
		return response.StatusCode == status
	})
	return page
}

func TestMetricsCountWhatWasDelivered(t *testing.T) {
	t.Parallel()
	for _, delivery := range []string{"at_least_once", "exactly_once"} {
		t.Run(delivery, func(t *testing.T) {
			cluster, brokers := numbersCluster(t)
			values := []string{"1,a:1", "\x1b[2J\u009b,a:1", "3", ""}
			for i := range 20 { // each with a path of its own, which must not become a label
				values = append(values, fmt.Sprintf("4,\x07%02d:x", i))
			}
			cluster.Write("in", 0, values...)
			run := startRunOn(t, fmt.Sprintf(monitoredConfig, delivery, "127.0.0.1:0"), brokers, "--log-format=json")
			page := run.awaitPage("/metrics", 200,
				`_input_messages_total{pipeline="strict"} 24`+"\n",
				`_input_bytes_total{pipeline="strict"} 156`+"\n",
				`_output_rows_total{pipeline="strict"} 1`+"\n",
				`_output_bytes_total{pipeline="strict"} 19`+"\n",
				`_empty_records_total{pipeline="strict"} 1`+"\n",
				`_dead_letters_total{pipeline="strict"} 22`+"\n",
				`_skipped_records_total{pipeline="lenient"} 0`+"\n",
				`_unlogged_records_total{pipeline="strict"} 12`+"\n",
				`_bad_records_total{column="n",kind="value",pipeline="strict"} 1`+"\n",
				`_bad_records_total{column="m",kind="fields",pipeline="strict"} 1`+"\n",
				`_bad_records_total{column="m",kind="value",pipeline="strict"} 20`+"\n",
				`_changed_values_total{column="n",kind="nulled",pipeline="lenient"} 1`+"\n",
				`_changed_values_total{column="m",kind="nulled",pipeline="lenient"} 22`+"\n",
				`_lag_offsets{partition="0",topic="in"} 0`+"\n",
				"_aborts_total 0\n", "_rebalances_total 1\n", "_assigned_partitions 1\n", "_ready 1\n")
			if strings.Contains(page, "_commits_total 0\n") {
				t.Error("no commit is counted")
			}
			if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
				t.Errorf("Prometheus's linter says %v, %v", problems, err)
			}
			kafkatest.Must(t, run.Process.Signal(syscall.SIGTERM))
			run.wantExit(0, "unread", `"bad":22,"unlogged":12`)
			run.wantOnlyJSON()
		})
	}
}

func (p *process) wantOnlyJSON() {
	p.t.Helper()
	for line := range strings.SplitSeq(strings.TrimSuffix(p.log.String(), "\n"), "\n") {
		if !json.Valid([]byte(line)) || strings.ContainsFunc(line, unicode.IsControl) {
			p.t.Errorf("not a line of printable JSON: %q", line)
		}
	}
}

func TestHealthThroughAStallAndAnOutage(t *testing.T) {
	cluster, brokers := numbersCluster(t)
	run := startRunOn(t, fmt.Sprintf(monitoredConfig, "at_least_once", "127.0.0.1:0"), brokers)
	run.awaitPage("/readyz", 200, "partitions 1, lag 0")

	stall := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "out", Err: kerr.NotEnoughReplicas, Count: -1})
	cluster.Write("in", 0, "1,a:1")
	kafkatest.Await(t, "a write", func() bool { return stall.Hits() > 0 })
	run.awaitPage("/healthz", 503, "stalled")
	run.awaitPage("/readyz", 503, "stalled")
	run.awaitPage("/metrics", 200, `_lag_offsets{partition="0",topic="in"} 1`, `_output_rows_total{pipeline="strict"} 0`)

	cluster.Close()
	run.awaitPage("/healthz", 200, "waiting for the brokers")
	run.awaitPage("/readyz", 503, "waiting for the brokers")
	run.awaitPage("/metrics", 200, "_lag_known 0\n")
	kafkatest.Must(t, run.Process.Kill())
	run.wantExit(-1)
}

// The marker of an aborted transaction lies behind an open one, so no poll gives anything.
func TestALagWithNothingToReadIsNoStall(t *testing.T) {
	cluster, brokers := numbersCluster(t)
	begin := func(id string) *kgo.Client {
		client := cluster.Client(kgo.TransactionalID(id), kgo.DefaultProduceTopic("in"))
		kafkatest.Must(t, client.BeginTransaction())
		kafkatest.Must(t, client.ProduceSync(t.Context(), kgo.StringRecord("1,a:1")).FirstErr())
		return client
	}
	aborted := begin("aborted")
	begin("open")
	kafkatest.Must(t, aborted.EndTransaction(t.Context(), kgo.TryAbort))

	run := startRunOn(t, fmt.Sprintf(monitoredConfig, "at_least_once", "127.0.0.1:0"), brokers)
	run.awaitPage("/readyz", 200, "partitions 1, lag 0")
	run.awaitPage("/metrics", 200, "_stalled_seconds 0\n")
	if offset := cluster.Committed("g", "in", 0); offset != 0 {
		t.Errorf("the group is at %d, so there was no lag to see through", offset)
	}
	kafkatest.Must(t, run.Process.Signal(syscall.SIGTERM))
	run.wantExit(0)
}

func TestMistakesInMonitoringEndTheRunAtOnce(t *testing.T) {
	_, brokers := numbersCluster(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	kafkatest.Must(t, err)
	defer taken.Close()

	run := startRunOn(t, fmt.Sprintf(monitoredConfig, "at_least_once", taken.Addr()), brokers, "--log-format=json")
	run.wantExit(1, `"level":"ERROR"`, taken.Addr().String(), "metrics.listen")
	run.wantOnlyJSON()
	run = startRunOn(t, fmt.Sprintf(monitoredConfig, "at_least_once", "9404"), brokers, "--log-format=json")
	run.wantExit(2, "other.yaml:3", "is not host:port")
	run.wantOnlyJSON()
	startRun(t, brokers, "--log-format=xml").wantExit(2, "text or json")
	startRun(t, brokers, "--log-level=loud").wantExit(2, "debug, info, warn or error")

	run = startRun(t, brokers, "--until-end", "--log-level=warn")
	if run.wantExit(0, "level=WARN"); strings.Contains(run.log.String(), "level=INFO") {
		t.Error("--log-level=warn let information through")
	}
}
