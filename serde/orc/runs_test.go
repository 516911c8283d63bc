package orc

import (
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/filetest"
	"github.com/streamserde/streamserde/internal/testkit/random"
)

func streamOf(data []byte) *stream {
	var s stream
	s.open(&source{file: filetest.Section(data), chunkSize: 5, maxHeld: 1 << 20}, 0, int64(len(data)))
	return &s
}

func decodeInts(data []byte, count int, isSigned, version2 bool) (values []int64, err error) {
	var r intReader
	r.open(streamOf(data), isSigned, version2)
	for range count {
		values = append(values, int64(r.next()))
	}
	return values, r.in.from.err
}

// The good runs are the specification's examples, but for the last.
func TestIntegerRuns(t *testing.T) {
	for _, test := range []struct {
		name, hex string
		want      []int64
		err       string
	}{
		{name: "v1 falling", hex: "61ff64", want: []int64{100, 99, 98}},
		{name: "v1 literals", hex: "fb020306070b", want: []int64{2, 3, 6, 7, 11}},
		{name: "short repeat", hex: "0a2710", want: slices.Repeat([]int64{10000}, 5)},
		{name: "direct", hex: "5e035ca1ab1edeadbeef", want: []int64{23713, 43806, 57005, 48879}},
		{name: "delta", hex: "c609020222424246", want: []int64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29}},
		{name: "patched", hex: "8e132b2107d01e00147028323c46505a646e78828c96a0aab4befce8", want: []int64{2030, 2000, 2020, 1000000, 2040, 2050}},
		{name: "negative base, patch after a long gap", hex: "812b00e285" + strings.Repeat("00", 38) + "ff0140", want: append(slices.Repeat([]int64{-5}, 257), -3, -5)},
		{name: "patch outside", hex: "800100e1000009c0", err: "outside its run"},
		{name: "wide patch", hex: "80011fe100", err: "more than 64 bits"},
		{name: "lone delta", hex: "c6000202", err: "only one value"},
		{name: "cut", hex: "5e035ca1", err: "ends before"},
		{name: "v1 endless", hex: strings.Repeat("ff", 12), err: "more than 64 bits"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := decodeInts(must(hex.DecodeString(test.hex)), max(1, len(test.want)), false, !strings.HasPrefix(test.name, "v1"))
			if test.err != "" {
				filetest.WantError(t, err, test.err)
			} else if err != nil || !slices.Equal(got, test.want) {
				t.Errorf("got %v and error %v, want %v", got, err, test.want)
			}
		})
	}
}

func TestIntegersReadBack(t *testing.T) {
	source := random.New(1)
	for range 3000 {
		var values []int64
		for range 1 + source.IntN(4) {
			n := random.Pick(source, 0, int64(source.Uint64())>>source.IntN(64), math.MinInt64, math.MaxInt64)
			step := random.Pick(source, 0, 1, -1, int64(source.Uint64())>>source.IntN(64), math.MinInt64)
			jitter := random.Pick(source, 1, 1, 2, 300, int64(1)<<source.IntN(63))
			for range 1 + source.IntN(random.Pick(source, 4, 15, longestRun/4)) {
				values, n = append(values, n), n+step+source.Int64N(jitter)
			}
		}
		isSigned := source.IntN(2) == 0
		if got, err := decodeInts(appendIntRuns(nil, values, isSigned), len(values), isSigned, true); err != nil || !slices.Equal(got, values) {
			t.Fatalf("wrote %v, and read %v with error %v", values, got, err)
		}
	}
}

func TestRunsAreShort(t *testing.T) {
	rising, uneven := make([]int64, longestRun), make([]int64, longestRun)
	for i := range rising {
		rising[i], uneven[i] = 1e9+int64(i), 1e9+int64(i*10+i%3)
	}
	for name, test := range map[string]struct{ got, most int }{
		"rising": {len(appendIntRuns(nil, rising, true)), 8},
		"uneven": {len(appendIntRuns(nil, uneven, true)), 8 + longestRun/2},
		"bytes":  {len(appendByteRuns(nil, make([]byte, 1300))), 20},
	} {
		if test.got > test.most {
			t.Errorf("%s: took %d bytes, want at most %d", name, test.got, test.most)
		}
	}
}
