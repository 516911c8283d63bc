package consumer

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/kafka"
)

const metadataVersion = 1

// commitMetadata is a stored format, which docs/reference/offsets.md describes.
// Older versions share the group during a rollout, so keys are only added.
type commitMetadata struct {
	Version int `json:"streamserde"`

	// Token names the batch that ends at the committed offset, and may not be published yet.
	Token

	// Sent, if it is past the committed offset, is how far outputs to topics and dead
	// letters are delivered. Digest is that of the pipelines which sent them, and Epoch
	// the leader epoch of the last message, or -1.
	Sent   int64  `json:"sent,omitempty"`
	Digest string `json:"digest,omitempty"`
	Epoch  *int32 `json:"epoch,omitempty"`

	// Targets holds the [Target.Aligned] of each target that has had all before the
	// committed offset, by its name or [shortName]. Nil means unknown, and empty means none.
	Targets map[string]int32 `json:"targets,omitzero"`
}

func (m commitMetadata) sentTo() kgo.EpochOffset {
	if m.Epoch == nil {
		return kgo.EpochOffset{Epoch: -1, Offset: m.Sent}
	}
	return kgo.EpochOffset{Epoch: *m.Epoch, Offset: m.Sent}
}

func (m commitMetadata) String() string {
	m.Version = metadataVersion
	text, _ := json.Marshal(m) // It has only strings and numbers.
	return string(text)
}

// parseMetadata returns the zero value for metadata that another program wrote.
func parseMetadata(metadata string) (m commitMetadata, _ error) {
	if !strings.HasPrefix(metadata, `{"streamserde":`) {
		return commitMetadata{}, nil
	}
	if err := json.Unmarshal([]byte(metadata), &m); err != nil || m.Version != metadataVersion {
		return commitMetadata{}, fmt.Errorf("its commit has the metadata %q, which this version cannot read; run the version that wrote it", metadata)
	}
	return m, nil
}

// saveMetadata is called just before resolveStartOffsets, with the same offsets.
func (c *Consumer) saveMetadata(ctx context.Context, _ *kgo.Client, resp *kmsg.OffsetFetchResponse) (err error) {
	c.fetchedMetadata = map[partitionID]string{}
	for _, group := range resp.Groups {
		for _, t := range group.Topics {
			if t.Topic == "" { // Newer brokers answer by ID.
				if t.Topic, err = c.topicName(ctx, t.TopicID); err != nil {
					return err
				}
			}
			for _, p := range t.Partitions {
				if p.Metadata != nil {
					c.fetchedMetadata[partitionID{t.Topic, p.Partition}] = *p.Metadata
				}
			}
		}
	}
	return nil
}

func (c *Consumer) topicName(ctx context.Context, id [16]byte) (string, error) {
	meta, err := kafka.Metadata(ctx, c.auxClient, c.cfg.Topics)
	if err != nil {
		return "", err
	}
	for _, t := range meta.Topics {
		if t.TopicID == id && t.Topic != nil {
			return *t.Topic, nil
		}
	}
	return "", kerr.UnknownTopicID
}
