package peek

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/security"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// A recorder keeps values and notes, and calls each after each value and when idle.
type recorder struct {
	values, notes []string
	each          func(*recorder) error
}

func (r *recorder) Message(record *kgo.Record) error {
	r.values = append(r.values, strings.TrimSpace(string(record.Value)))
	return r.Idle()
}

func (r *recorder) Idle() error {
	if r.each == nil {
		return nil
	}
	return r.each(r)
}

func (r *recorder) Note(text string) { r.notes = append(r.notes, text) }
func (r *recorder) String() string   { return strings.Join(r.values, " ") }

func read(t *testing.T, c *kafkatest.Cluster, q Query, r *recorder) error {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), kafkatest.Patience)
	defer cancel()
	cluster, err := kafka.Connect(ctx, c.ListenAddrs(), security.Settings{}, c.ClientOptions()...)
	kafkatest.Must(t, err)
	defer cluster.Close()
	q.Topic, q.BatchBytes = "t", 1<<20
	return Read(ctx, cluster, q, r)
}

func wantRead(t *testing.T, c *kafkatest.Cluster, q Query, want string) *recorder {
	t.Helper()
	r := new(recorder)
	if err := read(t, c, q, r); err != nil || r.String() != want {
		t.Errorf("%+v: got %q, %v; want %q", q, r, err, want)
	}
	return r
}

func last(n int) Query { return Query{FromEnd: true, Last: n} }

func TestPartitionsAreMergedByTime(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, kfake.NumBrokers(3))
	c.Create("t", 4)
	wantRead(t, c, Query{}, "")
	wantRead(t, c, last(3), "")
	start := time.Now().Truncate(time.Hour).Add(-time.Hour)
	for i, partition := range []int32{2, 0, 0, 1, 2, 0} {
		c.Produce(&kgo.Record{Topic: "t", Partition: partition, Value: fmt.Append(nil, i), Timestamp: start.Add(time.Duration(i) * time.Minute)})
	}
	wantRead(t, c, Query{}, "0 1 2 3 4 5")
	wantRead(t, c, Query{Partitions: []int32{2, 1, 2}}, "0 3 4")
	wantRead(t, c, Query{Since: start.Add(2 * time.Minute)}, "2 3 4 5")
	wantRead(t, c, Query{Since: start.Add(time.Hour)}, "")
	wantRead(t, c, last(0), "")
	wantRead(t, c, last(3), "3 4 5")
	wantRead(t, c, last(99), "0 1 2 3 4 5")
	kafkatest.WantError(t, read(t, c, Query{Partitions: []int32{4}}, new(recorder)), "no partition 4", "last is 3")
	if groups, err := c.Admin.ListGroups(t.Context()); len(groups) > 0 || err != nil {
		t.Errorf("groups: %v, %v", groups, err)
	}
}

func TestOnlyCommittedMessagesAreRead(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t)
	c.Create("t", 1)
	producer := c.Client(kgo.TransactionalID("id"), kgo.DefaultProduceTopic("t"))
	begin := func(values string) {
		kafkatest.Must(t, producer.BeginTransaction())
		for value := range strings.FieldsSeq(values) {
			kafkatest.Must(t, producer.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		}
	}
	for i, values := range []string{"a b", "no", "c", strings.Repeat("no ", 20)} {
		begin(values)
		kafkatest.Must(t, producer.EndTransaction(t.Context(), i%2 == 0))
	}
	if r := wantRead(t, c, Query{}, "a b c"); r.notes != nil {
		t.Errorf("notes: %q", r.notes)
	}
	wantRead(t, c, last(2), "b c")
	begin("open")
	if r := wantRead(t, c, last(1), "c"); len(r.notes) != 1 || !strings.Contains(r.notes[0], "transaction open at offset 28") {
		t.Errorf("notes: %q", r.notes)
	}
}

func TestCompactedGapsAndTail(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t)
	c.Create("t", 1, "cleanup.policy=compact", "delete.retention.ms=0")
	past := time.Now().Add(-time.Hour)
	for pair := range strings.FieldsSeq("a=1 b=2 c=3 c=4 c=5 d=6 e=7") {
		key, value, _ := strings.Cut(pair, "=")
		c.Produce(&kgo.Record{Topic: "t", Key: []byte(key), Value: []byte(value), Timestamp: past})
	}
	c.Compact()
	wantRead(t, c, Query{}, "1 2 5 6 7")
	wantRead(t, c, last(4), "2 5 6 7")
	wantRead(t, c, Query{Partitions: []int32{0}, Offset: new(int64(4))}, "5")
	kafkatest.WantError(t, read(t, c, Query{Partitions: []int32{0}, Offset: new(int64(3))}, new(recorder)), "no message at offset 3", "compaction")

	// A broker answers a fetch within a tail that is gone with no batch at all.
	c.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		fetch := req.(*kmsg.FetchRequest)
		resp, partition := fetch.ResponseKind().(*kmsg.FetchResponse), kmsg.NewFetchResponseTopicPartition()
		partition.HighWatermark, partition.LastStableOffset = 7, 7
		resp.Topics = []kmsg.FetchResponseTopic{{Topic: "t", TopicID: fetch.Topics[0].TopicID, Partitions: []kmsg.FetchResponseTopicPartition{partition}}}
		return resp, nil, true
	})
	wantRead(t, c, Query{}, "")
}

func TestReadingGoesOnAfterAMoveAndADeletion(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t, kfake.NumBrokers(2))
	c.Create("t", 1)
	producer := c.Client(kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.DefaultProduceTopic("t"))
	for _, value := range []string{"a", "b", "c", "d"} { // each fills a fetch
		kafkatest.Must(t, producer.ProduceSync(t.Context(), kgo.StringRecord(value+strings.Repeat(" ", 300<<10))).FirstErr())
	}
	r := &recorder{each: func(r *recorder) (err error) {
		switch r.String() {
		case "a":
			err = c.MoveTopicPartition("t", 0, 1-c.LeaderFor("t", 0))
		case "a b":
			_, err = c.Admin.DeleteRecords(t.Context(), kadm.Offsets{"t": {0: {Topic: "t", At: 3}}})
		}
		return err
	}}
	if err := read(t, c, Query{}, r); err != nil || r.String() != "a b d" || len(r.notes) != 1 {
		t.Errorf("got %q, %q, %v", r, r.notes, err)
	}
}

func TestFailuresNameTheMend(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t)
	kafkatest.WantError(t, read(t, c, Query{}, new(recorder)), "topic t at ", "does not exist")
	c.Create("t", 1)
	producer := c.Client(kgo.ProducerBatchMaxBytes(4<<20), kgo.DefaultProduceTopic("t"))
	kafkatest.Must(t, producer.ProduceSync(t.Context(), kgo.SliceRecord(make([]byte, 2<<20))).FirstErr())
	kafkatest.WantError(t, read(t, c, Query{}, new(recorder)), "offset 0", "limits.batch_bytes")
	c.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
		resp := req.ResponseKind().(*kmsg.FetchResponse)
		resp.ErrorCode = kerr.TopicAuthorizationFailed.Code
		return resp, nil, true
	})
	kafkatest.WantError(t, read(t, c, Query{}, new(recorder)), "grant Read")
}

func TestFollowMissesNothingAndFindsNewPartitions(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t)
	c.Create("t", 1)
	c.Write("t", 0, "a", "b")
	seen := 0
	r := &recorder{each: func(r *recorder) error {
		if len(r.values) == seen {
			return nil
		}
		switch seen++; seen {
		case 1: // between finding the end and following from it
			c.Write("t", 0, "c")
		case 2:
			_, err := c.Admin.CreatePartitions(t.Context(), 1, "t")
			producer := c.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
			return errors.Join(err, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Partition: 1, Value: []byte("d")}).FirstErr())
		default:
			return ErrEnough
		}
		return nil
	}}
	if err := read(t, c, Query{FromEnd: true, Last: 1, Follow: true}, r); !errors.Is(err, ErrEnough) || r.String() != "b c d" {
		t.Errorf("got %q, %v", r, err)
	}
}

func TestFollowEndsWithItsTopic(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t)
	c.Create("t", 1)
	remade := false
	r := &recorder{each: func(*recorder) (err error) {
		if !remade {
			remade = true
			_, err = c.Admin.DeleteTopic(t.Context(), "t")
			c.Create("t", 1)
		}
		return err
	}}
	kafkatest.WantError(t, read(t, c, Query{Follow: true}, r), "deleted")
}
