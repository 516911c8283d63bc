package load

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/kafka"
)

// A bookmarkStore keeps a load's progress in a bookmarks topic, written in the same
// transaction as the messages. Under exactly_once that is the authority. The checkpoint may
// lag behind it, because a file cannot be written atomically with a commit.
type bookmarkStore struct {
	topic   *kafka.Topic
	cluster *kafka.Cluster
	key     []byte
}

// bookmarkBatchBytes is far more than any batch needs, as each holds one bookmark.
const bookmarkBatchBytes = 16 << 20

func bookmarksTopic(group string) string {
	return "__" + kafka.SafeCharacters(cmp.Or(group, defaultGroup)) + "-loads"
}

// write adds a bookmark to the open transaction.
func (b *bookmarkStore) write(ctx context.Context, client *kgo.Client, p *progress) error {
	value, err := json.Marshal(p)
	if err == nil {
		err = client.ProduceSync(ctx, &kgo.Record{Topic: b.topic.Name, Key: b.key, Value: value}).FirstErr()
	}
	if err != nil {
		return fmt.Errorf("writing the load's position to topic %s: %w", b.topic.Name, err)
	}
	return nil
}

// restore gives the checkpoint the progress that the broker has committed. The client
// has claimed the load's id, so no earlier run can add to it.
func (b *bookmarkStore) restore(ctx context.Context, client *kgo.Client, saved *checkpoint) error {
	var committed progress
	last, err := b.last(ctx, client)
	if err == nil && last != nil {
		err = json.Unmarshal(last.Value, &committed)
	}
	switch {
	case err != nil:
		return fmt.Errorf("reading the load's position from topic %s: %w", b.topic.Name, err)
	case committed.compare(saved.Progress.position) < 0:
		return fmt.Errorf("topic %s has lost the position of this load, which had sent at least %d messages, so it cannot resume exactly; load from the start, into an empty topic and with another checkpoint",
			b.topic.Name, saved.Progress.Messages)
	case !saved.contains(committed):
		return fmt.Errorf("the load has gone on past the files that %s knows of, with a copy of that checkpoint; use the copy", saved.path)
	}
	saved.Progress = committed
	return nil
}

// last returns the load's latest bookmark, or nil. It first commits a message of its own and reads up to
// that, because another load's open transaction can hold the last stable offset before the bookmark.
func (b *bookmarkStore) last(ctx context.Context, producer *kgo.Client) (*kgo.Record, error) {
	end := &kgo.Record{Topic: b.topic.Name, Key: slices.Concat(b.key, []byte(" resumed"))} // a tombstone, which compaction removes
	if err := kafka.Transact(ctx, producer, func() error { return producer.ProduceSync(ctx, end).FirstErr() }); err != nil {
		return nil, err
	}
	reader, err := b.cluster.NewReader(bookmarkBatchBytes)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	reader.RetryTimeout = math.MaxInt64 // wait for an unavailable broker, and for other loads' transactions
	records, err := reader.LastByKey(ctx, b.topic.Name, end.Offset)
	return records[string(b.key)], err
}
