package kafka

import (
	"context"
	"encoding/base64"
	"log/slog"
)

// Find returns a topic, or nil if it does not exist.
func (c *Cluster) Find(ctx context.Context, name string) (*Topic, error) {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	topics, err := c.describe(ctx, []string{name})
	return topics[name], err
}

// Create makes a topic that has no source topic, or returns the one that another process
// has just made. It has no limit on bytes, which could delete the start of a large load
// before its end is written. With forever it has none on age either, for messages whose
// timestamps are old. The error wraps the broker's.
func (c *Cluster) Create(ctx context.Context, name string, partitions int32, forever bool, log *slog.Logger) (*Topic, error) {
	s := newSpec(name, partitions, nil)
	s.required[retentionBytes] = unlimited
	if forever {
		s.required[retentionMillis] = unlimited
	}
	return c.create(ctx, s, log)
}

// ID tells the topic from any other that has had its name. It is spelt as Kafka's tools spell it.
func (t *Topic) ID() string { return base64.RawURLEncoding.EncodeToString(t.id[:]) }
