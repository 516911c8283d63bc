package consumer

import (
	"log/slog"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestThePaceFollowsTheAcknowledgements(t *testing.T) {
	p, start := &pacer{log: slog.New(slog.DiscardHandler)}, time.Now()
	want := func(when string, inFlight int, after time.Duration, want int) {
		t.Helper()
		if got := p.allowance(inFlight, start.Add(after)); got != want {
			t.Errorf("%s: the allowance is %d, want %d", when, got, want)
		}
	}
	want("at the start", 0, 0, minAllowance)
	p.take(1000_000)
	want("with a fifth unacknowledged", 200_000, time.Second, minAllowance+200_000)
	want("with all acknowledged", 0, 3*time.Second, minAllowance+500_000)
	for idle := 3 * time.Second; idle < 10*time.Second; idle += idlePoll {
		p.allowance(0, start.Add(idle))
	}
	want("after a lull", 0, 10*time.Second, minAllowance)

	p.take(minAllowance)
	want("with no answer", minAllowance, 10*time.Second, 0)
	want("in a stall", minAllowance, 10*time.Second+stallAfter, maxInFlight)
	p.take(1000_000)
	want("after the stall", minAllowance, 15*time.Second, 500_000)

	p.OnBrokerThrottle(kgo.BrokerMetadata{}, time.Hour, true)
	want("when throttled", minAllowance, 15*time.Second, 0)
	want("when throttled for long", minAllowance, 15*time.Second+stallAfter, 0)
}

func TestThePaceGrowsWhereEveryAnswerIsSlow(t *testing.T) {
	p, now, allowance := new(pacer), time.Now(), 0
	for range 20 {
		allowance, now = p.allowance(0, now), now.Add(6*time.Second)
		p.take(allowance)
	}
	if allowance < maxInFlight {
		t.Errorf("the allowance has reached %d", allowance)
	}
}
