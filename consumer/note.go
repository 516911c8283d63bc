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

const noteVersion = 1

// A note is the metadata of a commit. It is a stored format, which docs/reference/kafka.md
// describes. Older versions share the group during a rollout, so keys are only added.
type note struct {
	Version int `json:"streamserde"`

	// Batch ends at the committed offset, and may still be hidden. Pipelines have files in it.
	Batch     string   `json:"batch,omitempty"`
	Pipelines []string `json:"pipelines,omitempty"`

	// Sent, if it is past the committed offset, is how far outputs to topics and dead
	// letters are delivered. Digest is that of the pipelines which sent them, and Epoch
	// the leader's epoch of the last message, or -1.
	Sent   int64  `json:"sent,omitempty"`
	Digest string `json:"digest,omitempty"`
	Epoch  *int32 `json:"epoch,omitempty"`

	// Targets holds the [Target.Aligned] of each target that has had all before the
	// committed offset, by its name or [shortName]. Nil says nothing, and empty says none.
	Targets map[string]int32 `json:"targets,omitzero"`
}

func (n note) sentTo() kgo.EpochOffset {
	if n.Epoch == nil {
		return kgo.EpochOffset{Epoch: -1, Offset: n.Sent}
	}
	return kgo.EpochOffset{Epoch: *n.Epoch, Offset: n.Sent}
}

func (n note) String() string {
	n.Version = noteVersion
	text, _ := json.Marshal(n) // it has only strings and numbers
	return string(text)
}

// parseNote takes metadata that is not ours for an empty note.
func parseNote(metadata string) (n note, _ error) {
	if !strings.HasPrefix(metadata, `{"streamserde":`) {
		return note{}, nil
	}
	if err := json.Unmarshal([]byte(metadata), &n); err != nil || n.Version != noteVersion {
		return note{}, fmt.Errorf("its commit has the metadata %q, which this version cannot read; run the version that wrote it", metadata)
	}
	return n, nil
}

// keepNotes is called just before takeUp, with the same offsets.
func (c *Consumer) keepNotes(ctx context.Context, _ *kgo.Client, resp *kmsg.OffsetFetchResponse) (err error) {
	c.notes = map[partitionID]string{}
	for _, group := range resp.Groups {
		for _, t := range group.Topics {
			if t.Topic == "" { // newer brokers answer by ID
				if t.Topic, err = c.topicName(ctx, t.TopicID); err != nil {
					return err
				}
			}
			for _, p := range t.Partitions {
				if p.Metadata != nil {
					c.notes[partitionID{t.Topic, p.Partition}] = *p.Metadata
				}
			}
		}
	}
	return nil
}

func (c *Consumer) topicName(ctx context.Context, id [16]byte) (string, error) {
	meta, err := kafka.Metadata(ctx, c.aside, c.cfg.Topics)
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
