package monitor

import (
	"context"
	"slices"
	"time"

	"github.com/streamserde/streamserde/consumer"
)

// A partitionLag is a lag, with how long the partition has stood at its offset.
type partitionLag struct {
	consumer.Lag
	// The partition had a lag at this committed offset in each probe from since to seen.
	since, seen time.Time
	// empty is set if the lag holds nothing to read, so that no commit will follow.
	empty bool
}

func (l partitionLag) offsets() int64 {
	if l.empty {
		return 0
	}
	return l.Offsets()
}

// trackLags carries each lag's age over from the last probe, and sorts the oldest first.
func trackLags(ctx context.Context, member Member, last []partitionLag, lags []consumer.Lag) []partitionLag {
	type place struct {
		topic     string
		partition int32
		offset    int64
	}
	before := map[place]partitionLag{}
	for _, l := range last {
		before[place{l.Topic, l.Partition, l.From}] = l
	}
	now, tracked := time.Now(), make([]partitionLag, len(lags))
	for i, l := range lags {
		was := before[place{l.Topic, l.Partition, l.From}]
		tracked[i] = partitionLag{Lag: l, since: now, seen: now, empty: was.empty && was.To == l.To}
		if was.offsets() > 0 {
			tracked[i].since = was.since
		}
	}
	slices.SortFunc(tracked, func(a, b partitionLag) int { return a.since.Compare(b.since) })

	// Only the oldest lag that is not empty decides health, so no later one is fetched.
	for i := range tracked {
		if l := &tracked[i]; l.offsets() > 0 && l.since.Before(now) {
			if l.empty = member.IsEmpty(ctx, l.Lag); !l.empty {
				break
			}
		}
	}
	return tracked
}
