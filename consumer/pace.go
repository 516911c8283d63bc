package consumer

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/support/retry"
)

const (
	// minAllowance is the weight of input that a round may take when nothing is known of the output.
	minAllowance = 16 << 10
	// An acknowledgement counts for the rest of its period, and for the next. A period lasts
	// for some rounds too, or the allowance could not grow where every answer is slow.
	minPeriod, maxPeriod = 2500 * time.Millisecond, 30 * time.Second
	periodRounds         = 4
)

// A pacer limits the input in flight to half of what was acknowledged in the last few
// seconds. All of it can then be written in about two, which a transaction, a stop and
// a rebalance have time for, whatever quota the brokers set.
//
// It starts small and grows with each acknowledgement, so a fast output soon outruns it.
// It grows by no more than half, because a broker lets some ten seconds' worth of a quota
// through at once before it begins to throttle.
type pacer struct {
	log      *slog.Logger
	reminder retry.Reminder
	largest  atomic.Int64 // the bytes of the largest record that was fetched

	mu sync.Mutex
	// These are weights of input. taken is what was in flight at the last call of allowance, plus what has been polled since.
	taken          int
	recent, before int // acknowledged since periodStart, and in the period before
	rounds         int // that were allowed since periodStart, idle ones too
	periodStart    time.Time
	throttledUntil time.Time
	// exhaustedAt is when the allowance ran out, or zero if there is some.
	exhaustedAt time.Time
}

// OnFetchRecordBuffered implements [kgo.HookFetchRecordBuffered].
func (p *pacer) OnFetchRecordBuffered(r *kgo.Record) {
	size := int64(recordBytes(r))
	for known := p.largest.Load(); size > known && !p.largest.CompareAndSwap(known, size); {
		known = p.largest.Load()
	}
}

// maxRecordWeight returns a weight that no fetched record exceeds.
func (p *pacer) maxRecordWeight() int { return recordWeight + int(p.largest.Load()) }

// take records the weight of what was polled.
func (p *pacer) take(weight int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken += weight
}

// allowance returns the weight that may be polled, given that of the input in flight.
func (p *pacer) allowance(inFlight int, now time.Time) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if age := now.Sub(p.periodStart); age >= maxPeriod {
		p.recent, p.before, p.rounds, p.periodStart = 0, 0, 0, now
	} else if age >= minPeriod && p.rounds >= periodRounds {
		p.recent, p.before, p.rounds, p.periodStart = 0, p.recent, 0, now
	}
	p.recent, p.taken = p.recent+p.taken-inFlight, inFlight

	allowance := minAllowance + (p.recent+p.before)/2 - inFlight
	switch {
	case allowance > 0:
		p.rounds, p.exhaustedAt = p.rounds+1, time.Time{}
	case p.exhaustedAt.IsZero():
		p.exhaustedAt = now
	case now.Sub(p.exhaustedAt) >= stallAfter && now.Sub(p.throttledUntil) >= stallAfter:
		// No quota is the cause. One partition without a leader must not hold up the others.
		return maxInFlight
	}
	return allowance
}

// isThrottled reports whether a broker has throttled this member recently.
func (p *pacer) isThrottled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.throttledUntil) < stallAfter
}

// OnBrokerThrottle implements [kgo.HookBrokerThrottle]. It forgets the
// earlier acknowledgements, which say nothing of the quota.
func (p *pacer) OnBrokerThrottle(broker kgo.BrokerMetadata, delay time.Duration, _ bool) {
	if p.reminder.IsDue() {
		p.log.Warn("the broker is throttling this client; slowing down to fit. To go faster, raise its quota: producer_byte_rate, consumer_byte_rate or request_percentage",
			"broker", broker.NodeID, "delay", delay)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recent, p.before = 0, 0
	if until := time.Now().Add(delay); until.After(p.throttledUntil) {
		p.throttledUntil = until
	}
}

// awaitAllowance returns the weight that may be polled, which is none if ctx ends first.
func (c *Consumer) awaitAllowance(ctx context.Context) int {
	for {
		_, inFlight := c.ledger.progress()
		if allowance := c.pacer.allowance(inFlight, time.Now()); allowance > 0 {
			return allowance
		}
		if c.output.Flush(ctx) != nil || !c.ledger.awaitWeightBelow(ctx, inFlight) {
			return 0
		}
	}
}
