package kafka

import (
	"cmp"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func startReader(t *testing.T, c *kafkatest.Cluster) *Reader {
	t.Helper()
	return NewReader(c.Client(kgo.MaxDecompressBatchBytes(1 << 20)))
}

func readSpans(t *testing.T, r *Reader, spans ...Span) (string, error) {
	var values []string
	for record, err := range r.Records(t.Context(), spans...) {
		if err != nil {
			return strings.Join(values, " "), err
		}
		values = append(values, string(record.Value))
	}
	return strings.Join(values, " "), nil
}

func TestReaderYieldsTheCommittedMessagesOfEachSpan(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t)
	c.Create("t", 1)
	producer := c.Client(kgo.TransactionalID("id"), kgo.DefaultProduceTopic("t"))
	for i, values := range []string{"a b", "no", "c", "no no", "d", "no"} {
		kafkatest.Must(t, producer.BeginTransaction())
		for value := range strings.FieldsSeq(values) {
			kafkatest.Must(t, producer.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		}
		kafkatest.Must(t, producer.EndTransaction(t.Context(), i%2 == 0))
	}
	r := startReader(t, c)
	for want, spans := range map[string][]Span{
		"a b c d": {{"t", 0, Earliest, StableEnd}},
		"b c a":   {{"t", 0, 1, 10}, {"t", 0, 0, 1}},
		"":        {{"t", 0, 11, StableEnd}, {"t", 0, 5, 5}},
	} {
		if got, err := readSpans(t, r, spans...); got != want || err != nil {
			t.Errorf("%v: got %q, %v; want %q", spans, got, err, want)
		}
	}
}

func TestLastByKeyGivesWhatCompactionWouldLeave(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t)
	c.Create("t", 1)
	producer := c.Client(kgo.TransactionalID("id"), kgo.DefaultProduceTopic("t"))
	write := func(failure error, records ...*kgo.Record) error {
		return Transact(t.Context(), producer, func() error {
			return cmp.Or(producer.ProduceSync(t.Context(), records...).FirstErr(), failure)
		})
	}
	kafkatest.Must(t, write(nil, kgo.KeyStringRecord("a", "1"), kgo.KeyStringRecord("b", "1"), kgo.KeyStringRecord("a", "2")))
	kafkatest.WantError(t, write(errors.New("aborted"), kgo.KeyStringRecord("a", "3")), "aborted")
	kafkatest.Must(t, write(nil, &kgo.Record{Key: []byte("b")}))
	for end, want := range map[int64]map[string]string{2: {"a": "1", "b": "1"}, StableEnd: {"a": "2"}} {
		records, err := startReader(t, c).LastByKey(t.Context(), "t", end)
		if err != nil || !maps.EqualFunc(records, want, func(r *kgo.Record, value string) bool { return string(r.Value) == value }) {
			t.Errorf("up to %d: got %v, %v; want %v", end, records, err, want)
		}
	}
}

func TestReaderReportsDeletedOffsets(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t)
	c.Create("t", 1)
	c.Write("t", 0, "a", "b", "c")
	_, err := c.Admin.DeleteRecords(t.Context(), kadm.Offsets{"t": {0: {Topic: "t", At: 2}}})
	kafkatest.Must(t, err)
	r := startReader(t, c)
	_, err = readSpans(t, r, Span{"t", 0, 0, 3})
	kafkatest.WantError(t, err, "topic t", "partition 0", "offsets 0 to 1 were deleted")

	var missed Span
	r.OnGap = func(s Span) { missed = s }
	if got, err := readSpans(t, r, Span{"t", 0, 0, 3}); got != "c" || err != nil || missed != (Span{"t", 0, 0, 2}) {
		t.Errorf("got %q, %v, having missed %v", got, err, missed)
	}
}

func TestACursorThatShrinksMissesNothing(t *testing.T) {
	t.Parallel()
	c := kafkatest.Start(t)
	c.Create("t", 1)
	c.Write("t", 0, "a", "b", "c", "d", "e")
	c.Write("t", 0, "f", "g")
	for _, limit := range []int{0, 2*recordOverhead + 2, 1 << 20} {
		got, cursor := "", startReader(t, c).Cursor(Span{"t", 0, 0, 7})
		for range 7 {
			_, err := cursor.Head(t.Context())
			kafkatest.Must(t, err)
			if cursor.Shrink(limit); len(cursor.records) > limit/recordOverhead {
				t.Errorf("%d records are held in %d bytes", len(cursor.records), limit)
			}
			record, err := cursor.Head(t.Context())
			kafkatest.Must(t, err)
			got += string(record.Value)
			cursor.Advance()
		}
		if got != "abcdefg" {
			t.Errorf("within %d bytes: got %q", limit, got)
		}
	}
}
