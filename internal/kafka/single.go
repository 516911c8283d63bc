package kafka

import (
	"context"
	"encoding/base64"
	"log/slog"
)

// Keeping says how long a topic that takes after no other keeps its messages.
type Keeping uint8

const (
	// Expiring leaves it to the broker's limit on age. One on bytes could delete the start
	// of a large load before its end is written.
	Expiring Keeping = iota
	// Forever suits messages with old timestamps, which retention would delete at once.
	Forever
	// Compacted keeps each key's last message. It is for bookkeeping, where a few keys are
	// written again and again, and read from the start.
	Compacted
)

// Find returns a topic, or nil if it does not exist.
func (c *Cluster) Find(ctx context.Context, name string) (*Topic, error) {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	topics, err := c.describe(ctx, []string{name})
	return topics[name], err
}

// Create makes a topic that is on no route, or returns the one that another process has
// just made. It is replicated at least as safely as each of the topics in like.
// The error wraps the broker's, so a denial is kerr.TopicAuthorizationFailed.
func (c *Cluster) Create(ctx context.Context, name string, partitions int32, keeping Keeping, log *slog.Logger, like ...*Topic) (*Topic, error) {
	s := newSpec(name, partitions, like)
	switch keeping {
	case Expiring:
		s.required[retentionBytes] = unlimited
	case Forever:
		s.required[retentionMillis], s.required[retentionBytes] = unlimited, unlimited
	case Compacted:
		s.required[cleanupPolicy] = "compact"
		s.optional = append(s.optional, smallSegments)
	}
	return c.create(ctx, s, log)
}

// smallSegments lets compaction keep a topic small: it never touches the newest segment,
// which by default grows for a week or to 1 GiB, and it keeps the markers of transactions
// for delete.retention.ms. The second choice has the least that Confluent Cloud allows.
var smallSegments = option{
	without: "the topic will grow large before it is compacted",
	choices: []settings{
		{segmentBytes: "4194304", segmentMillis: "600000", compactionLag: "0", deleteRetention: "3600000"},
		{segmentBytes: "52428800", segmentMillis: "14400000"},
		{segmentMillis: "14400000"},
	},
}

// ID tells the topic from any other that has had its name. It is spelt as Kafka's tools spell it.
func (t *Topic) ID() string { return base64.RawURLEncoding.EncodeToString(t.id[:]) }
