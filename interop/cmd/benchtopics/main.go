//go:build linux

// Benchtopics measures what it costs to convert one Kafka topic to another, for
// streamserde and its peers on a real broker, and prints Markdown tables.
//
// Run it from the interop folder. It needs Linux, a JDK, Maven and Python 3.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/IBM/sarama"

	"github.com/streamserde/streamserde/internal/testkit/child"
	"github.com/streamserde/streamserde/interop/broker"
)

const repository = ".."

var (
	workloads  = flag.String("workloads", "orders,weblog", "the tables of bench/tables.yaml to convert")
	records    = flag.Int("records", 150_000, "how many messages each peer converts in a round")
	rounds     = flag.Int("rounds", 9, "how many rounds are measured")
	warmUps    = flag.Int("warm-ups", 5, "how many rounds come before those")
	partitions = flag.Int("partitions", 8, "the partitions of each topic")
	batch      = flag.Int("batch", 500, "the messages in each batch of the input")
	latency    = flag.Duration("latency", 4*time.Second, "how long each latency is measured; 0 for not at all")
	without    = flag.String("without", "", "the `names` of peers to leave out, with commas between")
	builds     []string
)

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == loopCommand {
		log.Fatal(loop(os.Args[2:]))
	}
	flag.Func("build", "the absolute `path` of another streamserde binary to compare; may be repeated", func(path string) error {
		builds = append(builds, path)
		return nil
	})
	flag.Parse()
	if min(*records, *rounds, *warmUps, *partitions, *batch) < 1 {
		log.Fatal("-records, -rounds, -warm-ups, -partitions and -batch must be 1 or more")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// A rig is the broker and what is needed to start the peers.
type rig struct {
	dir    string
	addr   string
	client sarama.Client
	admin  sarama.ClusterAdmin
	topics int // counts those made, for their names

	streamsJars func() (string, error) // compiles the Kafka Streams peer at its first call
}

func (r *rig) binary() string { return filepath.Join(r.dir, "streamserde") }

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r := new(rig)
	r.streamsJars = sync.OnceValues(r.compileStreams)
	if r.dir, err = os.MkdirTemp("", "benchtopics-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.dir)

	log.Print("Building streamserde and starting Kafka. The first run downloads Kafka and Hive.")
	if _, err := child.Output(exec.CommandContext(ctx, "go", "-C", repository, "build", "-o", r.binary(), "./cmd/streamserde")); err != nil {
		return err
	}
	cluster, err := broker.Start(ctx, broker.Config{Configure: func(_ *broker.Node, properties map[string]string) {
		properties["log.segment.delete.delay.ms"] = "0" // a deleted topic frees its disk
	}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if err := r.connect(cluster.Nodes[0].Addr); err != nil {
		return err
	}
	defer r.admin.Close()

	var loaded []*workload
	for name := range strings.SplitSeq(*workloads, ",") {
		w, err := loadWorkload(ctx, name)
		if err != nil {
			return err
		}
		if err := r.compareCost(ctx, w); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		loaded = append(loaded, w)
	}
	if *latency == 0 {
		return nil
	}
	return r.compareLatency(ctx, loaded[0])
}
