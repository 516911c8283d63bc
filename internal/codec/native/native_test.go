package native

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/serde"
)

func TestTimesAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		reach := []int64{1e9, 3e11, 1e15}[random.IntN(3)]
		want := time.Unix(random.Int64N(2*reach)-reach, random.Int64N(1e9)/powersOfTen[random.IntN(10)]*powersOfTen[random.IntN(2)]%1e9).UTC()
		text := scalar.AppendTimestamp(nil, want)
		if seconds, nanos := Time(text); seconds != want.Unix() || nanos != want.Nanosecond() {
			t.Fatalf("%s: got %d.%09d, want %v", text, seconds, nanos, want)
		}
		date := scalar.AppendDate(nil, want)
		if got := time.Unix(Days(date)*SecondsPerDay, 0).UTC(); got.Format(time.DateOnly) != want.Format(time.DateOnly) {
			t.Fatalf("%s: got %v", date, got)
		}
	}
}

func TestDecimalsAgreeWithBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		want := new(big.Int)
		for range 1 + random.IntN(38) {
			want.Add(want.Mul(want, big.NewInt(10)), big.NewInt([]int64{0, 9, random.Int64N(10)}[random.IntN(3)]))
		}
		if random.IntN(2) == 0 {
			want.Neg(want)
		}
		scale := random.IntN(39)
		text := new(big.Rat).SetFrac(want, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
		n := Decimal([]byte(text))
		size := n.Size()
		stored := n.AppendBigEndian(nil, size+random.IntN(4))
		back, fits := FromBigEndian(stored)
		value := new(big.Int).SetBytes(stored)
		if stored[0] > 127 {
			value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
		}
		shorter, _ := FromBigEndian(stored[len(stored)-size+1:])
		if got := string(n.AppendText(nil, scale)); got != text || back != n || !fits || value.Cmp(want) != 0 || size > 1 && shorter == n {
			t.Fatalf("%s: printed %s, stored % x in at least %d bytes", text, got, stored, size)
		}
	}
	if _, fits := FromBigEndian(append([]byte{0, 0x80}, make([]byte, 15)...)); fits {
		t.Error("2^127 fits")
	}
}

func TestValuesMustFitTheirColumn(t *testing.T) {
	money := serde.Type{Kind: serde.Decimal, Precision: 5, Scale: 2}
	for i, test := range []struct {
		typ  serde.Type
		add  func(*Column, *serde.Row) error
		want string // empty for a bad record
	}{
		{serde.Type{Kind: serde.TinyInt}, func(c *Column, r *serde.Row) error { return c.Int(r, -128) }, "-128"},
		{serde.Type{Kind: serde.TinyInt}, func(c *Column, r *serde.Row) error { return c.Int(r, 128) }, ""},
		{serde.Type{Kind: serde.BigInt}, func(c *Column, r *serde.Row) error { return c.Int(r, Int([]byte("-9223372036854775808"))) }, "-9223372036854775808"},
		{money, func(c *Column, r *serde.Row) error { return c.Int(r, 0) }, "0.00"},
		{money, func(c *Column, r *serde.Row) error { return c.Decimal(r, Widen(-1500), 3) }, "-1.50"},
		{money, func(c *Column, r *serde.Row) error { return c.Decimal(r, Widen(1501), 3) }, ""},
		{serde.Type{Kind: serde.Double}, func(c *Column, r *serde.Row) error { return c.Float(r, Float([]byte("0.1"), 32), 32) }, "0.10000000149011612"},
		{serde.Type{Kind: serde.Float}, func(c *Column, r *serde.Row) error { return c.Float(r, Float([]byte("-Infinity"), 32), 32) }, "-Infinity"},
		{serde.Type{Kind: serde.Timestamp}, func(c *Column, r *serde.Row) error { return c.Timestamp(r, 0, -1e6) }, "1969-12-31 23:59:59.999"},
		{serde.Type{Kind: serde.Timestamp}, func(c *Column, r *serde.Row) error { return c.Timestamp(r, math.MaxInt64, 0) }, ""},
		{serde.Type{Kind: serde.Timestamp}, func(c *Column, r *serde.Row) error { return c.Date(r, -1) }, "1969-12-31 00:00:00"},
		{serde.Type{Kind: serde.Date}, func(c *Column, r *serde.Row) error { return c.Timestamp(r, 1, 0) }, ""},
		{serde.Type{Kind: serde.Date}, func(c *Column, r *serde.Row) error { return c.Date(r, mostDays) }, "+999999999-12-31"},
		{serde.Type{Kind: serde.String}, func(c *Column, r *serde.Row) error { return c.Bytes(r, []byte{0xff}) }, ""},
		{serde.Type{Kind: serde.Binary}, func(c *Column, r *serde.Row) error { return c.Bytes(r, []byte{0xff}) }, "\xff"},
	} {
		column, err := NewColumn(&serde.Table{}, "c", &test.typ)
		if err != nil {
			t.Fatal(err)
		}
		var row serde.Row
		got := ""
		if err = test.add(column, &row); err == nil {
			got = string(row.Cells()[0].Text())
		}
		if got != test.want {
			t.Errorf("case %d: got %q, %v; want %q", i, got, err, test.want)
		}
	}
}
