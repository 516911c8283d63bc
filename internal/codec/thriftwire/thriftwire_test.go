package thriftwire

import (
	"encoding/hex"
	"errors"
	"math"
	"strings"
	"testing"
)

func unhex(t *testing.T, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sample(p Protocol) []byte {
	b := p.AppendBoolField(nil, 0, 1, false)
	b = p.AppendInt(p.AppendField(b, 1, 16, I64), I64, math.MinInt64)
	b = p.AppendDouble(p.AppendField(b, 16, 32, Double), 1.5)
	b = p.AppendBool(p.AppendBool(p.AppendList(p.AppendField(b, 32, -1, List), Bool, 2), true), false)
	b = p.AppendInt(p.AppendBytes(p.AppendMap(p.AppendField(b, -1, 2, Map), String, I16, 1), []byte("k")), I16, -2)
	return p.AppendStop(b)
}

// The bytes are worked out from the specifications.
var samples = map[Protocol]string{
	Compact: "12  f6 ffffffffffffffffff01  0740 000000000000f83f  0901 21 01 02  3b 01 84 016b 03  00",
	Binary:  "020001 00  0a0010 8000000000000000  040020 3ff8000000000000  0fffff 0200000002 01 00  0d0002 0b0600000001 000000016b fffe  00",
}

func TestWritesAndReadsTheSpecifiedBytes(t *testing.T) {
	for p, text := range samples {
		data := unhex(t, text)
		if got := sample(p); string(got) != string(data) {
			t.Errorf("%s: wrote %x", p, got)
		}
		r := NewReader(p, data)
		ok := r.Field(0) == Field{1, Bool} && !r.Bool() && r.Field(1) == Field{16, I64} && r.I64() == math.MinInt64 &&
			r.Field(16) == Field{32, Double} && r.Double() == 1.5 && r.Field(32) == Field{-1, List}
		element, size := r.List()
		ok = ok && element == Bool && size == 2 && r.Bool() && !r.Bool() && r.Field(-1) == Field{2, Map}
		key, value, size := r.Map()
		ok = ok && key == String && value == I16 && size == 1 && string(r.Bytes()) == "k" && r.I16() == -2 && r.Field(2).Type == Stop
		if !ok || r.Err() != nil || r.Offset() != len(data) {
			t.Errorf("%s: misread at byte %d: %v", p, r.Offset(), r.Err())
		}
	}
}

func TestEveryPrefixIsShort(t *testing.T) {
	for p := range samples {
		data := sample(p)
		for n := range data {
			r := NewReader(p, data[:n])
			if r.Skip(Struct, 2); !errors.Is(r.Err(), ErrShort) || r.Field(0).Type != Stop || r.Remaining() != 0 {
				t.Errorf("%s, %d bytes: %v", p, n, r.Err())
			}
		}
		allocations := testing.AllocsPerRun(10, func() {
			r := NewReader(p, data)
			if r.Skip(Struct, 2); r.Failed() || r.Remaining() != 0 {
				t.Errorf("%s: the whole was not skipped", p)
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", p, allocations)
		}
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		protocol Protocol
		data     string
		want     error
	}{
		{Compact, "1e", ErrCorrupt},
		{Compact, "14 ffff07", ErrCorrupt},
		{Compact, "15 ffffffff1f", ErrCorrupt},
		{Compact, "16 ffffffffffffffffff02", ErrCorrupt},
		{Compact, "18 ffffffff0f", ErrCorrupt},
		{Compact, "01 feff03 11", ErrCorrupt},
		{Compact, "19 11 03", ErrCorrupt},
		{Compact, "19 f3 ffffffff07 00", ErrShort},
		{Compact, "1c 1c 1c 00 00 00 00", ErrDepth},
		{Compact, "19 21 00 02 1b 00 00", nil},
		{Binary, "05 0001", ErrCorrupt},
		{Binary, "02 0001 02", ErrCorrupt},
		{Binary, "0b 0001 80000000", ErrCorrupt},
		{Binary, "0f 0001 00 7fffffff", ErrCorrupt},
		{Binary, "0d 0001 0a0a 7fffffff 00", ErrShort},
		{Binary, "0d 0001 0000 00000000 00", nil},
	} {
		r := NewReader(c.protocol, unhex(t, c.data))
		if r.Skip(Struct, 3); !errors.Is(r.Err(), c.want) {
			t.Errorf("%s %s: got %v, want %v", c.protocol, c.data, r.Err(), c.want)
		}
	}
}
