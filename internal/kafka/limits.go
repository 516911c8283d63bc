package kafka

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/support/pause"
)

// The settings that bound how far a timestamp may lie from the broker's clock.
// Kafka 3.6 split the last of them into the first two.
const (
	timestampBeforeMax     = "message.timestamp.before.max.ms"
	timestampAfterMax      = "message.timestamp.after.max.ms"
	timestampDifferenceMax = "message.timestamp.difference.max.ms"
)

// TimestampLimits returns how far before and after the broker's clock the topic takes
// a timestamp. Zero means any distance.
func (t *Topic) TimestampLimits() (before, after time.Duration) {
	return t.timestampLimit(timestampBeforeMax), t.timestampLimit(timestampAfterMax)
}

func (t *Topic) timestampLimit(setting string) time.Duration {
	ms, ok := t.number(setting)
	if !ok || ms == math.MaxInt64 {
		ms, ok = t.number(timestampDifferenceMax)
	}
	if !ok || !t.KeepsTimestamps() || ms > math.MaxInt64/int64(time.Millisecond) {
		return 0
	}
	return max(time.Duration(ms)*time.Millisecond, 1)
}

// limitSettings decide which messages a topic takes and keeps.
var limitSettings = []string{maxMessageBytes, cleanupPolicy, retentionMillis, timestampType, timestampBeforeMax, timestampAfterMax, timestampDifferenceMax}

// WatchLimits looks at the topics at once and at each interval, and returns [ErrChanged] when
// one of their limits has changed, or nil when ctx ends. It heeds only settings that are
// made on a topic, since brokers may differ in their defaults.
func (c *Cluster) WatchLimits(ctx context.Context, topics Topics, interval time.Duration) error {
	for len(topics) > 0 {
		looking, cancel := context.WithTimeout(ctx, adminTimeout)
		found, _ := c.describe(looking, topics.names()) // [Cluster.Watch] reports trouble
		cancel()
		for name, now := range found {
			was := topics[name]
			for _, setting := range limitSettings {
				if now.settings[setting] != was.settings[setting] && (now.overridden[setting] || was.overridden[setting]) {
					return fmt.Errorf("%w: %s has %s=%s", ErrChanged, name, setting, now.settings[setting])
				}
			}
		}
		if !pause.For(ctx, interval) {
			break
		}
	}
	return nil
}

// TimeOf returns a fetched record's timestamp. The client multiplies it into nanoseconds,
// which wrap round past the year 2262 and are then no whole millisecond. That is undone
// here, exactly for any timestamp below 2^57, such as one that is given in microseconds.
func TimeOf(r *kgo.Record) time.Time {
	nanos := r.Timestamp.UnixNano()
	if nanos%1e6 == 0 {
		return r.Timestamp
	}
	// A million is 15625 times 2^6. This is the inverse of 15625 modulo 2^64.
	const inverse = 8723391485480952121
	return time.UnixMilli(nanos * inverse >> 6)
}
