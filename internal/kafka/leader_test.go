package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func TestWatchNamesAPartitionWithNoLeaderAndSeesItReturn(t *testing.T) {
	fake := kafkatest.Start(t)
	log, _ := watch(t, fake)
	offline, err := Metadata(t.Context(), fake.Client(), []string{"raw"})
	kafkatest.Must(t, err)
	partition := &offline.Topics[0].Partitions[0]
	partition.Leader, partition.ErrorCode = -1, kerr.LeaderNotAvailable.Code

	// kfake's partitions always have a leader.
	elected := make(chan struct{})
	fake.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		select {
		case <-elected:
			return nil, nil, false
		default:
			fake.KeepControl()
			answer := *offline
			answer.Version = request.GetVersion()
			return &answer, nil, true
		}
	})
	log.Await(`a partition is offline; waiting for it" topic=raw error="partition 0 has no leader"`)
	close(elected)
	log.Await("in order again")
}
