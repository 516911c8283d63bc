package faults

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A Stream is one of the topics that the pipelines write.
type Stream int

// The streams. A trial with an archive has only the first two.
const (
	Output      Stream = iota // rows with their input's key, timestamp and partition
	DeadLetters               // of the keyed pipeline, or of the archive
	Keyed                     // rows with a key and a timestamp from their columns
	Added                     // like Output, from a pipeline that comes and goes
)

func (s Stream) String() string {
	return [...]string{"output", "dead letters", "keyed output", "added output"}[s]
}

// Streams returns those that the trial reads.
func (f *feed) Streams() []Stream {
	if f.forFiles {
		return []Stream{Output, DeadLetters}
	}
	return []Stream{Output, DeadLetters, Keyed, Added}
}

// A stage is the part of a stream that the instances wrote, or the part that the redrive did.
type stage struct {
	stream   Stream
	redriven bool
}

func (s stage) String() string {
	if s.redriven {
		return "redriven " + s.stream.String()
	}
	return s.stream.String()
}

// allows reports whether the input may stand in a stage.
func (s stage) allows(in input) bool {
	fitsOnceWidened := in.trait == overflow || in.trait == largeOverflow
	isRow := in.trait == ordinary || in.trait == large
	switch s {
	case stage{Output, false}, stage{Added, false}:
		return isRow || in.trait == tombstone || in.trait == futureRow
	case stage{Keyed, false}:
		return isRow
	case stage{Keyed, true}:
		return fitsOnceWidened
	case stage{DeadLetters, false}:
		return !isRow && in.trait != tombstone
	case stage{DeadLetters, true}:
		return !isRow && in.trait != tombstone && !fitsOnceWidened
	default:
		return false
	}
}

// requires reports whether the input must stand in a stage. The feed must be over.
func (f *feed) requires(s stage, in input) bool {
	switch {
	case !s.allows(in) || s.redriven && f.forFiles:
		return false
	case s.stream == Added:
		return slices.ContainsFunc(f.spans, func(s span) bool {
			return in.number >= s.from && (s.until == nil || f.offsets[in.number] < s.until[in.partition])
		})
	default:
		return true
	}
}

var javaPartitioner = kgo.StickyKeyPartitioner(nil).ForTopic("")

func javaPartition(key []byte) int32 {
	return int32(javaPartitioner.Partition(&kgo.Record{Key: key}, Partitions))
}

// carried returns the input as a target gets it, which lacks the partitions that the source has gained.
func (in input) carried() Record {
	r := in.message()
	if r.Partition >= Partitions {
		r.Partition = javaPartition(r.Key)
	}
	return r
}

// row returns what the input becomes in a stream of rows.
func (in input) row(stream Stream) Record {
	r := in.carried()
	if r.Value != nil {
		billed := "null"
		if at := in.billed(); !at.IsZero() {
			billed = at.Format(`"2006-01-02T15:04:05"`)
		}
		r.Value = fmt.Appendf(nil, `{"id":%d,"account":"%s","cents":%s,"billed":%s,"note":"%s"}`, in.number, in.account(), in.cents(), billed, in.note())
	}
	if stream == Keyed {
		if r.Value != nil {
			r.Key = []byte(in.account())
			if at := in.billed(); !at.IsZero() {
				r.Time = at
			}
		}
		r.Partition = javaPartition(r.Key)
	}
	return r
}

// defectOf returns what is wrong with a record that came of the input, if anything.
func defectOf(got, want Record) Anomaly {
	switch {
	case !same(got.Key, want.Key):
		return WrongKey
	case !same(got.Value, want.Value) || got.Partition != want.Partition:
		return Wrong
	case !slices.EqualFunc(got.Headers, want.Headers, func(a, b Header) bool { return a.Key == b.Key && same(a.Value, b.Value) }):
		return WrongHeaders
	case !got.Time.Equal(want.Time):
		return WrongTime
	default:
		return ""
	}
}

// same tells nil from empty.
func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// defectOfDeadLetter is like defectOf for a dead letter. It also returns the offset that the letter
// gives for its original, which the feed may not know yet.
func (f *feed) defectOfDeadLetter(got Record, in input) (_ Anomaly, origin int64) {
	want := in.carried()
	want.Partition = in.partition % Partitions
	wantOurs := map[string]string{"pipeline": "keyed", "topic": f.source(), "partition": fmt.Sprint(in.partition), "record": "0"}
	if f.forFiles {
		wantOurs["pipeline"] = "archive"
	}
	switch in.trait {
	case futureMessage:
		wantOurs["timestamp"] = fmt.Sprint(want.Time.UnixMilli())
		want.Time = time.UnixMilli(in.fedAt)
		if got.Time.After(want.Time) && !got.Time.After(time.Now()) { // any time since will do
			want.Time = got.Time
		}
	case incompressible:
		wantOurs["truncated"] = fmt.Sprint(len(want.Value))
		want.Value = want.Value[:min(max(len(got.Value), targetLimit/2), len(want.Value)-1)]
	}

	ours := map[string]string{}
	for len(got.Headers) > 0 {
		last := got.Headers[len(got.Headers)-1]
		name, isOurs := strings.CutPrefix(last.Key, "streamserde.")
		if _, isRepeated := ours[name]; !isOurs || isRepeated {
			break
		}
		ours[name], got.Headers = string(last.Value), got.Headers[:len(got.Headers)-1]
	}
	origin, _ = strconv.ParseInt(ours["offset"], 10, 64) // the comparison below finds one that is no number
	wantOurs["offset"], wantOurs["error"], wantOurs["column"] = fmt.Sprint(origin), ours["error"], ours["column"]
	if in.trait == unpaid || in.trait == overflow || in.trait == largeOverflow {
		wantOurs["column"] = "cents"
	}
	if defect := defectOf(got, want); defect != "" || maps.Equal(ours, wantOurs) && ours["error"] != "" {
		return defect, origin
	}
	return WrongHeaders, origin
}
