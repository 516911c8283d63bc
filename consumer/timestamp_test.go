package consumer_test

import (
	"encoding/binary"
	"hash/crc32"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/sink"
)

// writeAt writes a message with a timestamp that the client's own producer may be unable to give.
func (b *bench) writeAt(millis int64) {
	b.t.Helper()
	record := kmsg.Record{Value: []byte("1")}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, FirstTimestamp: millis, MaxTimestamp: millis,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: 1, Records: record.AppendTo(nil),
	}
	raw := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[8:], uint32(len(raw)-12))
	binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], crc32.MakeTable(crc32.Castagnoli)))

	topics, err := b.Admin.ListTopics(b.t.Context(), "in")
	kafkatest.Must(b.t, err)
	req := kmsg.NewPtrProduceRequest()
	req.Acks = -1
	req.Topics = []kmsg.ProduceRequestTopic{{Topic: "in", TopicID: topics["in"].ID, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: raw}}}}
	resp, err := req.RequestWith(b.t.Context(), b.Client().Broker(int(topics["in"].Partitions[0].Leader)))
	kafkatest.Must(b.t, err)
	kafkatest.Must(b.t, kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
}

func TestATimestampThatCannotBeCarriedOverMakesABadRecord(t *testing.T) {
	b := newBench(t, 1)
	const millis = 1709211900250
	b.writeAt(millis)
	b.writeAt(millis * 1000)
	b.writeAt(-1) // none
	before := time.Now().Truncate(time.Millisecond)
	b.runToEnd()

	out, letters := b.Read("out"), b.Read("dlq")
	if len(out) != 2 || len(letters) != 1 || out[0].Timestamp.UnixMilli() != millis || out[1].Timestamp.UnixMilli() != -1 {
		t.Fatalf("got the rows %v and the letters %v", out, letters)
	}
	letter := letters[0]
	if h := letter.Headers[len(letter.Headers)-1]; h.Key != sink.HeaderTimestamp || string(h.Value) != "1709211900250000" {
		t.Errorf("the letter has the headers %s", letter.Headers)
	}
	if got := letter.Timestamp; got.Before(before) || got.After(time.Now()) {
		t.Errorf("the letter has the time %v, want the present", got.UTC())
	}
}
