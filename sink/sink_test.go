package sink

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

const limit = 2000

var target = Target{Topic: "t", Partitions: 3, MaxMessageBytes: limit}

// serve returns a cluster with the target, and a producer for its sinks.
func serve(t *testing.T) (*kafkatest.Cluster, *Producer, *kafkatest.Log) {
	cluster := kafkatest.Start(t)
	cluster.Create("t", 3, "max.message.bytes=2000")
	return cluster, connect(t, cluster), kafkatest.NewLog(t)
}

func connect(t *testing.T, cluster *kafkatest.Cluster, opts ...kgo.Opt) *Producer {
	producer, err := NewProducer([]Target{target}, append(cluster.ClientOptions(), opts...)...)
	kafkatest.Must(t, err)
	t.Cleanup(producer.Close)
	return producer
}

func store(s pipeline.Sink, batch ...pipeline.Message) error {
	result := make(chan error, 1)
	s.Write(batch, func(err error) { result <- err })
	return <-result
}

// noise returns bytes that compression cannot shrink.
func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(b)
	return b
}

func messageOf(r *kgo.Record) pipeline.Message {
	m := pipeline.Message{Key: r.Key, Value: r.Value, Time: r.Timestamp}
	for _, h := range r.Headers {
		m.Headers = append(m.Headers, pipeline.Header(h))
	}
	return m
}

func TestMessagesArriveAsTheyWere(t *testing.T) {
	cluster, producer, log := serve(t)
	when := time.UnixMilli(1709211900250)
	sent := []pipeline.Message{
		{Key: []byte("\x00\xff"), Value: []byte("row"), Time: when, Headers: []pipeline.Header{
			{Key: "h", Value: []byte("1")}, {Key: "h", Value: []byte{}}, {Key: "h"},
		}},
		{Key: []byte("tombstone"), Time: when.Add(-time.Hour)},
		{Key: []byte{}, Value: []byte{}, Time: time.UnixMilli(0), Headers: []pipeline.Header{{Key: "last", Value: []byte("2")}}},
	}
	out := NewTopic(producer, target, 3, log.Logger)
	kafkatest.Must(t, store(out, sent...))
	kafkatest.Must(t, store(out))
	kafkatest.Must(t, store(out, sent[1])) // in the room that the first batch had
	sent = append(sent, sent[1])

	var got []pipeline.Message
	for _, r := range cluster.Read("t") {
		got = append(got, messageOf(r))
	}
	if !reflect.DeepEqual(got, sent) {
		t.Fatalf("got %#v\nwant %#v", got, sent)
	}
}

func TestPlacement(t *testing.T) {
	// Kafka's UtilsTest gives murmur2 of "21" as -973932308 and of "foobar" as -790332482.
	java := func(hash int32) int32 { return hash & 0x7fffffff % 7 }
	seven := Target{Partitions: 7}
	for _, test := range []struct {
		name         string
		key          []byte
		from, source int32
		want         int32
	}{
		{"equal counts keep the number", []byte("21"), 5, 7, 5},
		{"a key goes where Java puts it", []byte("21"), 1, 2, java(-973932308)},
		{"another key", []byte("foobar"), 1, 12, java(-790332482)},
		{"no key goes by modulo", nil, 9, 12, 2},
		{"a partition that the source gained", nil, 8, 7, 1},
	} {
		if got := seven.partitionFor(&kgo.Record{Key: test.key}, &pipeline.Message{Origin: pipeline.Origin{Partition: test.from}}, test.source); got != test.want {
			t.Errorf("%s: partition %d, want %d", test.name, got, test.want)
		}
	}
	rekeyed := &pipeline.Message{Rekeyed: true, Origin: pipeline.Origin{Partition: 5}}
	if got, want := seven.partitionFor(&kgo.Record{Key: []byte("21")}, rekeyed, 7), java(-973932308); got != want || want == 5 {
		t.Errorf("a key from a column: partition %d, want %d", got, want)
	}
}

func TestAdmitDrawsTheLineWhereTheClientDoes(t *testing.T) {
	_, producer, log := serve(t)
	out := NewTopic(producer, target, 3, log.Logger)
	m := pipeline.Message{Key: noise(70), Value: noise(limit), Headers: []pipeline.Header{{Key: "h", Value: noise(200)}}}
	bad, ok := errors.AsType[*serde.BadRecord](out.Admit(&m))
	if !ok || bad.Fault != serde.FaultLimit {
		t.Fatalf("an oversized message gave %v", bad)
	}
	kafkatest.WantError(t, bad, "max.message.bytes", "topic t", "2000")

	for out.Admit(&m) != nil {
		m.Value = m.Value[:len(m.Value)-1]
	}
	kafkatest.Must(t, store(out, m))
	m.Value = m.Value[:len(m.Value)+4] // the client's count varies by up to three with the protocol's version
	if err := store(out, m); !errors.Is(err, kerr.MessageTooLarge) {
		t.Fatalf("Admit refuses a message that can be written: %v", err)
	}
}

func TestSmallMessagesAreBatchedWithinTheTopicsLimit(t *testing.T) {
	cluster, producer, log := serve(t)
	batch := make([]pipeline.Message, 100)
	for i := range batch {
		batch[i].Value = noise(100 + i)
	}
	kafkatest.Must(t, store(NewTopic(producer, target, 3, log.Logger), batch...))
	if got := cluster.Count("t"); got != len(batch) {
		t.Fatalf("%d messages arrived", got)
	}
}

func TestACompactedTopicAdmitsOnlyKeyedMessages(t *testing.T) {
	out := NewTopic(nil, Target{Topic: "t", MaxMessageBytes: limit, Compacted: true}, 1, nil)
	kafkatest.WantError(t, out.Admit(&pipeline.Message{Value: []byte("v")}), "no key", "compacted")
	kafkatest.Must(t, out.Admit(&pipeline.Message{Key: []byte{}}))
}

func TestOneFailedRecordFailsItsBatch(t *testing.T) {
	cluster, producer, log := serve(t)
	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "t", Partitions: []int32{1}, Err: kerr.InvalidRecord, Count: -1})
	batch := make([]pipeline.Message, 3)
	for i := range batch {
		batch[i].Origin.Partition = int32(i)
	}
	kafkatest.WantError(t, store(NewTopic(producer, target, 3, log.Logger), batch...), "topic t partition 1", "INVALID_RECORD")
}

func TestAdmitJudgesTimestamps(t *testing.T) {
	const day = 24 * time.Hour
	strict := Target{Topic: "t", MaxMessageBytes: limit, Retention: day, MaxBehind: 7 * day, MaxAhead: time.Hour}
	lenient := strict
	lenient.AllowsExpired = true
	now := time.Now()
	for name, test := range map[string]struct {
		target  Target
		m       pipeline.Message
		refusal string
		expired bool
	}{
		"the present":         {target: strict},
		"none":                {target: strict, m: pipeline.Message{Time: time.UnixMilli(-1)}},
		"a little ahead":      {target: strict, m: pipeline.Message{Time: now.Add(time.Hour)}},
		"too far ahead":       {target: strict, m: pipeline.Message{Time: now.Add(2 * time.Hour)}, refusal: "after.max.ms"},
		"too long ago":        {target: lenient, m: pipeline.Message{Time: now.Add(-8 * day)}, refusal: "before.max.ms"},
		"past 2262":           {target: target, m: pipeline.Message{Time: time.UnixMilli(1709211900250000)}, refusal: "1709211900250000"},
		"a column's, kept":    {target: strict, m: pipeline.Message{Time: now.Add(time.Minute - day), Retimed: true}},
		"a column's, expired": {target: strict, m: pipeline.Message{Time: now.Add(-day - time.Second), Retimed: true}, refusal: "to.expired: allow"},
		"allowed":             {target: lenient, m: pipeline.Message{Time: now.Add(-2 * day), Retimed: true}, expired: true},
		"carried over":        {target: strict, m: pipeline.Message{Time: now.Add(-2 * day)}, expired: true},
	} {
		err := NewTopic(nil, test.target, 1, nil).Admit(&test.m)
		bad, isBad := errors.AsType[*serde.BadRecord](err)
		if isBad != (test.refusal != "") || isBad && !strings.Contains(bad.Reason, test.refusal) || test.m.Expired != test.expired {
			t.Errorf("%s: %v, and expired is %t", name, err, test.m.Expired)
		}
	}
}

func TestADeadLetterIsTheOriginalWithItsCause(t *testing.T) {
	cluster, producer, log := serve(t)
	shared := []pipeline.Header{{Key: "trace", Value: []byte("7")}, {Key: "the next message's"}}
	original := pipeline.Message{
		Key: []byte("k"), Value: []byte("x\x01\xff\n"), Headers: shared[:1], Time: time.UnixMilli(1709211900250),
		Origin:   pipeline.Origin{Topic: "raw", Partition: 2, Offset: 41},
		Rejected: &serde.BadRecord{Column: "items[1]", Reason: "not a number"},
	}
	kafkatest.Must(t, store(NewDeadLetters("orders", producer, target, 3, log.Logger), original))

	want := pipeline.Message{Key: original.Key, Value: original.Value, Time: original.Time, Headers: []pipeline.Header{
		shared[0],
		{Key: "streamserde.error", Value: []byte("not a number")},
		{Key: "streamserde.column", Value: []byte("items[1]")},
		{Key: "streamserde.pipeline", Value: []byte("orders")},
		{Key: "streamserde.topic", Value: []byte("raw")},
		{Key: "streamserde.partition", Value: []byte("2")},
		{Key: "streamserde.offset", Value: []byte("41")},
		{Key: "streamserde.record", Value: []byte("0")},
	}}
	letter := cluster.Read("t")[0]
	if got := messageOf(letter); !reflect.DeepEqual(got, want) || letter.Partition != 2 {
		t.Fatalf("partition %d has %v\nwant %v", letter.Partition, got, want)
	}
	if shared[1].Key != "the next message's" {
		t.Fatal("the headers were appended in place")
	}
}

func TestADeadLetterIsCutToFit(t *testing.T) {
	for name, test := range map[string]struct {
		key, value, header, reason, column int
		keepsHeader, keepsValue            bool
	}{
		"value":   {key: 10, value: 5000, header: 10, reason: 10, keepsHeader: true},
		"barely":  {key: 10, value: 1800, header: 10, reason: 10, keepsHeader: true},
		"headers": {key: 10, value: 100, header: 5000, reason: 10, keepsValue: true},
		"key":     {key: 5000, value: 100, header: 10, reason: 10},
		"reason":  {key: 10, value: 100, header: 10, reason: 5000},
		"column":  {key: 10, value: 100, header: 10, reason: 10, column: 5000},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, producer, log := serve(t)
			m := pipeline.Message{
				Key: noise(test.key), Value: noise(test.value), Headers: []pipeline.Header{{Key: "own", Value: noise(test.header)}},
				Origin:   pipeline.Origin{Topic: "raw", Offset: 41},
				Rejected: &serde.BadRecord{Reason: hex.EncodeToString(noise(test.reason)), Column: hex.EncodeToString(noise(test.column))},
			}
			letters := NewDeadLetters("p", producer, target, 3, log.Logger)
			kafkatest.Must(t, letters.Admit(&m))
			kafkatest.Must(t, store(letters, m))

			got := cluster.Read("t")[0]
			headers := map[string][]byte{}
			for _, h := range got.Headers {
				headers[h.Key] = h.Value
			}
			switch {
			case !bytes.Equal(headers[HeaderTruncated], decimal(int64(test.value))) || string(headers[HeaderOffset]) != "41":
				t.Errorf("the headers are %q", headers)
			case got.Value == nil || !bytes.HasPrefix(m.Value, got.Value) || !bytes.HasPrefix(m.Key, got.Key):
				t.Error("the key and value are not the starts of the originals")
			case test.keepsHeader != (headers["own"] != nil) || test.keepsValue != (len(got.Value) == test.value):
				t.Errorf("kept %d bytes of the value and %d of the header", len(got.Value), len(headers["own"]))
			}
		})
	}
}

func TestNothingOvertakesARefusedMessage(t *testing.T) {
	cluster, producer, log := serve(t)
	cluster.Refuse("t", kerr.InvalidRecord, func(r *kgo.Record) bool { return string(r.Value) == "refused" })
	out := NewTopic(producer, target, 3, log.Logger)
	for _, value := range []string{"refused", "later"} {
		if err := store(out, pipeline.Message{Value: []byte(value)}); !errors.Is(err, kerr.InvalidRecord) {
			t.Errorf("writing %q gave %v, want the broker's refusal", value, err)
		}
	}
	if got := cluster.Values("t"); len(got) > 0 {
		t.Errorf("the topic holds %q", got)
	}
}

// The client runs promises one after another, so one that blocks delays the news of a refusal.
func TestNothingOvertakesARefusalThatIsNotYetReported(t *testing.T) {
	cluster, producer, log := serve(t)
	cluster.Create("other", 1)
	refusals := cluster.Refuse("t", kerr.InvalidRecord, func(r *kgo.Record) bool { return string(r.Value) == "refused" })
	out := NewTopic(producer, target, 3, log.Logger)
	kafkatest.Must(t, store(out, pipeline.Message{Value: []byte("first")}))
	blocked, release := make(chan struct{}), make(chan struct{})
	unblock := sync.OnceFunc(func() { close(release) })
	defer unblock()
	producer.client.Produce(t.Context(), &kgo.Record{Topic: "other"}, func(*kgo.Record, error) {
		close(blocked)
		<-release
	})
	<-blocked

	results := make(chan error, 2)
	batch := []pipeline.Message{{Value: []byte("good"), Refusable: true}, {Value: []byte("refused"), Refusable: true}}
	out.Write(batch, func(err error) { results <- err })
	kafkatest.Await(t, "the refusal", func() bool { return refusals.Hits() > 0 })
	kafkatest.Await(t, "the client to hear of it", func() bool {
		ctx, _ := out.writer.state()
		return ctx.Err() != nil
	})
	out.Write([]pipeline.Message{{Value: []byte("later")}}, func(err error) { results <- err })
	// A client that would send it does so no later than the records that follow it.
	for stored := 2; stored <= 3; stored++ {
		producer.client.Produce(t.Context(), &kgo.Record{Topic: "other"}, nil)
		kafkatest.Await(t, "a record of another topic", func() bool { return cluster.Count("other") == stored })
	}
	unblock()

	if err := errors.Join(<-results, <-results); !errors.Is(err, pipeline.ErrRefused) || batch[0].Rejected != nil || batch[1].Rejected == nil {
		t.Errorf("got %v, and the batch is %v", err, batch)
	}
	if got := cluster.Values("t"); !slices.Equal(got, []string{"first", "good", "later"}) {
		t.Errorf("the topic holds %q", got)
	}
}

func TestATransactionFailsWhereARefusedRecordMayBeStored(t *testing.T) {
	cluster, _, log := serve(t)
	producer := connect(t, cluster, kgo.TransactionalID("id"))
	// The first try is stored though it times out, and then the topic's limit changes.
	stored := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "t", Err: kerr.RequestTimedOut})
	cluster.Refuse("t", kerr.InvalidTimestamp, func(r *kgo.Record) bool { return stored.Hits() > 0 && string(r.Value) == "refused" })
	kafkatest.Must(t, producer.client.BeginTransaction())
	if err := store(NewTopic(producer, target, 3, log.Logger), pipeline.Message{Value: []byte("refused"), Refusable: true}); !errors.Is(err, pipeline.ErrMustAbort) {
		t.Errorf("got %v, though the broker would take the next record for a repeat", err)
	}
}

func TestAMessageThatFitsCompressedIsWrittenInItsPlace(t *testing.T) {
	cluster, producer, log := serve(t)
	when := time.UnixMilli(1709211900250)
	sent := []pipeline.Message{
		{Value: []byte("before"), Time: when},
		{Key: []byte{}, Value: bytes.Repeat([]byte("snappy"), limit), Time: when.Add(1e6), Headers: []pipeline.Header{{Key: "h"}, {Key: "i", Value: []byte("1")}}},
		{Value: bytes.Repeat(noise(1000), 3000), Time: when.Add(2e6)},
		{Key: bytes.Repeat([]byte("tombstone"), limit), Time: when},
		{Value: []byte("after"), Time: when},
	}
	out := NewTopic(producer, target, 3, log.Logger)
	for i := range sent {
		kafkatest.Must(t, out.Admit(&sent[i]))
	}
	kafkatest.Must(t, store(out, sent...))
	records := cluster.Read("t")
	if !slices.EqualFunc(records, sent, func(r *kgo.Record, m pipeline.Message) bool { return reflect.DeepEqual(messageOf(r), m) }) {
		t.Fatal("the messages differ")
	}
	if records[1].Attrs.CompressionType() != uint8(kgo.CodecSnappy) || records[2].Attrs.CompressionType() != uint8(kgo.CodecZstd) {
		t.Error("zstd is not used just where snappy is too weak")
	}
}

func TestAnOversizeMessageCostsItsNeighboursFewRoundTrips(t *testing.T) {
	cluster, producer, log := serve(t)
	var requests atomic.Int64
	cluster.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		requests.Add(1)
		return nil, nil, false
	})
	batch := slices.Repeat([]pipeline.Message{{Value: []byte("a")}}, 201)
	batch[100].Value = bytes.Repeat([]byte("snappy"), limit)
	kafkatest.Must(t, store(NewTopic(producer, target, 3, log.Logger), batch...))
	// Three are needed, but the client may send part of a run before the rest is buffered.
	if n := requests.Load(); n > 10 || cluster.Count("t") != len(batch) {
		t.Errorf("%d messages took %d requests", cluster.Count("t"), n)
	}
}

func TestARefusedDeadLetterIsChangedInItsPlace(t *testing.T) {
	cluster, producer, log := serve(t)
	ahead := time.Now().Add(2 * time.Hour).Truncate(time.Millisecond)
	cluster.Refuse("t", kerr.InvalidTimestamp, func(r *kgo.Record) bool { return r.Timestamp.Equal(ahead) })
	cluster.Refuse("t", kerr.MessageTooLarge, func(r *kgo.Record) bool { return len(r.Value) > 1000 })
	batch := []pipeline.Message{{Value: []byte("a")}, {Value: noise(1500), Time: ahead}, {Value: []byte("c")}}
	for i := range batch {
		batch[i].Rejected = &serde.BadRecord{Reason: "bad"}
	}
	kafkatest.Must(t, store(NewDeadLetters("p", producer, target, 3, log.Logger), batch...))

	got := cluster.Read("t")
	if len(got) != 3 || string(got[0].Value) != "a" || string(got[2].Value) != "c" || len(got[2].Headers) != len(got[1].Headers)-2 {
		t.Fatalf("the letters are %v", got)
	}
	want := []pipeline.Header{{Key: HeaderTimestamp, Value: decimal(ahead.UnixMilli())}, {Key: HeaderTruncated, Value: []byte("1500")}}
	if m := messageOf(got[1]); !reflect.DeepEqual(m.Headers[len(m.Headers)-2:], want) || m.Time.After(time.Now()) || len(m.Value) < 500 || !batch[1].Truncated {
		t.Errorf("the letter has %d bytes, the time %v and the headers %s", len(m.Value), m.Time, m.Headers)
	}
	log.Await("a dead letter was cut")
}
