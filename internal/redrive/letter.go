package redrive

import (
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/pipeline"
	"github.com/streamserde/streamserde/internal/sink"
	"github.com/streamserde/streamserde/serde"
)

// The places of our headers in a set of them.
const (
	atError = iota
	atColumn
	atPipeline
	atTopic
	atPartition
	atOffset
	setSize
)

var setNames = [setSize]string{sink.HeaderError, sink.HeaderColumn, sink.HeaderPipeline, sink.HeaderTopic, sink.HeaderPartition, sink.HeaderOffset}

// A letter is a message of a dead-letter topic that has our headers.
type letter struct {
	*pipeline.Message
	first     int // where in the headers ours begin
	source    pipeline.Origin
	truncated bool
}

// open reports whether m is a dead letter. Only the last full set of headers is
// ours: the original may have had any, even those of an earlier dead letter.
func open(m *pipeline.Message) (l letter, ok bool) {
	l = letter{Message: m, first: len(m.Headers) - setSize}
	named := func(h pipeline.Header, name string) bool { return h.Key == name }
	for l.first >= 0 && !slices.EqualFunc(m.Headers[l.first:l.first+setSize], setNames[:], named) {
		l.first--
	}
	if l.first < 0 {
		return l, false
	}
	partition, partitionErr := strconv.ParseUint(l.header(atPartition), 10, 31)
	offset, offsetErr := strconv.ParseUint(l.header(atOffset), 10, 63)
	l.source = pipeline.Origin{Topic: l.header(atTopic), Partition: int32(partition), Offset: int64(offset)}
	l.truncated = slices.ContainsFunc(m.Headers[l.first+setSize:], func(h pipeline.Header) bool { return h.Key == sink.HeaderTruncated })
	return l, partitionErr == nil && offsetErr == nil
}

func (l letter) header(at int) string { return string(l.Headers[l.first+at].Value) }

// original returns the message as the pipeline first read it.
func (l letter) original() pipeline.Message {
	m := *l.Message
	later := slices.DeleteFunc(slices.Clone(l.Headers[l.first+setSize:]), func(h pipeline.Header) bool { return h.Key == sink.HeaderRecord })
	m.Headers, m.Origin = slices.Concat(l.Headers[:l.first], later), l.source
	return m
}

// withReason returns the letter's headers with another reason.
func (l letter) withReason(bad *serde.BadRecord) []pipeline.Header {
	headers := slices.Clone(l.Headers)
	headers[l.first+atError].Value, headers[l.first+atColumn].Value = []byte(bad.Reason), []byte(bad.Column)
	return headers
}

func messageOf(r *kgo.Record) pipeline.Message {
	m := pipeline.Message{Key: r.Key, Value: r.Value, Time: r.Timestamp, Origin: pipeline.Origin{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset}}
	for _, h := range r.Headers {
		m.Headers = append(m.Headers, pipeline.Header(h))
	}
	return m
}
