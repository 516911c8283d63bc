package kafka

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A bookmarks topic records how far some work has come, as a message for each key. Kafka
// deletes an idle group's offsets, by default after a week, but compaction keeps each
// key's last message for good. Run, load and redrive each have such a topic, with one
// partition, and with a name that starts with two underscores so that no from.pattern matches it.

// OpenBookmarks returns a bookmarks topic, together with an error if that would delete its
// messages by age. If the topic is missing, it returns nil unless create is set. A new
// topic is replicated at least as safely as each of those in like.
func (c *Cluster) OpenBookmarks(ctx context.Context, name string, create bool, log *slog.Logger, like ...*Topic) (*Topic, error) {
	topic, err := c.Find(ctx, name)
	if err == nil && topic == nil && create {
		s := newTopicSpec(name, 1, like)
		s.required[cleanupPolicy], s.optional = "compact", []optionalSetting{smallSegments}
		topic, err = c.create(ctx, s, log)
	}
	if topic != nil && topic.Retention() > 0 {
		return topic, fmt.Errorf("topic %s keeps bookmarks, and would delete them after %v; set its cleanup.policy=compact", name, topic.Retention())
	}
	return topic, err
}

// smallSegments lets compaction keep a topic small: it never touches the newest segment,
// which by default grows for a week or to 1 GiB, and it keeps the markers of transactions
// for delete.retention.ms. The second choice has the least that Confluent Cloud allows.
var smallSegments = optionalSetting{
	consequence: "the topic will grow large before it is compacted",
	choices: []topicSettings{
		{segmentBytes: "4194304", segmentMillis: "600000", compactionLag: "0", deleteRetention: "3600000"},
		{segmentBytes: "52428800", segmentMillis: "14400000"},
		{segmentMillis: "14400000"},
	},
}

// LastByKey reads a bookmarks topic up to an offset, or to [StableEnd], and returns what
// compaction would leave: the last committed message of each key, unless that is a tombstone.
func (r *Reader) LastByKey(ctx context.Context, topic string, end int64) (map[string]*kgo.Record, error) {
	last := map[string]*kgo.Record{}
	for record, err := range r.Records(ctx, Span{Topic: topic, From: Earliest, To: end}) {
		switch {
		case err != nil:
			return nil, err
		case record.Value == nil:
			delete(last, string(record.Key))
		default:
			last[string(record.Key)] = record
		}
	}
	return last, nil
}
