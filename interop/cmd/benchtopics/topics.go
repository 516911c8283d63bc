//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/testkit/child"
	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/lazysimple"
	_ "github.com/streamserde/streamserde/serde/regex"

	"github.com/streamserde/streamserde/interop/broker"
)

const patience = 2 * time.Minute

var tablesFile = filepath.Join(repository, "bench", "tables.yaml")

// A workload is one round's input. A message's key is the number of its line.
type workload struct {
	table   serde.Table
	lines   [][]byte
	batches []placedBatch
}

// A placedBatch is compressed once, however often it is sent.
type placedBatch struct {
	partition int32
	*sarama.RecordBatch
}

func loadTable(name string) (serde.Table, error) {
	cfg, err := config.Load(tablesFile)
	if err != nil {
		return serde.Table{}, err
	}
	table := cfg.Table(name)
	if table == nil {
		return serde.Table{}, fmt.Errorf("%s has no table %s", tablesFile, name)
	}
	return table.Definition().Table, nil
}

func loadWorkload(ctx context.Context, name string) (*workload, error) {
	text, err := child.Output(exec.CommandContext(ctx, "python3", filepath.Join(repository, "bench", "generate"), name, strconv.Itoa(*records)))
	if err != nil {
		return nil, err
	}
	w := &workload{lines: bytes.Split(bytes.TrimSuffix(text, []byte("\n")), []byte("\n"))}
	if w.table, err = loadTable(name); err != nil {
		return nil, err
	}

	// Keys lie where Java puts them, so that Kafka Streams too keeps each in its partition.
	partitioner, now := kgo.StickyKeyPartitioner(nil).ForTopic(""), time.Now()
	open := make([]*sarama.RecordBatch, *partitions)
	for i, line := range w.lines {
		key := strconv.AppendInt(nil, int64(i), 10)
		p := partitioner.Partition(&kgo.Record{Key: key}, *partitions)
		if open[p] == nil || len(open[p].Records) == *batch {
			open[p] = &sarama.RecordBatch{
				Version: 2, Codec: sarama.CompressionSnappy,
				FirstTimestamp: now, MaxTimestamp: now, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
			}
			w.batches = append(w.batches, placedBatch{int32(p), open[p]})
		}
		b := open[p]
		b.LastOffsetDelta = int32(len(b.Records))
		b.Records = append(b.Records, &sarama.Record{OffsetDelta: int64(b.LastOffsetDelta), Key: key, Value: line})
	}
	return w, nil
}

func (w *workload) size() (size int) {
	for _, line := range w.lines {
		size += len(line)
	}
	return size
}

func (r *rig) connect(addr string) (err error) {
	settings := sarama.NewConfig()
	settings.Version = sarama.V3_6_0_0
	settings.Metadata.Full, settings.Metadata.Retry.Max, settings.Admin.Timeout = false, 100, time.Minute
	r.addr = addr
	if r.client, err = sarama.NewClient([]string{addr}, settings); err != nil {
		return err
	}
	r.admin, err = sarama.NewClusterAdminFromClient(r.client)
	return err
}

func (r *rig) createTopic(ctx context.Context) (string, error) {
	r.topics++
	topic := fmt.Sprint("topic-", r.topics)
	if err := r.admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: int32(*partitions), ReplicationFactor: 1}, false); err != nil {
		return "", err
	}
	return topic, await(ctx, "the leaders of "+topic, func() (bool, error) {
		_, err := r.count(topic)
		return err == nil, nil
	})
}

// count returns the sum of a topic's end offsets.
func (r *rig) count(topic string) (int, error) { return broker.Size(r.client, topic, *partitions) }

func (r *rig) fill(topic string, w *workload) error {
	leader, err := r.client.Leader(topic, 0)
	if err != nil {
		return err
	}
	for rest := w.batches; len(rest) > 0; {
		// A request takes one batch for each partition.
		request, taken := &sarama.ProduceRequest{Version: 7, RequiredAcks: sarama.WaitForAll, Timeout: 60_000}, map[int32]bool{}
		for ; len(rest) > 0 && !taken[rest[0].partition]; rest = rest[1:] {
			request.AddBatch(topic, rest[0].partition, rest[0].RecordBatch)
			taken[rest[0].partition] = true
		}
		response, err := leader.Produce(request)
		if err != nil {
			return err
		}
		for _, block := range response.Blocks[topic] {
			if block.Err != sarama.ErrNoError {
				return fmt.Errorf("filling %s: %w", topic, block.Err)
			}
		}
	}
	return nil
}

// read passes a topic's committed messages to each, until that wants no more.
func (r *rig) read(ctx context.Context, topic string, each func(*kgo.Record) (more bool)) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.addr), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, patience+*latency)
	defer cancel()
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("reading %s: %w", topic, err)
		}
		for record := range fetches.RecordsAll() {
			if !each(record) {
				return nil
			}
		}
	}
}

func await(ctx context.Context, what string, happened func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if done, err := happened(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
}
