//go:build linux

package main

import (
	"bytes"
	"context"
	"log"
	"runtime/debug"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/testkit/plain"
)

// loopCommand as the first argument makes this program one of the peers in Go.
const loopCommand = "loop"

// The kinds of loop.
const (
	bare       = "bare"       // copies, with the client's and the runtime's defaults
	tuned      = "tuned"      // copies, and spends memory to save CPU
	converting = "converting" // is tuned, and converts
)

// loop is the least that delivers at least once with franz-go, whose defaults are
// snappy, idempotence and acknowledgement by all replicas. It returns only on failure.
func loop(args []string) error {
	kind, addr, input, output, table := args[0], args[1], args[2], args[3], args[4]
	options := []kgo.Opt{
		kgo.SeedBrokers(addr), kgo.ConsumerGroup(output), kgo.ConsumeTopics(input), kgo.AutoCommitMarks(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.RecordPartitioner(kgo.ManualPartitioner()),
	}
	if kind != bare {
		debug.SetGCPercent(400)
		options = append(options, kgo.FetchMaxBytes(1<<20), kgo.FetchMaxPartitionBytes(256<<10))
	}
	var convert plain.Converter
	if kind == converting {
		definition, err := loadTable(table)
		if err != nil {
			return err
		}
		if convert, err = plain.Decoder(definition); err != nil {
			return err
		}
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return err
	}

	check := func(_ *kgo.Record, err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	var row []byte
	for ctx := context.Background(); ; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			for i, r := range p.Records {
				promise := check
				if i == len(p.Records)-1 { // a partition's answers come in order
					end := kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}
					promise = func(r *kgo.Record, err error) {
						check(r, err)
						client.MarkCommitOffsets(map[string]map[int32]kgo.EpochOffset{input: {r.Partition: end}})
					}
				}
				if r.Topic = output; convert != nil {
					row, err = convert(row[:0], string(r.Value))
					check(r, err)
					r.Value = bytes.Clone(row)
				}
				client.Produce(ctx, r, promise)
			}
		})
	}
}
