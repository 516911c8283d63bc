package faults

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
)

const fed = 300 // enough for every trait

// These inputs have the traits that they are named for.
const (
	aPlain, aTraced, aBilled         = 1, 2, 5
	anUnpaid, anOverflow, aTombstone = 7, 60, 9
	aFutureRow, aFutureMessage       = 100, 101
	aLarge, anIncompressible         = 102, 104
)

// madeUpFeed has the added pipeline from input 200 on.
func madeUpFeed() *feed {
	f := &feed{name: "made-up", partitions: Partitions, spans: []span{{from: 200}}}
	for n := range number(fed) {
		f.next()
		f.acknowledge(n, int64(n/Partitions))
	}
	return f
}

// A run is the records of each stage in order. Their places give them their offsets.
type run map[stage][]Record

var (
	output, keyed, added = stage{Output, false}, stage{Keyed, false}, stage{Added, false}
	letters, keptLetters = stage{DeadLetters, false}, stage{DeadLetters, true}
	redriven             = stage{Keyed, true}
)

// of returns the record that came of an input.
func (r run) of(s stage, n number) *Record { return &r[s][r.index(s, n)] }

func (r run) index(s stage, n number) int {
	return slices.IndexFunc(r[s], func(r Record) bool { return r.label() == fmt.Sprint(n) })
}

func (r run) drop(s stage, n number) { r[s] = slices.Delete(r[s], r.index(s, n), r.index(s, n)+1) }

func (r run) add(s stage, records ...Record) { r[s] = append(r[s], records...) }

func (r run) swap(s stage, a, b number) {
	first, second := r.of(s, a), r.of(s, b)
	*first, *second = *second, *first
}

func (r *Record) header(name string) *Header {
	return &r.Headers[slices.IndexFunc(r.Headers, func(h Header) bool { return h.Key == name })]
}

func madeUpLetter(f *feed, in input) Record {
	r := in.message()
	add := func(name string, value any) {
		r.Headers = append(r.Headers, Header{"streamserde." + name, fmt.Append(nil, value)})
	}
	add("error", "why")
	add("column", "cents")
	add("pipeline", "keyed")
	add("topic", f.source())
	add("partition", in.partition)
	add("offset", f.offsets[in.number])
	add("record", 0)
	switch in.trait {
	case futureMessage:
		add("timestamp", r.Time.UnixMilli())
		r.Time = time.UnixMilli(in.fedAt)
	case incompressible:
		add("truncated", len(r.Value))
		r.Value = r.Value[:targetLimit-1000]
	}
	return r
}

// madeUp returns the history of a faultless run after an edit, and the offsets of a redrive that passed every letter.
func madeUp(f *feed, edit func(run)) (_ *history, redriveOffsets map[int32]int64) {
	stages := []stage{output, keyed, added, letters, redriven, keptLetters}
	r := run{}
	for _, s := range stages {
		for _, in := range f.inputs {
			switch {
			case !f.requires(s, in):
			case s.stream == DeadLetters:
				r.add(s, madeUpLetter(f, in))
			default:
				r.add(s, in.row(s.stream))
			}
		}
	}
	edit(r)
	h, next, redriveOffsets := newHistory(f), map[streamPartition]int64{}, map[int32]int64{}
	for _, s := range stages {
		for partition := range int32(Partitions) {
			if s.redriven {
				h.add(s.stream, Record{Partition: partition, Headers: []Header{{numberHeader, []byte(endMark)}}})
				redriveOffsets[partition] = next[streamPartition{DeadLetters, partition}]
			}
		}
		for _, record := range r[s] {
			at := streamPartition{s.stream, record.Partition}
			record.Offset = next[at]
			next[at]++
			h.add(s.stream, record)
		}
	}
	return h, redriveOffsets
}

func TestCheckerFindsEachAnomaly(t *testing.T) {
	f := madeUpFeed()
	type counts = map[Anomaly]int
	instead := func(a Anomaly) counts { return counts{a: 1, Lost: 1} }
	labelled := func(label string) Record { return Record{Headers: []Header{{numberHeader, []byte(label)}}} }
	sameKey := number(slices.IndexFunc(f.inputs[1:], func(in input) bool {
		return in.trait == ordinary && in.partition == 0 && in.row(Keyed).Partition == f.inputs[0].row(Keyed).Partition
	}) + 1)
	for name, c := range map[string]struct {
		edit func(run)
		want counts
	}{
		"faultless":             {func(run) {}, nil},
		"first lost":            {func(r run) { r.drop(output, 0) }, counts{Lost: 1}},
		"last lost":             {func(r run) { r.drop(keyed, fed-1) }, counts{Lost: 1}},
		"dead letter lost":      {func(r run) { r.drop(letters, anUnpaid) }, counts{Lost: 1}},
		"tombstone lost":        {func(r run) { r.drop(output, aTombstone) }, counts{Lost: 1}},
		"stretch replayed":      {func(r run) { r.add(output, r[output][100:150]...) }, counts{Repeated: 50}},
		"dead letter repeated":  {func(r run) { r.add(letters, r[letters][0]) }, counts{Repeated: 1}},
		"copy in a loss's room": {func(r run) { *r.of(output, aPlain+Partitions) = *r.of(output, aPlain) }, instead(Repeated)},
		"swapped":               {func(r run) { r.swap(output, 0, Partitions) }, counts{Disordered: 1}},
		"keyed rows swapped": {func(r run) {
			row := *r.of(keyed, sameKey)
			r.drop(keyed, sameKey)
			r[keyed] = slices.Insert(r[keyed], 0, row)
		}, counts{Disordered: 1}},
		"partitions interleave": {func(r run) { r.swap(output, 0, 1) }, nil},
		"never fed":             {func(r run) { r.add(output, labelled(fmt.Sprint(fed)), Record{}) }, counts{Wrong: 2}},
		"aborted input":         {func(r run) { r.add(output, labelled(abortedMark)) }, counts{Aborted: 1}},

		"value changed":        {func(r run) { r.of(output, 0).Value = r.of(output, 1).Value }, instead(Wrong)},
		"tombstone emptied":    {func(r run) { r.of(output, aTombstone).Value = []byte{} }, instead(Wrong)},
		"wrong partition":      {func(r run) { r.of(output, aPlain).Partition++ }, instead(Wrong)},
		"keyed row not moved":  {func(r run) { r.of(keyed, aPlain).Partition = aPlain }, instead(Wrong)},
		"key lost":             {func(r run) { r.of(output, aPlain).Key = nil }, instead(WrongKey)},
		"input's key kept":     {func(r run) { r.of(keyed, aPlain).Key = r.of(output, aPlain).Key }, instead(WrongKey)},
		"header lost":          {func(r run) { row := r.of(keyed, aTraced); row.Headers = row.Headers[:3] }, instead(WrongHeaders)},
		"null header emptied":  {func(r run) { r.of(output, aTraced).header("trace").Value = []byte{} }, instead(WrongHeaders)},
		"time changed":         {func(r run) { r.of(output, aPlain).Time = time.Now() }, instead(WrongTime)},
		"input's time kept":    {func(r run) { r.of(keyed, aBilled).Time = r.of(output, aBilled).Time }, instead(WrongTime)},
		"letter's time":        {func(r run) { r.of(letters, anUnpaid).Time = time.Now() }, instead(WrongTime)},
		"letter's partition":   {func(r run) { r.of(letters, anUnpaid).header("streamserde.partition").Value = []byte("0") }, instead(WrongHeaders)},
		"letter's offset":      {func(r run) { r.of(letters, anUnpaid).header("streamserde.offset").Value = []byte("1") }, counts{WrongHeaders: 1}},
		"letter has no reason": {func(r run) { r.of(letters, anUnpaid).header("streamserde.error").Value = nil }, instead(WrongHeaders)},

		"future row written":   {func(r run) { r.add(keyed, f.inputs[aFutureRow].row(Keyed)) }, counts{Wrong: 1}},
		"future time kept":     {func(r run) { r.of(letters, aFutureMessage).Time = f.inputs[aFutureMessage].message().Time }, instead(WrongTime)},
		"future time not told": {func(r run) { r.of(letters, aFutureMessage).header("streamserde.timestamp").Value = nil }, instead(WrongHeaders)},
		"large row set aside":  {func(r run) { r.drop(keyed, aLarge); r.add(letters, madeUpLetter(f, f.inputs[aLarge])) }, instead(Wrong)},
		"cut not told":         {func(r run) { l := r.of(letters, anIncompressible); l.Headers = l.Headers[:len(l.Headers)-1] }, instead(WrongHeaders)},
		"cut to nothing":       {func(r run) { r.of(letters, anIncompressible).Value = []byte{} }, instead(Wrong)},

		"not redriven":           {func(r run) { r.drop(redriven, anOverflow) }, counts{Lost: 1}},
		"redriven twice":         {func(r run) { r.add(redriven, r[redriven][0]) }, counts{RedrivenTwice: 1}},
		"redriven key":           {func(r run) { r[redriven][0].Key = r[redriven][1].Key }, instead(WrongKey)},
		"redriven as a letter":   {func(r run) { r.of(redriven, anOverflow).Headers = r.of(letters, anOverflow).Headers }, instead(WrongHeaders)},
		"row before the mending": {func(r run) { r.add(keyed, r[redriven][0]) }, counts{Wrong: 1}},
		"failing letter passed":  {func(r run) { r.drop(keptLetters, anUnpaid) }, counts{Lost: 1}},
		"mended letter kept":     {func(r run) { r.add(keptLetters, *r.of(letters, anOverflow)) }, counts{Wrong: 1}},

		"added target has a gap":    {func(r run) { r.drop(added, 200) }, counts{Lost: 1}},
		"added target starts early": {func(r run) { r.add(added, *r.of(output, 199)) }, nil},
	} {
		v := check(madeUp(f, c.edit))
		if !maps.Equal(v.Counts, c.want) {
			t.Errorf("%s: got %v, want %v", name, v.Counts, c.want)
		}
		for _, delivery := range []string{AtLeastOnce, ExactlyOnce} {
			allowed := len(c.want) == 0 || delivery == AtLeastOnce && len(c.want) == 1 && c.want[Repeated] > 0
			for _, report := range []Report{{Delivery: delivery, Live: v}, {Delivery: delivery, Final: v}} {
				if err := report.Err(); (err == nil) != allowed {
					t.Errorf("%s, %s: got error %v", name, delivery, err)
				}
			}
		}
	}
}

func TestCheckerFindsWhatOnlyTheLiveReaderSaw(t *testing.T) {
	f := madeUpFeed()
	final, redriveOffsets := madeUp(f, func(run) {})
	live, _ := madeUp(f, func(run) {})
	if v := checkLive(live, final, redriveOffsets); len(v.Counts) > 0 {
		t.Errorf("equal histories: %s", v)
	}
	// Each input is there once and in order, but not at the offset where it lasted.
	seen := live.seen[streamPartition{Output, 0}]
	seen[len(seen)-1].offset++
	if v := checkLive(live, final, redriveOffsets); !maps.Equal(v.Counts, map[Anomaly]int{Aborted: 1}) {
		t.Errorf("a record that did not last: %s", v)
	}
}

func TestAnInstanceThatEndsWithoutCauseFailsTheTrial(t *testing.T) {
	if report := (Report{Crashes: []Exit{{Log: "a.log"}}}); report.Err() == nil {
		t.Error("no error")
	}
}
