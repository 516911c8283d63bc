package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/support/pause"
	"github.com/streamserde/streamserde/internal/support/retry"
)

const (
	// missingChecks is how often in a row a topic must be absent to count as
	// deleted: one broker's view may lag.
	missingChecks = 4
)

// ErrChanged says that the topics must be looked at again.
var ErrChanged = errors.New("the topics have changed")

// Watch checks the cluster at once and at each interval until ctx ends, because to a
// client a lost broker or topic looks just like a quiet one. It warns of trouble that
// can pass, and returns an error when one of the topics has been deleted, or
// [ErrChanged] when one has gained partitions.
func (c *Cluster) Watch(ctx context.Context, topics Topics, interval time.Duration, log *slog.Logger) error {
	w := watcher{cluster: c, topics: topics, log: log}
	for {
		troubles := map[trouble]error{}
		if meta := w.lookUp(ctx, troubles); meta != nil {
			if err := w.check(ctx, meta, troubles); err != nil {
				return err
			}
		}
		if ctx.Err() == nil {
			w.report(troubles)
		}
		if !pause.For(ctx, interval) {
			return nil
		}
	}
}

type watcher struct {
	cluster *Cluster
	topics  Topics
	log     *slog.Logger

	warned map[trouble]time.Time
}

// A trouble is something wrong with one broker or topic.
type trouble struct{ what, kind, name string }

// lookUp returns the cluster's view of the topics, or nil after adding the cause to troubles.
func (w *watcher) lookUp(ctx context.Context, troubles map[trouble]error) (meta *kmsg.MetadataResponse) {
	// The client would retry in silence; a ping fails at once and says why.
	err := within(ctx, w.cluster.client.Ping)
	if err == nil {
		err = within(ctx, func(ctx context.Context) (err error) {
			meta, err = Metadata(ctx, w.cluster.client, w.topics.names())
			return err
		})
	}
	if err != nil {
		troubles[trouble{"no broker answers", "brokers", w.cluster.String()}] = err
		return nil
	}
	return meta
}

// check adds what is wrong with the topics and their leaders to troubles.
func (w *watcher) check(ctx context.Context, meta *kmsg.MetadataResponse, troubles map[trouble]error) error {
	leaders := map[int32]bool{}
	for _, t := range meta.Topics {
		if err := w.checkTopic(t); err != nil {
			return err
		}
		for _, p := range t.Partitions {
			leaders[p.Leader] = true
			if p.Leader < 0 {
				troubles[trouble{"a partition is offline", "topic", *t.Topic}] = fmt.Errorf("partition %d has no leader", p.Partition)
			}
		}
	}

	// One broker may be out of reach, or advertise an address that is, while others answer.
	failures := make([]error, len(meta.Brokers))
	var pings sync.WaitGroup
	for i, b := range meta.Brokers {
		if leaders[b.NodeID] {
			pings.Go(func() {
				failures[i] = within(ctx, func(ctx context.Context) error {
					_, err := Metadata(ctx, w.cluster.client.Broker(int(b.NodeID)), nil)
					return err
				})
			})
		}
	}
	pings.Wait()
	for i, b := range meta.Brokers {
		if failures[i] != nil {
			troubles[trouble{"a broker does not answer", "broker", net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))}] = failures[i]
		}
	}
	return nil
}

func (w *watcher) checkTopic(now kmsg.MetadataResponseTopic) error {
	was := w.topics[*now.Topic]
	if isMissing(now.ErrorCode) {
		if was.absences++; was.absences >= missingChecks {
			return fmt.Errorf("topic %s no longer exists at %s", was.Name, w.cluster)
		}
		return nil
	}
	was.absences = 0
	if now.ErrorCode == 0 && now.TopicID != was.id {
		return fmt.Errorf("topic %s was deleted and made again; its offsets no longer mean the same messages", was.Name)
	}
	if len(now.Partitions) > int(was.Partitions) {
		return fmt.Errorf("%w: %s has %d partitions, up from %d", ErrChanged, was.Name, len(now.Partitions), was.Partitions)
	}
	return nil
}

func (w *watcher) report(troubles map[trouble]error) {
	warned := map[trouble]time.Time{}
	for t, cause := range troubles {
		warned[t] = w.warned[t]
		if time.Since(warned[t]) >= retry.RemindEvery {
			w.log.Warn(t.what+"; waiting for it", t.kind, t.name, "error", cause)
			warned[t] = time.Now()
		}
	}
	if len(troubles) == 0 && len(w.warned) > 0 {
		w.log.Info("the cluster is in order again")
	}
	w.warned = warned
}

// within gives ask a little longer than one failed dial takes.
func within(ctx context.Context, ask func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout+time.Second)
	defer cancel()
	return ask(ctx)
}
