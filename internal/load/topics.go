package load

import (
	"cmp"
	"context"
	"fmt"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/kafka"
)

const keepsPartitions = "the load keeps to the partitions that it began with, so that each key and file stays in one"

// prepareTopics returns the topic to write, and the bookmarks if the load needs
// them. A new load's checkpoint is told which topics they are.
func (j *Job) prepareTopics(ctx context.Context, cluster *kafka.Cluster, saved *checkpoint, setsTimes bool) (*kafka.Topic, *bookmarks, error) {
	needs := kafka.Needs{Write: []string{j.Topic}, Create: j.Kafka.CreateTopics, Transactions: j.Kafka.Delivery == config.ExactlyOnce}
	hasBookmarks := j.Checkpoint != "" && j.Kafka.Delivery == config.ExactlyOnce
	if hasBookmarks {
		saved.Bookmarks.Name = cmp.Or(saved.Bookmarks.Name, bookmarksTopic(j.Kafka.Group))
		needs.Read, needs.Write = []string{saved.Bookmarks.Name}, append(needs.Write, saved.Bookmarks.Name)
	}
	if err := cluster.CheckAccess(ctx, needs, j.Log); err != nil {
		return nil, nil, err
	}

	var marks *bookmarks
	if hasBookmarks {
		var like []*kafka.Topic // the position must be as safe as the messages
		if target, err := cluster.Find(ctx, j.Topic); err != nil {
			return nil, nil, err
		} else if target != nil {
			like = append(like, target)
		}
		topic, err := j.prepare(ctx, cluster, saved, &saved.Bookmarks, 1, kafka.Compacted, like...)
		if err != nil {
			return nil, nil, fmt.Errorf("%w; exactly_once keeps a load's position in that topic, which needs cleanup.policy=compact", err)
		}
		if topic.Retention() > 0 {
			return nil, nil, fmt.Errorf("topic %s keeps the positions of loads, and would delete them after %v; set its cleanup.policy=compact", topic.Name, topic.Retention())
		}
		marks = &bookmarks{topic: topic, options: cluster.ClientOptions(), key: []byte(saved.ID)}
	}

	keeping := kafka.Expiring
	if setsTimes {
		keeping = kafka.Forever
	}
	saved.Topic.Name = j.Topic
	topic, err := j.prepare(ctx, cluster, saved, &saved.Topic, max(j.Partitions, 1), keeping)
	if err != nil {
		return nil, nil, err
	}
	return topic, marks, j.checkTarget(topic, saved, setsTimes)
}

// prepare finds or creates a topic. For a resumed load, it must be the very one that
// the earlier runs wrote.
func (j *Job) prepare(ctx context.Context, cluster *kafka.Cluster, saved *checkpoint, known *topicIdentity, partitions int32, keeping kafka.Keeping, like ...*kafka.Topic) (*kafka.Topic, error) {
	topic, err := cluster.Find(ctx, known.Name)
	switch {
	case err != nil:
		return nil, err
	case !saved.isNew && (topic == nil || topic.ID() != known.ID):
		return nil, fmt.Errorf("%s belongs to a topic %s that is not at %s: it was deleted, or this is another cluster; to load from the start, remove the checkpoint",
			saved.path, known.Name, cluster)
	case topic == nil && !j.Kafka.CreateTopics:
		return nil, fmt.Errorf("topic %s does not exist at %s; create it, or set kafka.create_topics: true", known.Name, cluster)
	case topic == nil:
		if topic, err = cluster.Create(ctx, known.Name, partitions, keeping, j.Log, like...); err != nil {
			return nil, err
		}
	case !saved.isNew && topic.Partitions != known.Partitions:
		j.Log.Info(keepsPartitions, "topic", topic.Name, "partitions", topic.Partitions, "before", known.Partitions)
	}
	if saved.isNew {
		known.ID, known.Partitions = topic.ID(), topic.Partitions
	}
	return topic, nil
}

func (j *Job) checkTarget(topic *kafka.Topic, saved *checkpoint, setsTimes bool) error {
	if topic.Compacted() && j.Key == "" {
		return mistake("topic %s is compacted, and takes no message without a key; name its column with --key", topic.Name)
	}
	if j.Partitions > 0 && j.Partitions != topic.Partitions && saved.isNew {
		j.Log.Warn("the topic exists, so --partitions does not apply", "topic", topic.Name, "partitions", topic.Partitions)
	}
	if setsTimes {
		topic.WarnOfTimestamps(j.Log)
	}
	return nil
}
