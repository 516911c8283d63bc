package monitor

import (
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/streamserde/streamserde/pipeline"
)

// The metrics' names are a stable interface. Every label's values come from the config or
// the cluster's topics, and none from a record.

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("streamserde_"+name, help, labels, nil)
}

var (
	messagesIn  = describe("input_messages_total", "Messages read and dealt with.", "pipeline")
	bytesIn     = describe("input_bytes_total", "Bytes in the values of those messages.", "pipeline")
	rowsOut     = describe("output_rows_total", "Rows written.", "pipeline")
	bytesOut    = describe("output_bytes_total", "Bytes in the values of those rows, before compression.", "pipeline")
	tombstones  = describe("tombstones_total", "Tombstones passed on.", "pipeline")
	empty       = describe("empty_records_total", "Blank records, which give no row.", "pipeline")
	ignored     = describe("ignored_records_total", "Records passed over by from.ignore.", "pipeline")
	unmatched   = describe("unmatched_records_total", "Records that from.match left to other pipelines.", "pipeline")
	expired     = describe("expired_rows_total", "Messages written with a timestamp already past their topic's retention.", "pipeline")
	truncated   = describe("truncated_dead_letters_total", "Dead letters that were cut to fit their topic.", "pipeline")
	deadLetters = describe("dead_letters_total", "Bad records written to the dead letters.", "pipeline")
	skipped     = describe("skipped_records_total", "Bad records left out under on_error: skip.", "pipeline")
	unlogged    = describe("unlogged_records_total", "Bad records that the log's rate limit held back.", "pipeline")
	badRecords  = describe("bad_records_total", "Bad records, by declared column and kind of fault.", "pipeline", "column", "kind")
	changes     = describe("changed_values_total", "Values lost or altered where the table allows it, as in hive mode.", "pipeline", "column", "kind")

	commits     = describe("commits_total", "Commits of offsets or of transactions.")
	aborts      = describe("aborts_total", "Transactions that did not commit, or not for certain.")
	rebalances  = describe("rebalances_total", "Assignments received from the group.")
	missed      = describe("missed_offsets_total", "Offsets that were deleted before they were read.")
	truncations = describe("log_truncations_total", "Times that a broker lost messages that were already read.")

	partitions = describe("assigned_partitions", "Partitions that this instance holds.")
	lag        = describe("lag_offsets", "Offsets between the commit and the partition's last stable offset.", "topic", "partition")
	lagKnown   = describe("lag_known", "1 if the lag of every partition held is being served, else 0.")
	stalled    = describe("stalled_seconds", "How long there has been something to do and no commit, in the partition that has waited longest.")
	ready      = describe("ready", "1 if /readyz answers 200, else 0.")
)

// A collector reads the counts at each scrape.
type collector struct{ *Monitor }

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		messagesIn, bytesIn, rowsOut, bytesOut, tombstones, empty, ignored, unmatched, expired, truncated, deadLetters, skipped, unlogged, badRecords, changes,
		commits, aborts, rebalances, missed, truncations, partitions, lag, lagKnown, stalled, ready,
	} {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := scrape(out)
	for _, p := range c.cfg.Pipelines {
		s.addPipeline(p)
	}

	snap := c.snapshot()
	s.counter(commits, snap.Commits)
	s.counter(aborts, snap.Aborts)
	s.counter(rebalances, snap.Rebalances)
	s.counter(missed, snap.Missed)
	s.counter(truncations, snap.Truncations)
	s.gauge(partitions, float64(snap.Partitions))
	_, oldestAge := snap.oldestLag()
	s.gauge(stalled, max(snap.stalled(), oldestAge).Seconds())
	s.flag(lagKnown, snap.lagKnown())
	isReady, _ := snap.readiness(c.cfg.StallTimeout)
	s.flag(ready, isReady)
	for _, l := range snap.lags {
		s.gauge(lag, float64(l.offsets()), l.Topic, strconv.Itoa(int(l.Partition)))
	}
}

type scrape chan<- prometheus.Metric

func (s scrape) addPipeline(p Pipeline) {
	stats := p.Meter.Stats()
	s.counter(messagesIn, stats.Messages, p.Name)
	s.counter(bytesIn, stats.BytesIn, p.Name)
	s.counter(rowsOut, stats.Rows, p.Name)
	s.counter(bytesOut, stats.BytesOut, p.Name)
	s.counter(tombstones, stats.Tombstones, p.Name)
	s.counter(empty, stats.Empty, p.Name)
	s.counter(ignored, stats.Ignored, p.Name)
	s.counter(unmatched, stats.Unmatched, p.Name)
	s.counter(expired, stats.Expired, p.Name)
	s.counter(unlogged, stats.Unlogged, p.Name)

	// These are there from the start, so that an alert sees the first bad record as a rise.
	switch p.OnError {
	case pipeline.DeadLetter:
		s.counter(deadLetters, stats.Bad, p.Name)
		s.counter(truncated, stats.Truncated, p.Name)
	case pipeline.Skip:
		s.counter(skipped, stats.Bad, p.Name)
	}
	for cause, count := range stats.Causes {
		s.counter(badRecords, count, p.Name, cause.Column, string(cause.Fault))
	}
	for change, count := range stats.Changes {
		kind := strings.ReplaceAll(strings.TrimPrefix(string(change.Kind), "values "), " ", "_")
		s.counter(changes, count, p.Name, change.Column, kind)
	}
}

func (s scrape) counter(desc *prometheus.Desc, count int64, labels ...string) {
	s.add(desc, prometheus.CounterValue, float64(count), labels)
}

func (s scrape) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.add(desc, prometheus.GaugeValue, value, labels)
}

func (s scrape) flag(desc *prometheus.Desc, set bool) {
	if set {
		s.gauge(desc, 1)
	} else {
		s.gauge(desc, 0)
	}
}

func (s scrape) add(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels []string) {
	for i, label := range labels {
		labels[i] = strings.ToValidUTF8(label, "\uFFFD") // a script of DDL may be in any charset
	}
	s <- prometheus.MustNewConstMetric(desc, kind, value, labels...)
}
