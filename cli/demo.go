package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/configs"
	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/fileconv"
	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/runner"
	"github.com/streamserde/streamserde/pipeline"
)

const demoTimeout = 30 * time.Second

// An example is a config that the binary carries, and a line to introduce it.
type example struct{ file, title string }

var demoExamples = []example{
	{"pipes.yaml", "A feed with || between its fields, read in three ways"},
	{"access-log.yaml", "An access log, read by a regular expression into typed columns"},
	{"round-trip.yaml", "Tab-separated text (^I is a tab) to JSON, and back to the same bytes"},
	{"nested.yaml", "An array, a map and a struct on Hive's default separators, Ctrl-A, -B and -C"},
}

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See legacy text become JSON rows, with no set-up",
		Long: `Demo starts a Kafka broker inside the program, on a free loopback port, writes
a few sample feeds to it and runs the example pipelines. It shows each message
beside what came of it, and ends by itself. It leaves nothing behind.`,
		Example: "  streamserde demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), demoTimeout)
			defer cancel()
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError}))
			return demo(ctx, cmd.OutOrStdout(), log)
		},
	}
}

func demo(ctx context.Context, out io.Writer, log *slog.Logger) error {
	results := make([]*exampleResult, len(demoExamples))
	failures := make([]error, len(demoExamples))
	var examples sync.WaitGroup
	for i, e := range demoExamples {
		examples.Go(func() { results[i], failures[i] = runExample(ctx, e.file, log) })
	}
	examples.Wait()
	if err := errors.Join(failures...); err != nil {
		return err
	}

	page := demoPage{out}
	fmt.Fprint(out, demoOpening)
	for i, e := range demoExamples {
		page.example(i+1, e, results[i])
	}
	fmt.Fprint(out, demoClosing)
	return nil
}

// An exampleResult is a config and the contents of its topics after it ran. Each
// message has the number of its record in the feed as its key.
type exampleResult struct {
	config *config.Config
	topics map[string][]*kgo.Record
}

// runExample takes an example's feeds through its pipelines, on a broker of its own.
func runExample(ctx context.Context, file string, log *slog.Logger) (*exampleResult, error) {
	cfg, err := config.LoadFS(configs.FS, file)
	if err != nil {
		return nil, err
	}
	sources := runner.Sources(cfg.Pipelines)
	broker, err := kafka.Serve("127.0.0.1:0", sources)
	if err != nil {
		return nil, err
	}
	defer broker.Close()
	cfg.Kafka.Brokers = []string{broker.Addr()}

	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Addr()), kgo.DisableClientMetrics())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for _, topic := range sources {
		if err := writeFeed(ctx, client, topic, readersOf(cfg.Pipelines, topic)[0]); err != nil {
			return nil, err
		}
	}
	// One pipeline may feed another, which reads that in the next run.
	for messages := int64(1); messages > 0; {
		run := runner.New(cfg, thisBuild(), true, log)
		if err := run.Run(ctx); err != nil {
			return nil, err
		}
		messages = run.Messages()
	}
	topics, err := readAllTopics(ctx, kafka.NewReader(client))
	return &exampleResult{cfg, topics}, err
}

// writeFeed writes a topic's sample feed, and after it the bad records if it has any.
// It cuts them as load does, so that a record of several lines is one message.
func writeFeed(ctx context.Context, client *kgo.Client, topic string, reader *pipeline.Conversion) error {
	good, err := configs.FS.ReadFile("feeds/" + topic)
	if err != nil {
		return err
	}
	bad, err := configs.FS.ReadFile("feeds/" + topic + ".bad")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var records []*kgo.Record
	file := fileconv.NewMessages(reader, fileconv.Unchecked)
	for _, feed := range [][]byte{good, bad} {
		for file.Open(bytes.NewReader(feed), time.Time{}, func(int, string) {}); ; {
			record, err := file.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			if record.Bad != nil {
				return record.Bad
			}
			for _, m := range record.Messages {
				key := strconv.Itoa(len(records) + 1)
				records = append(records, &kgo.Record{Topic: topic, Key: []byte(key), Value: bytes.Clone(m.Value)})
			}
		}
	}
	return client.ProduceSync(ctx, records...).FirstErr()
}

// readAllTopics returns the messages of a broker that has had no transaction or deletion.
func readAllTopics(ctx context.Context, reader *kafka.Reader) (map[string][]*kgo.Record, error) {
	ends, err := reader.Admin().ListEndOffsets(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the results: %w", err)
	}
	var spans []kafka.Span
	ends.Each(func(end kadm.ListedOffset) {
		spans = append(spans, kafka.Span{Topic: end.Topic, Partition: end.Partition, To: end.Offset})
	})
	topics := map[string][]*kgo.Record{}
	for r, err := range reader.Records(ctx, spans...) {
		if err != nil {
			return nil, err
		}
		topics[r.Topic] = append(topics[r.Topic], r)
	}
	return topics, nil
}
