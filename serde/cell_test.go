package serde

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/streamserde/streamserde/internal/codec/scalar"
)

func TestNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	// Each text is tried with no capacity to spare, and with digits after its end.
	both := func(text []byte) [][]byte {
		return [][]byte{slices.Clip(text), append(text, "99999999"...)[:len(text)]}
	}
	for i := range 50_000 {
		n := []int64{math.MinInt64, math.MaxInt64, 0, int64(source.Uint64()) >> source.IntN(64)}[min(i, 3)]
		for _, text := range both(Int128Of(n).AppendText(nil, source.IntN(19))) {
			if got := cellOf(text).Int(); got != n {
				t.Fatalf("%s gave %d", text, got)
			}
		}
		value := []float64{math.Copysign(0, -1), math.Inf(-1), 1e21, float64(n) / math.Pow10(source.IntN(20))}[min(i, 3)]
		for bitSize, want := range map[int]float64{64: value, 32: float64(float32(value))} {
			for _, text := range both(scalar.AppendFloat(nil, want, bitSize)) {
				if got := cellOf(text).Float(bitSize); math.Float64bits(got) != math.Float64bits(want) {
					t.Fatalf("%s in %d bits gave %s", text, bitSize, strconv.FormatFloat(got, 'g', -1, 64))
				}
			}
		}
	}
}

func TestTimesAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		reach := []int64{1e9, 3e11, 1e15}[random.IntN(3)]
		want := time.Unix(random.Int64N(2*reach)-reach, random.Int64N(1e9)/powersOfTen[random.IntN(10)]*powersOfTen[random.IntN(2)]%1e9).UTC()
		text := scalar.AppendTimestamp(nil, want)
		if seconds, nanos := cellOf(text).Unix(); !cellOf(text).Time().Equal(want) || seconds != want.Unix() || nanos != want.Nanosecond() {
			t.Fatalf("%s: got %d.%09d, want %v", text, seconds, nanos, want)
		}
		date := scalar.AppendDate(nil, want)
		if got := time.Unix(cellOf(date).Days()*secondsPerDay, 0).UTC(); got.Format(time.DateOnly) != want.Format(time.DateOnly) {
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
		n := cellOf([]byte(text)).Decimal()
		size := n.Size()
		stored := n.AppendBigEndian(nil, size+random.IntN(4))
		back, fits := Int128FromBigEndian(stored)
		value := new(big.Int).SetBytes(stored)
		if stored[0] > 127 {
			value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
		}
		shorter, _ := Int128FromBigEndian(stored[len(stored)-size+1:])
		if got := string(n.AppendText(nil, scale)); got != text || back != n || !fits || value.Cmp(want) != 0 || size > 1 && shorter == n {
			t.Fatalf("%s: printed %s, stored % x in at least %d bytes", text, got, stored, size)
		}
	}
	if _, fits := Int128FromBigEndian(append([]byte{0, 0x80}, make([]byte, 15)...)); fits {
		t.Error("2^127 fits")
	}
}

func cellOf(text []byte) *Cell {
	var row Row
	row.AppendText(text)
	return &row.Cells()[0]
}

func TestBool(t *testing.T) {
	if !cellOf([]byte("true")).Bool() || cellOf([]byte("false")).Bool() {
		t.Error("a boolean has the wrong value")
	}
}
